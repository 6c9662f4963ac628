// TARSA at the paper's scale: BERT-base on all of FEVER. It needs a GPU.
local data = import 'lib/data.libsonnet';
local retrieval = import 'lib/retrieval.libsonnet';
local tarsa = import 'lib/tarsa.libsonnet';

tarsa.paper {
  // For the paper's own ranker, train fever-ranker and set data.retriever.model to its run folder.
  data: data.fever { retriever: { type: 'rerank', candidates: retrieval.linked(50) }, add_gold: true },
  trainer+: { monitor: 'fever_score' },
}
