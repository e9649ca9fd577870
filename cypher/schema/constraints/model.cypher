// Only teamdb's own key is constrained: the server may hold other people's Model nodes.
CREATE CONSTRAINT teamdb_model IF NOT EXISTS FOR (n:Model) REQUIRE n.teamdb_key IS UNIQUE
