// Only teamdb's own key is constrained: the server may hold other people's TeamdbStore nodes.
CREATE CONSTRAINT teamdb_store IF NOT EXISTS FOR (n:TeamdbStore) REQUIRE n.teamdb_key IS UNIQUE
