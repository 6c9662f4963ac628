// TARSA's Table 4: the number of topics, on FEVER. The row tarsa has 25.
local tables = import 'lib/tables.libsonnet';

tables.fever {
  variants: tables.rows(self.metrics, [
    ['tarsa', 0.8124, 0.7796],
    ['topics-50', 0.803, 0.7713],
    ['topics-75', 0.8062, 0.7738],
    ['topics-100', 0.803, 0.7713],
  ]),
}
