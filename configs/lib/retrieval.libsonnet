// Retrieval pipelines for a corpus of titled pages.
{
  // The pages that the claim names, and BM25 for claims that name none.
  linked(top_k):: {
    type: 'union',
    retrievers: [{ type: 'entity-link', top_k: std.max(top_k, 10) }, { type: 'bm25', top_k: 10 }],
    top_k: top_k,
  },
}
