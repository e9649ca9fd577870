// The leader beside the rest of the group. Rates are for each minute that a member is present.
// Needs: leader
// Compare: share, turns_per_min
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE EXISTS { (r)<-[:TOOK_PART_IN]-({leader: true}) }
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  MATCH (m)-[:HAS_STATE]->(s) WHERE $start_s <= s.start_s < $end_s
  WITH m.leader AS leader, count(DISTINCT m) AS members, sum(r.window_s) / 60 AS minutes,
       sum(s.speech_s) AS speech_s, sum(s.overlap_s) AS overlap_s, sum(s.turns) AS turns, avg(s.loudness) AS loudness
  RETURN collect({side: CASE WHEN leader THEN 'leader' ELSE 'rest' END, members: members, minutes: minutes,
                  speech_s: speech_s, overlap_s: overlap_s, turns: turns, loudness: loudness}) AS sides,
         sum(speech_s) AS total
}
UNWIND sides AS side
RETURN r.name AS recording, side.side AS side, side.members AS members,
       CASE WHEN total > 0 THEN side.speech_s / total END AS share,
       CASE WHEN 'durations' IN r.shows THEN side.speech_s / side.minutes END AS speech_s_per_min,
       side.turns / side.minutes AS turns_per_min,
       CASE WHEN 'overlaps' IN r.shows AND side.speech_s > 0 THEN side.overlap_s / side.speech_s END AS overlapped_share,
       side.loudness AS loudness,
       CASE WHEN NOT 'durations' IN r.shows THEN 'the source has no durations'
            WHEN NOT 'overlaps' IN r.shows THEN 'the source cannot show overlap' END AS reason
ORDER BY recording, side
