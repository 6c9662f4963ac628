// Every part of TARSA on a small NLI backbone and a sample of FEVER, sized for a laptop.
local data = import 'lib/data.libsonnet';
local retrieval = import 'lib/retrieval.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.small {
  // Training claims get their gold evidence anyway, so they are spared the cost of reranking.
  data: data.fever { retriever: retrieval.reranked(bm25=10), train_retriever: retrieval.linked(3), add_gold: true },
  trainer+: {
    epochs: 1,
    batch_size: 16,
    pretrained_lr: 1.2e-4,
    max_examples: 8000,
    max_eval_examples: 1000,
    class_weights: { 'NOT ENOUGH INFO': 2 },  // The class that it would otherwise miss most.
    monitor: 'fever_score',
  },
}
