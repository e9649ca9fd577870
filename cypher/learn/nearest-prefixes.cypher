// For each embedding, the most similar stored prefix of the same length that ended in a wanted outcome.
// The search is exact, because a vector index cannot filter first. Parameters: space, length, wanted, embeddings.
UNWIND range(0, size($embeddings) - 1) AS position
CALL (position) {
  MATCH (prefix:Prefix {space: $space, length: $length})
  WHERE prefix.outcome IN $wanted
  WITH prefix, 2 * vector.similarity.cosine(prefix.embedding, $embeddings[position]) - 1 AS similarity
  RETURN prefix, similarity
  ORDER BY similarity DESC, prefix.recording, prefix.t
  LIMIT 1
}
RETURN position, prefix.recording AS recording, prefix.t AS t, prefix.outcome AS outcome, similarity
