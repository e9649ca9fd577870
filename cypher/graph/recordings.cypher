// A study's recordings, with their members and ratings. Parameters: study, recordings (null for all).
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r:Recording)
WHERE $recordings IS NULL OR r.name IN $recordings
RETURN r.name AS name, r.team AS team, r.duration_s AS duration_s, r.windows AS windows, r.window_s AS window_s,
       r.digest AS digest, r.features AS features, r.presence_given AS presence_given, r.live IS NOT NULL AS live,
       COLLECT {
         MATCH (m:Member)-[:TOOK_PART_IN]->(r)
         WITH m, [x IN [m.loudness_threshold, m.hnr_threshold, m.alpha_ratio_threshold] WHERE x IS NOT NULL] AS thresholds
         RETURN m {.name, .role, .leader, .person, thresholds} ORDER BY m.name
       } AS members,
       [(r)-[:RATED]->(x:Rating) | x {.target, .value, .start_s, .end_s, .whole}] AS ratings
ORDER BY name
