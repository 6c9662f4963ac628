// TARSA at the paper's scale on UKP Snopes, with its tf-idf search of all pages. It needs a GPU.
local data = import 'lib/data.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.paper {
  data: data.snopes { reader: { type: 'snopes', pages: 'all' }, retriever: 'tfidf' },
  model+: { topics+: { num_topics: 50 } },
  trainer+: { monitor: 'harmonic_f1' },
}
