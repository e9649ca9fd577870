// Only teamdb's own key is constrained: the server may hold other people's Study nodes.
CREATE CONSTRAINT teamdb_study IF NOT EXISTS FOR (n:Study) REQUIRE n.teamdb_key IS UNIQUE
