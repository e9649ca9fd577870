// Deletes the parts of recordings that an edit in Cypher has cut loose, such as the utterances of a deleted member.
// Parameters: study, recordings (null for all).
MATCH (n:Member|MemberState|Utterance|Turn|Rating)
WHERE n.study = $study AND ($recordings IS NULL OR n.recording IN $recordings) AND n.teamdb_key IS NOT NULL
  AND NOT EXISTS { (n)<-[:HAS_STATE|SAID|TOOK_TURN]-()-[:TOOK_PART_IN]->(:Recording) }
  AND NOT EXISTS { (n)-[:RATED|TOOK_PART_IN]-(:Recording) }
DETACH DELETE n
