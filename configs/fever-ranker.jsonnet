// TARSA's sentence ranker: a score from each pair's first token, trained with the hinge loss.
// Use the run as a retriever: { type: 'rerank', model: 'runs/fever-ranker' }.
local data = import 'lib/data.libsonnet';
local retrieval = import 'lib/retrieval.libsonnet';

{
  data: data.fever { retriever: retrieval.linked(10), add_gold: true },
  model: {
    // The paper's is google-bert/bert-base-uncased.
    encoder: { type: 'transformer-xh', backbone: 'cross-encoder/ms-marco-MiniLM-L6-v2', hops: 0 },
    aggregator: 'max',
    verdict_weight: 0,
    evidence_weight: 1,
    evidence_loss: 'hinge',
  },
  trainer: {
    epochs: 1,
    pretrained_lr: 5e-5,
    trained_layers: 2,
    max_examples: 1000,
    max_eval_examples: 1000,
    monitor: 'evidence_recall',
  },
}
