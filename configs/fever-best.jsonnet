// The best FEVER system that trains on a laptop. The NLI model stays frozen, so it forgets nothing;
// what is learnt is which sentence to listen to.
local data = import 'lib/data.libsonnet';
local retrieval = import 'lib/retrieval.libsonnet';

{
  data: data.fever { retriever: retrieval.two_hops() },
  model: {
    encoder: { type: 'cross-encoder', backbone: 'MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli' },
    aggregator: 'attention',
    max_evidence: 2,
    evidence_weight: 0,
  },
  trainer: { epochs: 1, lr: 2e-2, pretrained_lr: 0, max_examples: 600, max_eval_examples: 1000, monitor: 'fever_score' },
}
