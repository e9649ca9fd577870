// One recording's utterances in order, with what the leader study can learn from. Parameters: study, recording.
MATCH (:Recording {teamdb_key: [$study, $recording]})<-[:TOOK_PART_IN]-(m)-[:SAID]->(u)
OPTIONAL MATCH (u)-[follows:FOLLOWS]->(held)
RETURN m.leader AS leader, u.emobase AS emobase,
       u.end_s - u.start_s AS length_s, size(split(u.text, ' ')) AS words, follows.offset_s AS offset_s,
       held.member <> u.member AS after_another, u.end_s <= held.end_s AS inside_another, u.text ENDS WITH '?' AS question
ORDER BY u.teamdb_key
