// The sample rate at which each recording's audio was measured, if it says, and what it holds that may come from audio.
// Parameters: study.
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r:Recording)
RETURN r.name AS name, r.digest AS digest, r.voice_rate_hz AS rate_hz, r.features AS features,
       'emobase' IN r.teamdb_properties AS has_emobase
ORDER BY name
