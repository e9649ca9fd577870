// Only teamdb's own key is constrained: the server may hold other people's Recording nodes.
CREATE CONSTRAINT teamdb_recording IF NOT EXISTS FOR (n:Recording) REQUIRE n.teamdb_key IS UNIQUE
