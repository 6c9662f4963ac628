// TARSA's Table 4: the number of topics, on Snopes. The row tarsa has 50.
local tables = import 'lib/tables.libsonnet';

tables.snopes {
  variants: tables.rows(self.metrics, [
    ['tarsa', 0.573, 0.611, 0.54],
    ['topics-25', 0.549, 0.56, 0.539],
    ['topics-75', 0.564, 0.563, 0.564],
    ['topics-100', 0.561, 0.592, 0.533],
  ]),
}
