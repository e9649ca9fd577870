// Stores the centroid of each behavior class: its states' mean voice values, and their mean distance from the
// speaker's thresholds. Parameters: study.
MATCH (study:Study {teamdb_key: $study})
CALL (study) {
  MATCH (study)-[:HAS_RECORDING]->()<-[:TOOK_PART_IN]-(m:Member)
  WHERE m.loudness_threshold IS NOT NULL
  MATCH (m)-[:HAS_STATE]->(s) WHERE s.behavior <> 'Silent'
  WITH study, s.behavior AS name, count(s) AS states,
       avg(s.loudness) AS loudness, avg(s.loudness - m.loudness_threshold) AS loudness_offset,
       avg(s.hnr) AS hnr, avg(s.hnr - m.hnr_threshold) AS hnr_offset,
       avg(s.alpha_ratio) AS alpha_ratio, avg(s.alpha_ratio - m.alpha_ratio_threshold) AS alpha_ratio_offset
  MERGE (study)-[:HAS_BEHAVIOR]->(b:Behavior {teamdb_key: name})
  SET b += {study: $study, name: name, states: states, loudness: loudness, hnr: hnr, alpha_ratio: alpha_ratio,
            loudness_offset: loudness_offset, hnr_offset: hnr_offset, alpha_ratio_offset: alpha_ratio_offset}
  RETURN collect(name) AS occurring
}
MATCH (study)-[:HAS_BEHAVIOR]->(gone:Behavior) WHERE NOT gone.teamdb_key IN occurring AND gone.teamdb_key IS NOT NULL
DETACH DELETE gone
