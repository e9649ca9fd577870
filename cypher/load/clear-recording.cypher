// Deletes what teamdb made for a recording or derived from it, and keeps the Recording node. Parameters: study, recording.
MATCH (r:Recording {teamdb_key: [$study, $recording]})
CALL (r) {
  MATCH (r)<-[:ABOUT]-(n) RETURN n
  UNION MATCH (r)<-[:TOOK_PART_IN]-()-[:HAS_STATE]->()<-[:EVIDENCE]-(n:Suggestion) RETURN n
  UNION MATCH (r)<-[:TOOK_PART_IN]-()-[:HAS_STATE|SAID|TOOK_TURN]->(n) RETURN n
  UNION MATCH (r)-[:RATED|TOOK_PART_IN]-(n) RETURN n
}
WITH collect(n) AS found
UNWIND found AS n
WITH n WHERE n.teamdb_key IS NOT NULL
DETACH DELETE n
