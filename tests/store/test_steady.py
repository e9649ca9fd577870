import itertools

import pandas as pd
import pytest
from studies import TALK, write

from teamdb import TeamdbError
from teamdb.etl import load
from teamdb.exchange import export
from teamdb.reports import debrief
from teamdb.store.reading import steady


@pytest.fixture
def study(db, folder, monkeypatch):
    monkeypatch.setattr(steady, "PAUSE_S", 0)
    load(db, write(folder, {"a.csv": TALK, "b.csv": TALK}))
    return folder.name


def after_each(db, monkeypatch, statement, actions):
    """Do the next of the actions, if one is left, each time that this statement has been read."""
    read, actions = db.read, iter(actions)

    def reading(name, /, **parameters):
        rows = read(name, **parameters)
        if name == statement:
            next(actions, lambda: None)()
        return rows

    monkeypatch.setattr(db, "read", reading)


def loading(db, folder, talk):
    return lambda: load(db, write(folder, {"a.csv": talk, "b.csv": talk}), force=True)


@pytest.mark.parametrize("talk", [TALK + "Bo,40,99,Later\n", TALK.replace("Ana", "Zed")], ids=["longer", "renamed"])
def test_a_load_during_a_debrief_gives_the_new_versions_page(db, folder, study, monkeypatch, talk):
    after_each(db, monkeypatch, "graph/members", [loading(db, folder, talk)])
    during = debrief(db, "a", folder / "during.html", study=study).read_text()
    assert during == debrief(db, "a", folder / "after.html", study=study).read_text()


def test_an_export_is_of_one_version_or_is_not_written(db, folder, study, monkeypatch, tmp_path):
    after_each(db, monkeypatch, "export/nodes", [loading(db, folder, TALK + "Bo,40,41,Later\n")])
    export(db, tmp_path / "once", study=study)
    assert pd.read_csv(tmp_path / "once/utterances.csv")["recording"].value_counts().tolist() == [4, 4]

    loads = (loading(db, folder, f"{TALK}Bo,40,41,Take {take}\n") for take in itertools.count())
    after_each(db, monkeypatch, "export/nodes", loads)
    with pytest.raises(TeamdbError, match="kept changing"):
        export(db, tmp_path / "never", study=study)
    assert {path.name for path in tmp_path.iterdir()} == {folder.name, "once"}


def test_only_the_subject_must_not_grow(db, study):
    def grow(_):
        query = "MATCH (r:Recording {study: $s, name: 'b'}) SET r.live = true, r.digest = randomUUID()"
        db.query(query, s=study, write=True)
        return "read"

    assert steady.read_steadily(db, study, grow, recording="a") == steady.read_steadily(db, study, grow) == "read"
    with pytest.raises(TeamdbError, match="kept changing"):
        steady.read_steadily(db, study, grow, recording="b")


def test_an_error_is_tried_again_only_if_the_study_changed(db, folder, study):
    attempts = []

    def failing(_):
        attempts.append(len(attempts))
        loading(db, folder, TALK + "Bo,40,41,Later\n")()
        raise KeyError(attempts[-1])

    with pytest.raises(KeyError, match="1"):
        steady.read_steadily(db, study, failing)
