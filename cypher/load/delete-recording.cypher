// Deletes the node of a cleared recording. Parameters: study, recording.
MATCH (r:Recording {teamdb_key: [$study, $recording]})
DETACH DELETE r
