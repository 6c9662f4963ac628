// Retrieval pipelines.
{
  // The pages that the claim names, and BM25 for claims that name none.
  linked(top_k):: {
    type: 'union',
    retrievers: [{ type: 'entity-link', top_k: std.max(top_k, 10) }, { type: 'bm25', top_k: 10 }],
    top_k: top_k,
  },

  // Search by meaning and search by words, merged.
  fused(top_k, model='sentence-transformers/all-MiniLM-L6-v2'):: {
    type: 'union',
    retrievers: [{ type: 'dense', model: model, top_k: 20 }, { type: 'bm25', top_k: 20 }],
    top_k: top_k,
  },

  // What `verify` uses: a cross-encoder's choice among those, and the pages that the claim names.
  hybrid():: {
    type: 'rerank',
    top_k: 8,
    title_boost: 50,
    boost_above: 0.5,
    candidates: $.fused(12) { retrievers+: [{ type: 'entity-link', top_k: 20 }] },
  },

  // What the pipeline `rules` uses: a cross-encoder's choice among candidates that share words with the claim.
  reranked(bm25=24):: {
    type: 'rerank',
    title_boost: 50,
    candidates: { type: 'union', retrievers: [{ type: 'entity-link', top_k: 20 }, { type: 'bm25', top_k: bm25 }] },
  },

  // The same from only the best few candidates.
  quick():: $.reranked() { candidates: $.linked(8) },

  // What `retrieve` uses: the same from fewer candidates, and a second hop.
  two_hops():: { type: 'second-hop', first: $.reranked(bm25=10) },
}
