// TARSA on a small backbone for Snopes, choosing sentences from the pages that each claim lists.
local data = import 'lib/data.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.small {
  data: data.snopes { retriever: 'tfidf' },
  model+: {
    encoder: { type: 'transformer-xh', backbone: 'sentence-transformers/all-MiniLM-L6-v2', hops: 2, max_length: 96 },
    topics+: { num_topics: 50 },
  },
  trainer+: { epochs: 3, batch_size: 16, trained_layers: 2, class_weights: 'balanced', monitor: 'macro_f1' },
}
