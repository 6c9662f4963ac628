// UniMelb's Table 1. `--var scale=paper` trains on over 20 times the data, for a GPU.
local data = import 'lib/data.libsonnet';
local tables = import 'lib/tables.libsonnet';
local unimelb = import 'lib/unimelb.libsonnet';

local base = unimelb.tableBase(tables.onCpu) { data+: data.arct };

{
  output: 'runs/unimelb-' + if tables.onCpu then 'cpu' else 'paper',
  variants: [
    { name: row[0], base: base + unimelb.variants[row[0]], quoted: { accuracy: row[1], 'test.accuracy': row[2] } }
    for row in [
      ['test-system', 0.671, 0.577],
      ['higher-dropout', 0.658, 0.597],
      ['lower-reduction', 0.658, 0.592],
      ['equal-dropout', 0.646, 0.583],
      ['extra-layer', 0.652, 0.579],
      ['attention', 0.639, 0.574],
      ['constrained', 0.665, 0.568],
      ['large-batch', 0.617, 0.538],
      ['noise', 0.627, 0.527],
      ['combination', 0.668, 0.592],
    ]
  ],
}
