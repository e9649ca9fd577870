import json
import shutil

import pandas as pd
import pympi
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from studies import built, column, faults, said, write

from teamdb import InputError
from teamdb.etl import check
from teamdb.etl.intake.reading import Reading
from teamdb.etl.prepare import prepare
from teamdb.etl.readers import read_transcript, suffixes


def test_every_sample_gives_its_expected_row(shared):
    expected = pd.read_csv(shared / "formats/EXPECTED.csv", keep_default_na=False)
    assert len(expected) == 19
    for row in expected.itertuples():
        reading = Reading(shared / "formats")
        table = read_transcript(shared / "formats" / row.file, reading)
        speakers = sorted(set(table["member"]) - {""})
        assert (reading.problems, "|".join(speakers), len(speakers)) == ([], row.speakers, row.n_speakers), row.file
        assert (len(table), (table["member"] == "").sum()) == (row.n_turns, row.n_turns_without_speaker), row.file
        assert (table["start_ms"].min() / 1000, table["end_ms"].max() / 1000) == (row.first_start_s, row.last_end_s)

        # A whole load leaves out speech with no speaker, and refuses a file that has no other.
        if row.n_speakers:
            loaded = check(shared / "formats" / row.file).recordings
            assert loaded["utterances"].sum() == row.n_turns - row.n_turns_without_speaker, row.file
        else:
            with pytest.raises(InputError, match="has a speaker"):
                check(shared / "formats" / row.file)


def test_files_named_after_their_one_speaker_are_one_recording(shared, folder):
    for file in (shared / "formats/textgrid").glob("day1_*"):
        shutil.copy(file, folder)
    graph = built(folder, {})
    assert (graph.name, len(graph.members), len(graph.utterances)) == ("day1_consultation01", 2, 109)


def test_a_folder_of_speakerless_files_is_one_recording(folder):
    files = {f"transcripts/case/{name}.srt": "1\n00:00:01,000 --> 00:00:02,000\nhello" for name in ("Ana", "Bo")}
    assert said(built(folder, files)) == [("Ana", 1, 2, "hello"), ("Bo", 1, 2, "hello")]


def test_speech_with_no_speaker_is_reported_and_is_nobody(folder):
    segments = [{"start": 0, "end": 1, "speaker": "A"}, {"start": 1, "end": 2}, {"start": 2, "end": 3, "speaker": "B"}]
    prepared = prepare(write(folder, {"a.json": json.dumps({"segments": segments})}), {})
    assert [member["name"] for member in prepared.graphs[0].members] == ["A", "B"]
    assert "1 s of speech is unattributed" in prepared.reading.notes[0]


@pytest.mark.parametrize("text", [{}, {"text": " give 20 mg"}])
def test_a_word_without_times_is_kept(folder, text):
    words = [{"word": "give", "start": 0, "end": 1}, {"word": "20"}, {"word": "mg", "start": 2, "end": 3}]
    segment = {"start": 0, "end": 3, "speaker": "A", "words": words, **text}
    graph = built(folder, {"a.json": json.dumps({"segments": [segment]})})
    assert (said(graph), column(graph, "speech_s", "A")) == ([("A", 0, 3, "give 20 mg")], [3])


def test_aws_words_and_punctuation_reach_their_turns(shared):
    file = shared / "formats/aws/speaker_identification.json"
    text = " ".join(utterance["text"] for utterance in prepare(file, {}).graphs[0].utterances)
    assert text == json.loads(file.read_text())["results"]["transcripts"][0]["transcript"]


def test_teams_unpadded_times(folder):
    graph = built(folder, {"a.vtt": "WEBVTT\n\n0:0:13.540 --> 0:0:17.850\n<v Ana Li>Go</v>\n"})
    assert (said(graph), column(graph, "speaking", "Ana Li")) == ([("Ana Li", 13.54, 17.85, "Go")], [True, True])


def cues(*texts):
    return "WEBVTT\n\n" + "\n\n".join(f"{n}\n00:0{n}.000 --> 00:0{n + 1}.000\n{text}" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (cues("Ana: one thing: this", "the point is this: no", "Bo: yes"), [("Ana", "one thing: this"), ("Bo", "yes")]),
        (cues("Li, Ana (she/her): hi", "iPhone: at 10:30"), [("Li, Ana (she/her)", "hi"), ("iPhone", "at 10:30")]),
        (cues("<v A>x &lt; 3 <i>now</i> <laughs></v> <v B>no</v>"), [("A", "x < 3 now <laughs>"), ("B", "no")]),
        (cues("A: 12\n\nNOTE a comment", "B: 7"), [("A", "12"), ("B", "7")]),
        (cues("A: one", "B: two").replace("\n\n1", "\n1"), [("A", "one"), ("B", "two")]),
    ],
)
def test_caption_speakers_and_text(folder, text, expected):
    assert [(row[0], row[3]) for row in said(built(folder, {"a.vtt": text}))] == expected


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("a.vtt", cues("A: x", "B: y").replace("01.000 -->", "01.000 ->"), "a.vtt, line 8: a cue's times"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:61,000\nA: x", "a.srt, line 2: a cue's times"),
        ("a.rttm", "SPEAKER case 7 1 0.5 2.0 <NA> <NA> A <NA> <NA>", "a.rttm, line 1"),
        ("a.rttm", "SPEAKER case 7 1 0.5 2.0 <NA> <NA> A <NA>", "a.rttm, line 1"),
        ("a.rttm", "SPEAKER case 1 0.5 2.0 <NA> <NA> Ana Li <NA>", "a.rttm, line 1"),
        ("a.stm", "case 7 1 A 0.5 2.0 hello", "a.stm, line 1"),
        ("a.json", '{"segments": [\n{"start": 1,]}', "a.json, line 2: this is not valid JSON"),
        ("a.json", '[{"start": 1, "speaker": "A"}]', "a.json, segment 1: a segment needs"),
        ("a.json", '[{"start": 5, "end": 3, "speaker": "A"}]', "a.json, segment 1: it ends at 3 s"),
        ("a.json", '{"other": 1}', "neither Whisper's segments"),
        ("a.eaf", "<ANNOTATION_DOCUMENT>\n<TIER", "a.eaf, line 2: this is not a whole ELAN file"),
        ("a.TextGrid", "hello", "not a whole TextGrid"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(folder, name, text, fault):
    (found,) = faults(folder, {name: text})
    assert fault in found


def test_stm(folder):
    text = ";; comment\nx 1 A 0.5 2 <o,f0,male> hello there\nx 1 inter_segment_gap 2 3\nx 1 B 3 4"
    assert said(built(folder, {"a.stm": text})) == [("A", 0.5, 2, "hello there"), ("B", 3, 4, None)]


def textgrid(**tiers):
    head = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 1\ntiers? <exists>\n'
    items = (
        f'item [{n}]:\nclass = "IntervalTier"\nname = "{name}"\nxmin = -0\nxmax = 1\nintervals: size = 1\n'
        f'intervals [1]:\nxmin = -0\nxmax = 1\ntext = "{label}"\n'
        for n, (name, label) in enumerate(tiers.items(), 1)
    )
    return f"{head}size = {len(tiers)}\nitem []:\n{''.join(items)}"


def test_a_textgrid_label_with_two_lines_and_doubled_quotes(folder):
    graph = built(folder, {"a.TextGrid": textgrid(Ana='say ""go""\nnow')})
    assert said(graph) == [("Ana", 0, 1, 'say "go"\nnow')]


def test_a_tier_of_notes_is_never_silently_a_member(folder):
    files = {"a.TextGrid": textgrid(Ana="hi", Notes="door opens", words="hi", Divers="cough")}
    prepared = prepare(write(folder, files), {})
    assert "read as members are Ana, Divers. Left out: Notes, words." in prepared.reading.notes[0]
    assert said(built(folder, {}, speakers=["ana"])) == [("Ana", 0, 1, "hi")]
    assert "Did you mean Ana?" in faults(folder, {}, speakers=["Anna"])[0]
    assert "--speakers" in faults(folder, {"a.TextGrid": textgrid(comments="x")})[0]


def test_elans_dependent_tiers_become_columns(folder):
    document = pympi.Eaf()
    document.add_linguistic_type("code", "Symbolic_Association", False)
    document.add_linguistic_type("part", "Included_In")
    document.add_tier("Ana_speech", part="Ana")
    document.add_tier("Sonstiges")
    document.add_annotation("Sonstiges", 0, 10, "door opens")
    for start, text in ((1000, "Scalpel"), (5000, "Thanks")):
        document.add_annotation("Ana_speech", start, start + 1000, text)
    for tier, value in {"act@Ana": "request", "Ana-addressee": "Bo"}.items():
        document.add_tier(tier, "code", "Ana_speech")
        document.add_ref_annotation(tier, "Ana_speech", 1500, value)
    document.add_tier("Ana stress", "part", "Ana_speech")
    document.add_annotation("Ana stress", 5200, 5600, "high")
    document.to_file(str(folder / "a.eaf"))
    assert built(folder, {}).utterances == [
        {"member": "Ana", "start_s": 1, "end_s": 2, "text": "Scalpel", "addressee": "Bo", "act": "request"},
        {"member": "Ana", "start_s": 5, "end_s": 6, "text": "Thanks", "stress": "high"},
    ]
    uses = check(folder).uses.set_index("part")["becomes"]
    assert (uses["Sonstiges"], uses["act@Ana"]) == ("ignored", "utterance property act")


@pytest.mark.parametrize(
    "log",
    [
        "00:00:00\tAna:\tready: now\nsecond line\n00:01:00\tBo Li:\tyes",
        "14:03:00 From Ana to Everyone:\n\tready: now\n\tsecond line\n"
        "14:04:00 From  Bo Li  to  Hosts and panelists : yes",
        "[31/01/2024, 23:59:30] Ana: ready: now\nsecond line\n[01/02/2024, 00:00:30] Bo Li: yes",
        "1/2/24, 11:59\u202fPM - Ana: ready: now\nsecond line\n1/2/24, 11:59 PM - Cy left\n"
        "1/3/24, 12:00 AM - Bo Li: yes",
        "--- Log opened\n[23:59] <Ana> ready: now\nsecond line\n[00:00] <Bo Li> yes",
        "2024-03-01T10:00:00Z Ana: ready: now\nsecond line\n2024-03-01T11:01:00+01:00 Bo Li: yes",
    ],
)
def test_chat_logs(folder, log):
    graph = built(folder, {"a.txt": log})
    assert said(graph) == [("Ana", 0, 0, "ready: now\nsecond line"), ("Bo Li", 60, 60, "yes")]
    assert (column(graph, "speaking", "Bo Li")[-1], column(graph, "speech_s", "Bo Li")[-1]) == (True, 0)


PIECES = [
    *("SPEAKER a 1 ", "0.5 ", "-1 ", "1e999 ", "nan ", "<NA> ", "A ", "\n", "\n\n", "\t", ",", ";", '"', ":", " --> "),
    *("00:00:01.000", "14:03", "1/2/24 ", "<v A>", "speaker,start,end\n", '{"segments":', '[{"start":', "}]", "item ["),
]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(suffixes()), st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.binary(max_size=40)
)
def test_any_file_is_either_read_or_refused_with_a_message(folder, suffix, content):
    file = write(folder, {f"a{suffix}": content}) / f"a{suffix}"
    try:
        (graph,) = prepare(file, {}).graphs
        assert all(0 <= start <= end for _, start, end, _ in said(graph))
    except InputError as error:
        assert str(error).startswith(file.name)
