// Gibson's 13 participation shifts: how speaker and addressee change from one turn to the next.
// A spoke, B was addressed, 0 is the group, X is another speaker and Y another addressee. Consecutive utterances with
// one speaker and addressee are one turn. A blank addressee, in a recording that gives any, is the group.
// Needs: addressees
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'addressees' IN r.shows
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-()-[:SAID]->(u)-[:NEXT]->(v) WHERE $start_s <= v.start_s < $end_s
  WITH r, u, v, nullIf(nullIf(u.addressee, 'all'), u.member) AS b, nullIf(nullIf(v.addressee, 'all'), v.member) AS next
  WITH r, u, v,
       CASE WHEN b IS NULL THEN 'A0-' ELSE 'AB-' END
       + CASE v.member WHEN u.member THEN 'A' WHEN b THEN 'B' ELSE 'X' END
       + CASE WHEN next IS NULL THEN '0' WHEN next = u.member THEN 'A' WHEN next = b THEN 'B' ELSE 'Y' END AS shift
  RETURN shift, CASE WHEN $occurrences
    THEN {recording: r.name, start_s: u.start_s, end_s: v.end_s, text: [u.text, v.text]} END AS occurrence
}
WITH shift, count(*) AS count, collect(occurrence) AS occurrences WHERE NOT shift IN ['A0-A0', 'AB-AB']
WITH collect({shift: shift, count: count, occurrences: occurrences}) AS found, sum(count) AS total WHERE total > 0
WITH found, total, {receiving: ['AB-BA', 'AB-B0', 'AB-BY'], claiming: ['A0-X0', 'A0-XA', 'A0-XY'],
                    usurping: ['AB-X0', 'AB-XA', 'AB-XB', 'AB-XY'], continuing: ['A0-AY', 'AB-A0', 'AB-AY']} AS kinds
UNWIND ['receiving', 'claiming', 'usurping', 'continuing'] AS kind
UNWIND kinds[kind] AS shift
WITH kind, shift, total, head([row IN found WHERE row.shift = shift]) AS row
RETURN shift, kind, coalesce(row.count, 0) AS count, 1.0 * coalesce(row.count, 0) / total AS share,
       coalesce(row.occurrences, []) AS occurrences
