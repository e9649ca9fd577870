// Recordings as time-expanded graphs: for each member, their states' features and the edges that leave those states.
// Parameters: study, recordings, features (property names). An edge is [its window, its target's window and member].
UNWIND $recordings AS recording
MATCH (:Recording {teamdb_key: [$study, recording]})<-[:TOOK_PART_IN]-(m:Member)
CALL (m) {
  MATCH (m)-[:HAS_STATE]->(s)
  RETURN collect(s.t) AS t, collect([name IN $features | s[name]]) AS values
}
CALL (m) {
  MATCH (m)-[:HAS_STATE]->(s)-[:BROADCAST]->(listener)
  RETURN collect([s.t, listener.t, listener.member]) AS broadcast
}
CALL (m) {
  MATCH (m)-[:HAS_STATE]->(s)-[:IDENTITY]->(later)
  RETURN collect([s.t, later.t, later.member]) AS identity
}
RETURN recording, m.name AS member, t, values, broadcast, identity
