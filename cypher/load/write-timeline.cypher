// Adds states, turns and utterances to a recording, after any that it has.
// Parameters: study, recording; states, turns and utterances (lists of properties); first (the key of each kind's first
// new node); earlier (for each kind, the ids of the last stored nodes); broadcast, identity, next_turn and follows
// (pairs of positions among the earlier and the new); slots (member name to position in the roster); with_ids.
MATCH (:Recording {teamdb_key: [$study, $recording]})<-[:TOOK_PART_IN]-(m:Member) WHERE m.teamdb_key IS NOT NULL
WITH m ORDER BY $slots[m.name]
WITH collect(m) AS members
CALL (members) {
  UNWIND range(0, size($states) - 1) AS i
  WITH i, $states[i] AS row
  WITH i, row, members[$slots[row.member]] AS m
  CREATE (m)-[:HAS_STATE]->(s:MemberState)
  SET s = row {.*, study: $study, recording: $recording, teamdb_key: $first.states + i}
  RETURN collect(s) AS new_states
}
CALL (members) {
  UNWIND range(0, size($turns) - 1) AS i
  WITH i, $turns[i] AS row
  WITH i, row, members[$slots[row.member]] AS m
  CREATE (m)-[:TOOK_TURN]->(turn:Turn)
  SET turn = row {.*, study: $study, recording: $recording, teamdb_key: $first.turns + i}
  RETURN collect(turn) AS new_turns
}
CALL (members) {
  UNWIND range(0, size($utterances) - 1) AS i
  WITH i, $utterances[i] AS row
  WITH i, row, members[$slots[row.member]] AS m
  CREATE (m)-[:SAID]->(u:Utterance)
  SET u = row {.*, study: $study, recording: $recording, teamdb_key: $first.utterances + i}
  RETURN collect(u) AS new_utterances
}
WITH new_states, new_turns, new_utterances,
     COLLECT { UNWIND $earlier.states AS id MATCH (n) WHERE elementId(n) = id RETURN n } + new_states AS states,
     COLLECT { UNWIND $earlier.turns AS id MATCH (n) WHERE elementId(n) = id RETURN n } + new_turns AS turns,
     COLLECT { UNWIND $earlier.utterances AS id MATCH (n) WHERE elementId(n) = id RETURN n } + new_utterances AS utterances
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
CALL (turns) {
  UNWIND $next_turn AS pair
  WITH turns[pair[0]] AS earlier, turns[pair[1]] AS later
  CREATE (earlier)-[:NEXT_TURN]->(later)
}
CALL (utterances) {
  UNWIND $follows AS pair
  WITH utterances[pair[0]] AS u, utterances[pair[1]] AS held
  CREATE (u)-[:FOLLOWS {offset_s: round(u.start_s - held.end_s, 3)}]->(held)
}
CALL (utterances) {
  UNWIND [i IN range(size($earlier.utterances), size(utterances) - 1) WHERE i > 0] AS i
  WITH utterances[i - 1] AS earlier, utterances[i] AS later
  CREATE (earlier)-[:NEXT]->(later)
}
RETURN [n IN new_states WHERE $with_ids | elementId(n)] AS states, [n IN new_turns WHERE $with_ids | elementId(n)] AS turns,
       [n IN new_utterances WHERE $with_ids | elementId(n)] AS utterances
