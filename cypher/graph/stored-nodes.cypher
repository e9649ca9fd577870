// A recording's node and its parts as they are now, to be compared with what teamdb wrote. Each edge is listed once, at
// the node that it was written with. Parameters: study, recording, ids (of states, turns and utterances; null for all parts).
MATCH (r:Recording {teamdb_key: [$study, $recording]})
CALL (r) {
  RETURN r AS n, 'recording' AS kind, null AS m
  UNION ALL MATCH (r)-[:RATED]->(n) WHERE $ids IS NULL RETURN n, 'ratings' AS kind, null AS m
  UNION ALL MATCH (r)<-[:TOOK_PART_IN]-(n) WHERE $ids IS NULL RETURN n, 'members' AS kind, null AS m
  UNION ALL
  CALL (r) {
    MATCH (r)<-[:TOOK_PART_IN]-(m) WHERE $ids IS NULL
    MATCH (m)-[has:HAS_STATE|SAID|TOOK_TURN]->(n) RETURN m, has, n
    UNION ALL UNWIND coalesce($ids, []) AS id
    MATCH (n) WHERE elementId(n) = id
    MATCH (m)-[has:HAS_STATE|SAID|TOOK_TURN]->(n) RETURN m, has, n
  }
  RETURN n, {HAS_STATE: 'states', SAID: 'utterances', TOOK_TURN: 'turns'}[type(has)] AS kind, m
}
WITH r, n, kind, m, {recording: 'Recording', ratings: 'Rating', members: 'Member', states: 'MemberState',
                     utterances: 'Utterance', turns: 'Turn'}[kind] AS label
WHERE n.teamdb_key IS NOT NULL
RETURN kind, properties(n) AS properties,
       coalesce(label IN labels(n) AND n.study = $study AND (n = r OR n.recording = $recording)
                AND (m IS NULL OR n.member IN [m.teamdb_key, m.name]), false) AS in_place,
       [(n)-[edge:BROADCAST|FOLLOWS]->(other) | [type(edge), other.teamdb_key, properties(edge)]]
       + [(n)<-[edge:IDENTITY|NEXT|NEXT_TURN]-(other) | [type(edge), other.teamdb_key, properties(edge)]] AS edges,
       [added IN labels(n) WHERE added <> label | 'the label ' + added]
       + [(n)-[edge]-(other)
          WHERE other.teamdb_key IS NULL OR NOT type(edge) IN [
            'HAS_RECORDING', 'RATED', 'TOOK_PART_IN', 'HAS_STATE', 'SAID', 'NEXT', 'BROADCAST', 'IDENTITY',
            'TOOK_TURN', 'NEXT_TURN', 'FOLLOWS', 'TRAINED_ON', 'ABOUT', 'STARTS_AT', 'CHANGES', 'EVIDENCE']
          | 'the relationship ' + type(edge)]
       + [(n)-[edge:RATED|TOOK_PART_IN|HAS_STATE|SAID|TOOK_TURN]->() WHERE size(keys(edge)) > 0
          | 'a property of the relationship ' + type(edge)] AS additions
