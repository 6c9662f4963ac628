// TARSA on Snopes for a laptop, choosing sentences from the pages that each claim lists. So few noisy
// claims overfit a fine-tuned backbone, so it reads frozen sentence vectors.
local data = import 'lib/data.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.paper {
  data: data.snopes { retriever: 'tfidf' },
  model+: {
    encoder: { type: 'frozen-embeddings', hops: 1, dropout: 0.5 },
    topics+: { num_topics: 50, passes: 2 },
  },
  trainer: { epochs: 3, batch_size: 64, class_weights: 'balanced', monitor: 'macro_f1' },
}
