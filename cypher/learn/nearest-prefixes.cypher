// For each embedding, the most similar stored prefixes of the same length that ended in a wanted outcome.
// The search is exact, because a vector index cannot filter first.
// Parameters: space, wanted, limit, asked (for each length, its embeddings and the graphs that they stand for).
UNWIND $asked AS asked
CALL (asked) {
  MATCH (prefix:Prefix {space: $space, length: asked.length})
  WHERE prefix.outcome IN $wanted
  RETURN collect({segment: [prefix.recording, prefix.t], embedding: prefix.embedding}) AS good
}
UNWIND range(0, size(asked.graphs) - 1) AS i
RETURN asked.length AS length, asked.graphs[i] AS graph, COLLECT {
  UNWIND good AS other
  WITH other.segment AS segment, vector.similarity.cosine(other.embedding, asked.embeddings[i]) AS similarity
  RETURN segment ORDER BY similarity DESC, segment LIMIT $limit
} AS nearest
