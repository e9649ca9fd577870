// Each member of a recording: how much they spoke, and in which windows they were present, speaking, louder and
// rougher than their own median, and acting.
// Parameters: study, recording.
MATCH (:Recording {teamdb_key: [$study, $recording]})<-[:TOOK_PART_IN]-(m:Member)
OPTIONAL MATCH (m)-[:HAS_STATE]->(s:MemberState)
WITH m, s ORDER BY s.t
RETURN m.name AS name, m.role AS role, m.leader AS leader, sum(s.speech_s) AS speech_s,
       sum(s.utterances) AS utterances, sum(s.turns) AS turns,
       collect(s.t) AS present, collect(CASE WHEN s.speaking THEN s.t END) AS speaking,
       collect(CASE WHEN s.loudness > m.loudness_threshold AND s.hnr <= m.hnr_threshold THEN s.t END) AS raised,
       collect(CASE WHEN s.actions IS NOT NULL THEN s.t END) AS acting
ORDER BY leader DESC, coalesce(role, name), name
