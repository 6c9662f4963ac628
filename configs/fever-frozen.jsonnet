// TARSA over a frozen NLI backbone, the setting of the paper's tables on a CPU. The backbone reads each
// pair once, for this run and all its variants, which then take seconds.
local data = import 'lib/data.libsonnet';
local retrieval = import 'lib/retrieval.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.small {
  data: data.fever { retriever: retrieval.linked(3), add_gold: true, test: null },
  model+: { encoder+: { hops: 1 } },  // A second hop would sit between frozen layers.
  trainer+: {
    epochs: 1,
    batch_size: 64,
    trained_layers: 0,
    pretrained_lr: 1e-3,
    max_examples: 8000,
    sample_seed: 13,
    max_eval_examples: 1000,
    monitor: 'fever_score',
  },
}
