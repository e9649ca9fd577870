// How many nodes the database holds, apart from the one that states teamdb's format.
RETURN COUNT { () } - COUNT { (:TeamdbStore) } AS nodes
