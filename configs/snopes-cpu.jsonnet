// TARSA on a small backbone for Snopes, choosing sentences from the pages that each claim lists.
local data = import 'lib/data.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.small {
  data: data.snopes { retriever: 'tfidf' },
  model+: { topics+: { num_topics: 50 } },
  trainer+: { epochs: 2, class_weights: 'balanced', monitor: 'macro_f1' },
}
