// Fills a claimed, empty recording.
// Parameters: study, recording, properties; members, states, utterances, turns and ratings (lists of properties);
// slots (member name to position in members); broadcast, identity, next_turn and follows (pairs of positions).
MATCH (r:Recording {teamdb_key: [$study, $recording]})
SET r = $properties, r.study = $study, r.teamdb_key = [$study, $recording]
WITH r
CALL (r) {
  UNWIND range(0, size($ratings) - 1) AS i
  CREATE (r)-[:RATED]->(rating:Rating {study: $study, recording: $recording, teamdb_key: i})
  SET rating += $ratings[i]
}
CALL (r) {
  UNWIND $members AS row
  CREATE (m:Member {study: $study, recording: $recording, teamdb_key: row.name})-[:TOOK_PART_IN]->(r)
  SET m += row
  RETURN collect(m) AS members
}
CALL (members) {
  UNWIND range(0, size($states) - 1) AS i
  WITH i, $states[i] AS row
  WITH i, row, members[$slots[row.member]] AS m
  CREATE (m)-[:HAS_STATE]->(s:MemberState)
  SET s = row {.*, study: $study, recording: $recording, teamdb_key: i}
  RETURN collect(s) AS states
}
CALL (states) {
  UNWIND $broadcast AS pair
  WITH states[pair[0]] AS speaker, states[pair[1]] AS listener
  CREATE (speaker)-[:BROADCAST]->(listener)
}
CALL (states) {
  UNWIND $identity AS pair
  WITH states[pair[0]] AS earlier, states[pair[1]] AS later
  CREATE (earlier)-[:IDENTITY]->(later)
}
CALL (members) {
  UNWIND range(0, size($turns) - 1) AS i
  WITH i, $turns[i] AS row
  WITH i, row, members[$slots[row.member]] AS m
  CREATE (m)-[:TOOK_TURN]->(turn:Turn)
  SET turn = row {.*, study: $study, recording: $recording, teamdb_key: i}
  RETURN collect(turn) AS turns
}
CALL (turns) {
  UNWIND $next_turn AS pair
  WITH turns[pair[0]] AS earlier, turns[pair[1]] AS later
  CREATE (earlier)-[:NEXT_TURN]->(later)
}
CALL (members) {
  UNWIND range(0, size($utterances) - 1) AS i
  WITH i, $utterances[i] AS row
  WITH i, row, members[$slots[row.member]] AS m
  CREATE (m)-[:SAID]->(u:Utterance)
  SET u = row {.*, study: $study, recording: $recording, teamdb_key: i}
  RETURN collect(u) AS utterances
}
CALL (utterances) {
  UNWIND $follows AS pair
  WITH utterances[pair[0]] AS u, utterances[pair[1]] AS held
  CREATE (u)-[:FOLLOWS {offset_s: round(u.start_s - held.end_s, 3)}]->(held)
}
UNWIND range(1, size(utterances) - 1) AS i
WITH utterances[i - 1] AS earlier, utterances[i] AS later
CREATE (earlier)-[:NEXT]->(later)
