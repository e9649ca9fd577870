// The segments behind a fold's prefixes that ended in a wanted outcome. Parameters: space, wanted.
MATCH (prefix:Prefix {space: $space})
WHERE prefix.length > 0 AND prefix.outcome IN $wanted
RETURN prefix.recording AS recording, prefix.t AS t, max(prefix.length) AS windows, prefix.outcome AS outcome
ORDER BY recording, t
