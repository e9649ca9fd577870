"""Any edit to what a model reads changes its fingerprint."""

from dataclasses import replace

import numpy as np
import pytest
from studies import TALK, built

import teamdb
from teamdb.features import Feature
from teamdb.store import migrations
from teamdb.store.reading import timelines
from teamdb.store.reading.catalog import Study
from teamdb.store.reading.models import fingerprint, stored_models
from teamdb.store.writing import recordings
from teamdb.targets import Target

TARGET = Target("q")
EMBEDDING = np.arange(384, dtype="<f4")
LAST_VALUE_EDITED = np.r_[EMBEDDING[:-1], 383.0001].astype("<f4").tobytes()
FIRST_STATE = "MATCH (s:MemberState {study: $study, member: 'Ana', t: 0})"


@pytest.fixture
def study(db, folder):
    graph = built(folder, {"a.csv": TALK, "ratings.csv": "recording,q\na,3"})
    states = [state | {"text_embedding": EMBEDDING.tobytes()} for state in graph.states]
    features = [*graph.features, Feature("text", "text_embedding", "vector")]
    study = Study(folder.name, targets={"q": TARGET})
    recordings.write(db, study, replace(graph, states=states, features=features))
    yield study
    teamdb.remove(db, study.name, purge=False)


def with_model(db, study, fingerprint_of):
    """Stores what staleness is judged from."""
    properties = {
        "name": "typed",
        "target": "q",
        "target_definition": study.to_node()["targets"][1:-1],
        "members": "all",
        "fingerprint": fingerprint_of(db, study, TARGET, timelines.recordings(db, study.name)),
    }
    db.query(
        "MATCH (study:Study {name: $study})-[:HAS_RECORDING]->(r) "
        "CREATE (study)-[:HAS_MODEL]->(m:Model {teamdb_key: [$study, 'q', 'typed'], stale: false})-[:TRAINED_ON]->(r) "
        "SET m += $properties",
        study=study.name,
        properties=properties,
        write=True,
    )


def is_stale(db, study):
    (model,) = stored_models(db, study)
    return model.is_stale(db)


@pytest.mark.parametrize(
    "change",
    [
        "SET s.text_embedding = $edited",
        "SET s.speech_s = s.speech_s + 1e-9",
        "REMOVE s.overlap_s",
        "SET s.t = 1",
        "MATCH (s)-[:IDENTITY]->(next) CREATE (next)-[:IDENTITY]->(s)",
        "MATCH (r:Recording {study: $study}) SET r.duration_s = 32.0",
    ],
)
def test_the_smallest_edit_makes_a_model_stale(db, study, change):
    with_model(db, study, fingerprint)
    assert not is_stale(db, study)
    db.query(f"{FIRST_STATE} {change}", study=study.name, edited=LAST_VALUE_EDITED, write=True)
    assert is_stale(db, study)


@pytest.mark.parametrize("edited_before", [False, True])
def test_a_model_of_format_1_stays_valid_or_stale_and_gets_the_full_check(db, study, edited_before):
    with_model(db, study, migrations._format_1_fingerprint)
    if edited_before:
        db.query(f"{FIRST_STATE} SET s.speech_s = 1.0", study=study.name, write=True)
    db.query("MATCH (store:TeamdbStore) SET store.format = 1", write=True)
    teamdb.connect().close()
    assert is_stale(db, study) == edited_before
    db.query(f"{FIRST_STATE} SET s.text_embedding = $edited", study=study.name, edited=LAST_VALUE_EDITED, write=True)
    assert is_stale(db, study)
