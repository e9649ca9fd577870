// Gives a claimed, empty recording its properties, ratings and members.
// Parameters: study, recording, properties; ratings and members (lists of properties).
MATCH (r:Recording {teamdb_key: [$study, $recording]})
SET r = $properties, r.study = $study, r.teamdb_key = [$study, $recording]
WITH r
CALL (r) {
  UNWIND range(0, size($ratings) - 1) AS i
  CREATE (r)-[:RATED]->(rating:Rating {study: $study, recording: $recording, teamdb_key: i})
  SET rating += $ratings[i]
}
UNWIND $members AS row
CREATE (m:Member {study: $study, recording: $recording, teamdb_key: row.name})-[:TOOK_PART_IN]->(r)
SET m += row
