// Writes bytes that mean nothing, to make Neo4j begin a new file of its transaction log. Parameters: filler (null removes it).
MATCH (store:TeamdbStore {teamdb_key: 'store'})
SET store.filler = $filler
