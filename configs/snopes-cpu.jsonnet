// Snopes on a laptop, choosing sentences from the pages that each claim lists. With so few noisy claims,
// a linear model over frozen sentence vectors does better than a fine-tuned TARSA.
local data = import 'lib/data.libsonnet';

{
  data: data.snopes { retriever: { type: 'tfidf', top_k: 8 } },
  model: { encoder: { type: 'frozen-embeddings', dropout: 0.5 }, aggregator: 'mean' },
  trainer: { epochs: 10, batch_size: 64, class_weights: 'balanced', monitor: 'macro_f1' },
}
