// Every part of TARSA on a small NLI backbone and a sample of FEVER, sized for a laptop.
local data = import 'lib/data.libsonnet';
local retrieval = import 'lib/retrieval.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.small {
  data: data.fever { retriever: retrieval.linked(5), add_gold: true },
  trainer+: {
    epochs: 1,
    max_examples: 3000,
    max_eval_examples: 1000,
    class_weights: { 'NOT ENOUGH INFO': 2 },  // The class that it would otherwise miss most.
    monitor: 'fever_score',
  },
}
