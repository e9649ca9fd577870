// Questions after which nobody else speaks within within_s. Where a member is addressed, the answer must be theirs.
// A question is an utterance that ends in a question mark, or, if code is given, whose column of that name has value.
// Needs: text
// Compare: share
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member", within_s: 5, code: null, value: null, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'text' IN r.shows OR $code IS NOT NULL
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  OPTIONAL MATCH (m)-[:SAID]->(q)
  WHERE $start_s <= q.start_s < $end_s
    AND CASE WHEN $code IS NULL THEN q.text =~ '(?s).*[?？؟][^\\p{L}\\p{N}]*' ELSE toString(q[$code]) = toString($value) END
  WITH m, q, CASE WHEN EXISTS { (r)<-[:TOOK_PART_IN]-({name: q.addressee}) } THEN nullIf(q.addressee, m.name) END AS asked
  WITH m, q, CASE WHEN q IS NOT NULL THEN NOT EXISTS {
    MATCH (q) (()-[:NEXT]->(later) WHERE later.start_s <= q.end_s + $within_s)+ (answer)
    WHERE answer.member <> m.name AND answer.member = coalesce(asked, answer.member) AND answer.end_s >= q.end_s
  } END AS unanswered
  RETURN CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role,
         count(q) AS questions, sum(toInteger(unanswered)) AS count,
         collect(CASE WHEN $occurrences AND unanswered THEN q {.start_s, .end_s, text: [q.text]} END) AS occurrences
}
RETURN r.name AS recording, member, role, questions, count,
       CASE WHEN questions > 0 THEN 1.0 * count / questions END AS share, occurrences
ORDER BY recording, role, member
