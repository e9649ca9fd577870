// Locks a recording for this transaction, making its node if need be, and gives the digest of what it holds.
// Parameters: study, recording.
MERGE (r:Recording {teamdb_key: [$study, $recording]})
SET r.study = $study
RETURN r.digest AS digest
