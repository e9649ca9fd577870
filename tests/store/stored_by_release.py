"""Run by a released teamdb: stores a user's work in TEAMDB_HOME and in a backup, and writes down what it stored."""

import json
import sys
from pathlib import Path

import teamdb
from teamdb.etl import load, simulate
from teamdb.explain import explain
from teamdb.learn import predict, train

MODELS = ("rf", "te-gin", "typed")
RECORDING = "simulated-02"


def contents(db):
    """Every node with its labels, properties and outgoing relationships, by an id that a backup keeps."""
    rows = db.query(
        "MATCH (n) RETURN id(n) AS id, labels(n) AS labels, properties(n) AS properties, "
        "[(n)-[edge]->(other) | [type(edge), id(other), properties(edge)]] AS edges"
    )
    text = json.dumps({row["id"]: row for row in rows.to_dict("records")}, default=repr)
    return json.loads(text)


def predictions(db):
    return {model: predict(db, RECORDING, "communication", model=model).to_dict("list") for model in MODELS}


def main(folder):
    with teamdb.connect() as db:
        load(db, simulate(folder / "study", teams=4, name="released"))
        train(db, "communication", model=MODELS, seeds=2, epochs=3, hidden=8)
        suggestions = explain(db, RECORDING, "communication")
        db.query("MATCH (m:Member {role: 'head_surgeon'}) SET m.years_of_practice = 12", write=True)
        db.query(
            "MATCH (r:Recording {name: $name}) CREATE (:Remark {text: 'Hard', on: date('2024-03-01')})-[:ON]->(r)",
            name=RECORDING,
            write=True,
        )
        stored = {
            "installed_at": teamdb.__file__,
            "predictions": predictions(db),
            "suggestions": suggestions[["t", "member", "change", "after"]].to_dict("list"),
            "contents": contents(db),
        }
    (folder / "stored.json").write_text(json.dumps(stored))
    teamdb.backup(folder / "released.dump")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
