// What analysts have added to a recording in Cypher, and whether it has ratings and roles. Parameters: study, recording.
MATCH (r:Recording {teamdb_key: [$study, $recording]})
CALL (r) {
  CALL (r) {
    RETURN r AS n
    UNION ALL MATCH (r)-[:RATED|TOOK_PART_IN]-(n) RETURN n
    UNION ALL MATCH (r)<-[:TOOK_PART_IN]-()-[:HAS_STATE|SAID|TOOK_TURN]->(n) RETURN n
  }
  UNWIND [key IN keys(n) WHERE NOT key IN r.teamdb_properties | 'the property ' + key]
       + [label IN labels(n) WHERE NOT label IN ['Recording', 'Rating', 'Member', 'MemberState', 'Utterance', 'Turn']
          | 'the label ' + label]
       + [(n)-[link]-(other)
          WHERE other.teamdb_key IS NULL OR NOT type(link) IN [
            'HAS_RECORDING', 'RATED', 'TOOK_PART_IN', 'HAS_STATE', 'SAID', 'NEXT', 'BROADCAST', 'IDENTITY',
            'TOOK_TURN', 'NEXT_TURN', 'FOLLOWS', 'TRAINED_ON', 'ABOUT', 'STARTS_AT', 'CHANGES', 'EVIDENCE']
          | 'the relationship ' + type(link)] AS addition
  RETURN collect(DISTINCT addition) AS additions
}
RETURN additions, EXISTS { (r)-[:RATED]->() } AS rated,
       EXISTS { (m:Member)-[:TOOK_PART_IN]->(r) WHERE m.role IS NOT NULL } AS has_roles
