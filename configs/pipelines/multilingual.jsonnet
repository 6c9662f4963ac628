// For claims and documents that are not in English, or not in one language.
local retrieval = import 'lib/retrieval.libsonnet';

{
  model: 'MoritzLaurer/mDeBERTa-v3-base-mnli-xnli',
  data: {
    retriever: {
      type: 'rerank',
      model: 'cross-encoder/mmarco-mMiniLMv2-L12-H384-v1',
      candidates: retrieval.fused(12, 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2'),
    },
  },
  decider: 'rules',
  claim_words: 60,
}
