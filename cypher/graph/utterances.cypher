// A recording's utterances in order. Parameters: study, recording.
MATCH (:Recording {teamdb_key: [$study, $recording]})<-[:TOOK_PART_IN]-(m:Member)-[:SAID]->(u:Utterance)
RETURN m.name AS member, u.start_s AS start_s, u.end_s AS end_s, u.text AS text, u.addressee AS addressee
ORDER BY start_s, end_s, member
