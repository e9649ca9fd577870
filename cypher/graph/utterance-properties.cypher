// The names of the properties that a study's utterances have. Parameters: study.
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->()<-[:TOOK_PART_IN]-()-[:SAID]->(u)
UNWIND keys(u) AS name
RETURN DISTINCT name
