// The recording with the lowest mean rating. Parameters: study, target.
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)-[:RATED]->(rating:Rating {target: $target})
RETURN r.name AS recording, avg(rating.value) AS mean
ORDER BY mean, recording
LIMIT 1
