// Retrieval pipelines.
{
  // The pages that the claim names, and BM25 for claims that name none.
  linked(top_k):: {
    type: 'union',
    retrievers: [{ type: 'entity-link', top_k: std.max(top_k, 10) }, { type: 'bm25', top_k: 10 }],
    top_k: top_k,
  },

  // What `verify` uses: a cross-encoder's choice among such candidates.
  reranked(bm25=24):: {
    type: 'rerank',
    title_boost: 50,
    candidates: { type: 'union', retrievers: [{ type: 'entity-link', top_k: 20 }, { type: 'bm25', top_k: bm25 }] },
  },

  // What `verify --fast` uses: the same from only the best few candidates.
  quick():: $.reranked() { candidates: $.linked(8) },

  // What `retrieve` uses: the same from fewer candidates, and a second hop.
  two_hops():: { type: 'second-hop', first: $.reranked(bm25=10) },
}
