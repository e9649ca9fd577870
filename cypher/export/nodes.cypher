// The properties of one recording's nodes, by kind, in the order that they were loaded. Parameters: study, recording.
MATCH (r:Recording {teamdb_key: [$study, $recording]})
RETURN [r {.study, recording: r.name, .team, .duration_s, .window_s, .windows, .unattributed_s}] AS recordings,
       COLLECT { MATCH (r)<-[:TOOK_PART_IN]-(n) RETURN properties(n) ORDER BY n.name } AS members,
       COLLECT { MATCH (r)<-[:TOOK_PART_IN]-()-[:HAS_STATE]->(n) RETURN properties(n) ORDER BY n.t, n.member } AS states,
       COLLECT { MATCH (r)<-[:TOOK_PART_IN]-(m)-[:SAID]->(n) RETURN n {.*, role: m.role} ORDER BY n.teamdb_key } AS utterances,
       COLLECT { MATCH (r)<-[:TOOK_PART_IN]-(m)-[:TOOK_TURN]->(n) RETURN n {.*, role: m.role} ORDER BY n.teamdb_key } AS turns,
       COLLECT { MATCH (r)-[:RATED]->(n) RETURN properties(n) ORDER BY n.teamdb_key } AS ratings,
       COLLECT {
         MATCH (r)<-[:ABOUT]-(n)<-[:PREDICTED]-(model {stale: false})
         RETURN n {.*, target: model.target, model: model.name, skill: model.skill}
         ORDER BY model.target, model.name, n.scope DESC, n.t
       } AS predictions,
       COLLECT {
         MATCH (r)<-[:ABOUT]-(n)<-[:SUGGESTED]-(model {stale: false})
         RETURN n {.*, target: model.target, model: model.name, skill: model.skill} ORDER BY model.target, model.name, n.t
       } AS suggestions,
       COLLECT {
         MATCH (r)<-[:TOOK_PART_IN]-()-[:HAS_STATE]->(a)-[edge:BROADCAST|IDENTITY]->(b)
         RETURN {recording: r.name, type: type(edge), source: a.member, source_t: a.t, target: b.member, target_t: b.t}
         ORDER BY a.t, a.member, b.t, b.member
       } AS edges
