// How far each behavior class lies from its speakers' thresholds on average. Parameters: study.
MATCH (:Study {teamdb_key: $study})-[:HAS_BEHAVIOR]->(b:Behavior)
RETURN b.name AS name, [b.loudness_offset, b.hnr_offset, b.alpha_ratio_offset] AS offsets
ORDER BY name
