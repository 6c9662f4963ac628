// Search by words, and rules over single sentences. Nothing in it is fitted, so it suits any NLI checkpoint:
// `verify` uses it for a model that brings no decider of its own.
local retrieval = import 'lib/retrieval.libsonnet';

{
  model: 'MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli',
  data: { retriever: retrieval.reranked() },
  decider: 'rules',
  language: 'en',
  fast: { shortlist: 2, 'data.retriever': retrieval.quick() },
}
