// TARSA's Table 6: the runs of Table 2, on claims that need one sentence and on those that need several.
local tables = import 'lib/tables.libsonnet';

tables.fever {
  metrics: ['slices.%s.%s' % [slice, metric] for slice in ['single_hop', 'multi_hop'] for metric in super.metrics],
  variants: tables.rows(self.metrics, [
    ['tarsa', 0.913, 0.8548, 0.9482, 0.9203],
    ['transformer-xh', 0.8923, 0.835, 0.9339, 0.9071],
    ['kgat', 0.9099, 0.8522, 0.9373, 0.9093],
    ['gear', 0.8156, 0.7662, 0.8921, 0.8666],
    ['bert-concat', 0.8993, 0.8423, 0.9274, 0.8992],
  ]),
}
