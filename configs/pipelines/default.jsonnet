// What `factkit verify` runs. To change it, copy it with `factkit init default`, and pass the copy as --model.
local retrieval = import 'lib/retrieval.libsonnet';

{
  model: 'MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli',
  data: {
    retriever: retrieval.hybrid(),
    context_retriever: retrieval.fused(12),
  },
  // Its weights were fitted to this model and these retrievers. With another model, use `rules` or `factkit tune`.
  decider: { type: 'learnt', weights: 'default' },
  claim_words: 60,
  language: 'en',
  fast: {
    shortlist: 2,
    'data.retriever.candidates.top_k': 5,
    'decider.passage_words': 50,
    'decider.answer_words': 30,
    'decider.sentences': 1,
    'decider.weights': 'fast',
  },
}
