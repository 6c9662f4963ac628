// TARSA on Snopes for a laptop, choosing sentences from the pages that each claim lists. So few noisy
// claims overfit a fine-tuned backbone, so it reads frozen sentence vectors and a bag of tokens.
local data = import 'lib/data.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.paper {
  data: data.snopes { retriever: { type: 'tfidf', top_k: 20 } },
  model+: {
    encoder: { type: 'frozen-embeddings', hops: 1, dropout: 0, bag_width: 16, count_sentences: true },
    topics+: { num_topics: 50, passes: 2 },
    aggregator+: { objective: 'cross-entropy' },
    even_start: true,
  },
  trainer: {
    epochs: 3,
    batch_size: 64,
    lr: 1e-4,
    optimizer: { type: 'adamw', epsilon: 1e-5 },  // Damps the steps of rare tokens.
    class_weights: 'balanced',
    monitor: 'macro_f1',
  },
}
