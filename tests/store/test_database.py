import datetime

import pytest

from teamdb import TeamdbError, cypher


def test_query_gives_a_frame_with_plain_values(db):
    rows = db.query("RETURN $a + $b AS sum, date('2024-03-01') AS day, {k: [1]} AS map", {"a": 1}, b=2)
    assert rows.to_dict("records") == [{"sum": 3, "day": datetime.date(2024, 3, 1), "map": {"k": [1]}}]
    assert list(db.query("MATCH (n:Absent) RETURN n.x AS x")) == ["x"]


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE (:Scratch)",
        "CREATE INDEX FOR (n:Scratch) ON n.x",
        "CREATE USER scratch SET PASSWORD 'long enough'",
        "ALTER USER neo4j SET PASSWORD 'long enough'",
        "DROP USER neo4j",
        "CALL db.createLabel('Scratch')",
        "UNWIND [1] AS x CALL () { CREATE (:Scratch) } IN TRANSACTIONS",
    ],
)
def test_query_is_read_only_by_default(db, statement):
    with pytest.raises(TeamdbError, match="--write"):
        db.query(statement)


def test_query_writes_when_asked(db):
    db.query("CREATE (:Written {x: 1})", write=True)
    assert db.query("MATCH (n:Written) RETURN n")["n"].tolist() == [{"x": 1}]


def test_query_has_a_time_limit(db):
    with pytest.raises(TeamdbError, match="time limit"):
        db.query("UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)", timeout_s=0.1)


def test_schema_constrains_only_teamdbs_own_key(db, trained):
    constraints = db.query("SHOW CONSTRAINTS YIELD properties")["properties"].tolist()
    assert constraints == [["teamdb_key"]] * len(cypher.names("schema/constraints"))
    assert db.query("MATCH (store:TeamdbStore) RETURN store.format AS format")["format"].tolist() == [2]
