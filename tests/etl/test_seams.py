"""The walks "Add a format" and "Add a feature" of docs/architecture.md, each done as it is written there."""

import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import TALK, built, column, faults, said, write

from teamdb import TeamdbError
from teamdb.etl import follow, load, readers
from teamdb.etl.build.measuring import MEASURERS
from teamdb.etl.features import Measured
from teamdb.etl.features.material import Material
from teamdb.etl.features.windows import last_window
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.settings import Settings
from teamdb.etl.live.transcript import GrowingTranscript
from teamdb.etl.readers.format import Content, Format, Growth, Match
from teamdb.etl.readers.utterances import Utterance, utterance_table
from teamdb.explain.editing.states import States
from teamdb.features import GROUPS, Feature, Group, InSilence
from teamdb.learn import graphs, predict, train
from teamdb.store.reading.catalog import Study

_LINE = re.compile(r"(.+?) \((\d+)-(\d+)\): (.*)")


def recognize(content: Content) -> Match:
    return Match.certain_if(content.filled_top[:1] == ["MINUTES"])


def read(path: Path, reading: Reading) -> pd.DataFrame:
    file = reading.name(path)
    utterances = []
    for line, text in enumerate(reading.text(path).split("\n"), 1):
        if parts := _LINE.fullmatch(text):
            member, start, end, words = parts.groups()
            utterances.append(Utterance(member, float(start), float(end), words, line))
        elif text.strip() not in ("", "MINUTES"):
            reading.fault(file, line, "a line is written as Ana (0-4): Hello.")
    return utterance_table(file, utterances)


MINUTES = Format("minutes", (".minutes",), recognize, read, shows_overlaps=False, growth=Growth())


def measure(material: Material) -> Measured:
    """A question counts in the window in which it ends."""
    if not any(material.texts):
        return {}
    speech = material.speech
    ended = last_window(speech.start_ms, speech.end_ms, material.grid.window_ms)  # [utterance]
    asks = np.array([text.endswith("?") for text in material.texts])  # [utterance]
    counts = material.grid.total(ended[asks], speech.slot[asks], material.member_count)  # [window, member]
    return {Feature("asking", "questions"): counts}


@pytest.fixture
def minutes(monkeypatch):
    monkeypatch.setattr(readers, "FORMATS", [MINUTES, *readers.FORMATS])
    return "MINUTES\nAna (0-4): Ready?\nBo (5-6): Yes\n"


@pytest.fixture
def declare(monkeypatch):
    def add_group(in_silence=InSilence.ZERO, live=True):
        monkeypatch.setitem(GROUPS, "asking", Group("asking", ("questions",), in_silence, live=live))
        monkeypatch.setitem(MEASURERS, "asking", measure)

    return add_group


@pytest.mark.parametrize("name", ["a.minutes", "a.txt", "transcripts/a"])
def test_a_new_format_loads_under_any_name_and_shows_what_it_declares(folder, minutes, name):
    graph = built(folder, {name: minutes})
    assert said(graph) == [("Ana", 0, 4, "Ready?"), ("Bo", 5, 6, "Yes")]
    assert graph.properties["shows"] == ["durations", "text"]


def test_a_new_format_gives_its_message_for_a_damaged_file(folder, minutes):
    assert faults(folder, {"a.minutes": "Ana: Ready?"}) == ["a.minutes, line 1: a line is written as Ana (0-4): Hello."]


def test_a_new_format_is_followed_on_a_stream(minutes, caplog):
    transcript = GrowingTranscript("standard input", None, Settings())
    lines = (minutes + "oops\nAna (7-9): Go\n").encode().splitlines(keepends=True)
    arrived = [[row["text"] for row in transcript.add(line)] for line in lines]
    assert arrived == [[], ["Ready?"], ["Yes"], [], ["Go"]]
    assert caplog.record_tuples[-1][1:] == (
        logging.WARNING,
        "standard input, line 4: a line is written as Ana (0-4): Hello. It is left out.",
    )


@pytest.mark.parametrize("suffix", [".json", ".xlsx", ".txt", None])
def test_a_format_that_declares_no_growth_is_not_followed(suffix):
    with pytest.raises(TeamdbError, match="cannot be read while it grows"):
        GrowingTranscript("a", suffix, Settings()).add(b'{"segments": [\n')


def test_every_group_but_roles_is_measured_and_gives_the_columns_that_it_declares(folder):
    assert set(MEASURERS) == set(GROUPS) - {"role"}
    sheets = {
        "positions.csv": "member,time,x,y\nAna,0,1,2\nAna,1,2,3\n",
        "actions.csv": "member,start,end,action\nAna,0,3,hold\n",
    }
    graph = built(folder, {"a.csv": TALK, **sheets})
    declared = {(name, part) for name in ("timing", "words", "motion", "action") for part in GROUPS[name].columns}
    assert {(feature.group, feature.name) for feature in graph.features} == declared


ASKING = "speaker,start,end,text\nAna,0,4,Ready?\nBo,5,6,Yes\nAna,20,24,Go\n"


@pytest.mark.parametrize(("in_silence", "expected"), [(InSilence.ZERO, [0, 0]), (InSilence.UNMEASURED, [0, None])])
def test_a_new_feature_loads_with_what_it_declares_for_silence(folder, declare, in_silence, expected):
    declare(in_silence)
    graph = built(folder, {"a.csv": ASKING})
    assert (column(graph, "questions", "Ana"), column(graph, "questions", "Bo")) == ([1, 0], expected)


def test_a_new_features_name_is_reserved(folder, declare):
    files = {"a.csv": ASKING, "features.csv": "member,start,end,Questions\nAna,0,15,3\n"}
    assert Feature("other", "questions") in built(folder, files).features
    declare()
    assert "teamdb computes a property named questions itself" in faults(folder, files)[0]


@pytest.mark.parametrize("live", [True, False])
def test_a_new_feature_is_watched_if_it_is_live(db, folder, declare, live):
    """The only words come late and the talk goes on without any, so most tails have no source for the feature."""
    declare(live=live)
    rows = [f"{('Ana', 'Bo')[t % 2]},{15 * t},{15 * t + 4},{'Ready?' if t == 6 else ''}" for t in range(14)]
    path = write(folder, {"a.csv": "\n".join(["speaker,start,end,text", *rows])}) / "a.csv"
    feed = follow(db, path, recording="followed", replay=True)
    update = next(update for update in feed.updates(Study(folder.name), 2, lambda _: None) if update.t == 12)
    assert (Feature("asking", "questions") in update.line.recording.features) == live

    states = "MATCH (s:MemberState {study: $study, recording: 'followed', member: 'Ana'})"
    stored = db.query(f"{states} RETURN s.questions AS n ORDER BY s.t", study=folder.name)["n"]
    assert stored.dropna().tolist() == ([0] * 6 + [1] + [0] * 6 if live else [])


def test_a_new_feature_trains_and_is_edited(db, folder, declare):
    declare()
    transcripts = {f"transcripts/r{number}.csv": ASKING.replace("?", "?."[number % 2]) for number in range(24)}
    ratings = "recording,kind\n" + "".join(f"r{number},{('asks', 'tells')[number % 2]}\n" for number in range(24))
    load(db, write(folder, {**transcripts, "ratings.csv": ratings}))
    train(db, "kind", study=folder.name, model="linear", features="asking", teams="recording", seeds=5, folds=3)
    for recording, kind in {"r0": "asks", "r1": "tells"}.items():
        assert set(predict(db, recording, "kind", study=folder.name)["predicted"]) == {kind}

    graph = graphs(db, folder.name, recording="r0")
    states = States(graph)
    questions = graph.position("questions")
    assert states.values[0, 0, questions] == 1
    assert states.silence(0, 0).values[questions] == 0
    assert states.speech(1, 1, like=states.values[0, 0]).values[questions] == 1
