// The states of a span of one recording, and the edges among them. Parameters: study, recording, start_s, end_s.
MATCH (:Recording {teamdb_key: [$study, $recording]})<-[:TOOK_PART_IN]-()-[:HAS_STATE]->(state)
WHERE $start_s <= state.start_s < $end_s
OPTIONAL MATCH (state)-[edge:BROADCAST|IDENTITY]->(other) WHERE other.start_s < $end_s
RETURN state, edge
