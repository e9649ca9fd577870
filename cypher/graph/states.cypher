// Recordings as time-expanded graphs, column by column: their states, those states' features, and the edges that leave them.
// Parameters: study, recordings, features (property names). Reading an id is several times cheaper than a property.
UNWIND $recordings AS recording
MATCH (r:Recording {teamdb_key: [$study, recording]})
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-(m:Member)-[:HAS_STATE]->(s)
  RETURN collect(id(s)) AS ids, collect(m.name) AS members, collect(properties(s)) AS states
}
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-(:Member)-[:HAS_STATE]->(s)-[edge:BROADCAST|IDENTITY]->(target)
  RETURN collect(id(s)) AS sources, collect(id(target)) AS targets, collect(edge:IDENTITY) AS identity
}
RETURN recording, ids, members, [s IN states | s.t] AS t, [name IN $features | [s IN states | s[name]]] AS values,
       sources, targets, identity
