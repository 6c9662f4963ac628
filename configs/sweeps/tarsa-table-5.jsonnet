// TARSA's Table 5: without parts of the coherence layer, and with pooling in place of capsules.
local tables = import 'lib/tables.libsonnet';

tables.fever {
  variants: tables.rows(self.metrics, [
    ['tarsa', 0.8124, 0.7796],
    ['no-sti', 0.8062, 0.7738],
    ['no-tc-ee', 0.8051, 0.7731],
    ['no-tc-ce', 0.8035, 0.7716],
    ['no-tc', 0.8006, 0.7688],
    ['no-tc-no-sti', 0.7993, 0.768],
    ['max', 0.7936, 0.7633],
    ['sum', 0.796, 0.7657],
    ['mean', 0.7928, 0.7619],
    ['attention', 0.7952, 0.7645],
  ]),
}
