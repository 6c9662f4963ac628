// What the sweeps for TARSA's tables share. They run on a CPU, or with `--var scale=paper` on a GPU.
local data = import 'lib/data.libsonnet';
local retrieval = import 'lib/retrieval.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

local scale = if std.extVar('scale') == '' then 'cpu' else std.extVar('scale');

// One trained layer with a hop on either side. All seeds share one sample, and so its frozen layers' output.
local small = tarsa.small {
  model+: { encoder+: { hops: 2 } },
  trainer+: { epochs: 1, trained_layers: 1, pretrained_lr: 2e-4, max_examples: 2000, sample_seed: 13, max_eval_examples: 1000 },
};

{
  assert scale == 'cpu' || scale == 'paper' : 'scale is cpu or paper, not ' + scale,
  onCpu:: scale == 'cpu',

  // The tables share a folder, so a row that several have is trained once.
  fever:: {
    output: 'runs/tarsa-fever-' + scale,
    metrics: ['accuracy', 'fever_score'],
    base: if $.onCpu then small {
      data: data.fever { retriever: retrieval.linked(5), add_gold: true, test: null },
      trainer+: { class_weights: { 'NOT ENOUGH INFO': 2 }, monitor: 'fever_score' },
    } else import 'fever-tarsa.jsonnet',
  },
  snopes:: {
    output: 'runs/tarsa-snopes-' + scale,
    metrics: ['harmonic_f1', 'macro_precision', 'macro_recall'],
    base: if $.onCpu then small {
      data: data.snopes { retriever: 'tfidf' },
      model+: { topics+: { num_topics: 50 } },
      trainer+: { class_weights: 'balanced', monitor: 'harmonic_f1' },
    } else import 'snopes-tarsa.jsonnet',
  },

  local comparator(aggregator, hops=false) =
    { 'model.topics': null, 'model.aggregator': aggregator } + if hops then {} else { 'model.encoder.hops': 0 },
  local guess(aggregator) = { 'model.encoder': 'text-hash', 'model.topics': null, 'model.aggregator': aggregator },
  local without(parts) = { ['model.coherence.' + part]: false for part in parts },

  // Each system, as changes to TARSA.
  systems:: {
    tarsa: {},
    random: guess('random'),
    majority: guess('majority'),
    'bert-concat': comparator('mean') { 'model.join_evidence': true, 'model.encoder.max_length': 512 },
    'bert-pair': comparator('pair'),
    gear: comparator('gear'),
    kgat: comparator('kgat'),
    'transformer-xh': comparator('pair', hops=true),
    'no-sti': without(['sti']),
    'no-tc-ee': without(['tc_ee']),
    'no-tc-ce': without(['tc_ce']),
    'no-tc': without(['tc_ee', 'tc_ce']),
    'no-tc-no-sti': without(['tc_ee', 'tc_ce', 'sti']),
  } + {
    [name]: { 'model.aggregator': name }
    for name in ['max', 'sum', 'mean', 'attention']
  } + {
    ['topics-' + count]: { 'model.topics.num_topics': count }
    for count in [25, 50, 75, 100]
  },

  // A sweep's variants, from rows of a system's name and the paper's figure for each metric.
  rows(metrics, rows):: [
    { name: row[0], set: $.systems[row[0]], quoted: { [metrics[i - 1]]: row[i] for i in std.range(1, std.length(row) - 1) } }
    for row in rows
  ],
}
