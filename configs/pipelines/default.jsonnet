// What `factkit verify` runs. To change it, copy it with `factkit init default`, and pass the copy as --model.
local retrieval = import 'lib/retrieval.libsonnet';

{
  model: 'checker',  // A run that ships with factkit, from the configs `checker` and `checker-further`.
  data: {
    retriever: retrieval.hybrid(),
    context_retriever: retrieval.fused(12),
  },
  decider: 'passage',
  claim_words: 60,
  language: 'en',
  fast: {
    model: 'checker-small',
    'data.retriever.candidates.top_k': 6,
    'data.context_retriever': { type: 'bm25', top_k: 12 },
    'decider.passage_words': 100,
    'decider.answer_words': 170,
  },
}
