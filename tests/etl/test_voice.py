import shutil
import sys
import wave
from fractions import Fraction

import av
import numpy as np
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly
from studies import TALK, built, column, extra, faults, write

import teamdb
from teamdb.behaviors import CLASSES
from teamdb.etl import load
from teamdb.etl.audio import smile
from teamdb.etl.audio.decoding import samples
from teamdb.learn import train
from teamdb.system import folders

RATE = 16_000
NAMES = {"loudness": "loudness_sma3_amean", "hnr": "HNRdBACF_sma3nz_amean", "alpha_ratio": "alphaRatioV_sma3nz_amean"}


@pytest.fixture(scope="module")
def reference():
    opensmile = extra("opensmile")
    return lambda signal, rate=RATE, name="eGeMAPSv02": (
        opensmile.Smile(opensmile.FeatureSet[name]).process_signal(signal.astype(np.float32), rate).iloc[0]
    )


def hum(seconds, level=0.3):
    """A buzzy tone whose level drifts, so that no two stretches are alike."""
    t = np.arange(int(seconds * RATE)) / RATE
    tone = sum(np.sin(2 * np.pi * 140 * n * t) / n for n in range(1, 12)) + np.random.default_rng(0).normal(
        0, 0.05, len(t)
    )
    return np.round(level * tone * (0.6 + 0.4 * np.sin(t / 3)) * 16384) / 32768


def wav(path, signal):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((signal * 32768).astype("<i2").tobytes())
    return path


@pytest.mark.parametrize("name", ["sample.wav", "tst00.wav", "gap_group2.mp3"])
def test_real_audio_gives_opensmiles_own_values_and_behavior_classes(shared, folder, reference, name):
    audio = shared / "audio" / name
    for file in (audio, audio.with_suffix(".rttm")):
        shutil.copy(file, folder)
    graph = built(folder, {}, voice=True)
    signal, rate = extra("soundfile").read(audio, dtype="float32", always_2d=True)
    signal, names = signal.mean(1), [member["name"] for member in graph.members]
    if rate != RATE:
        signal, rate = resample_poly(signal, RATE, rate), RATE
    speaks = np.zeros((len(names), len(signal)), bool)
    for u in graph.utterances:
        first, last = (round(u[side] * 1000) * rate // 1000 for side in ("start_s", "end_s"))
        speaks[names.index(u["member"]), first:last] = True
    alone = speaks & (speaks.sum(0) == 1)

    measured = [state for state in graph.states if "hnr" in state]
    assert len(measured) >= 4
    for state in measured:
        window = slice(state["t"] * 15 * rate, (state["t"] + 1) * 15 * rate)
        theirs = reference(signal[window][alone[names.index(state["member"]), window]], rate)
        # Two MP3 decoders round differently. WAV samples are the same to the bit.
        tolerance = {"abs": 0.05} if name.endswith("mp3") else {"rel": 1e-6}
        assert [state[ours] for ours in NAMES] == pytest.approx(theirs[list(NAMES.values())].tolist(), **tolerance)
        assert state["behavior"] in CLASSES
    assert all(state["behavior"] == "Silent" for state in graph.states if not state["speaking"])


def test_ten_milliseconds_of_speech_are_unmeasured_and_training_stays_finite(db, folder, reference):
    for number, name in enumerate("abc"):
        wav(folder / f"audio/{name}.wav", hum(20, 0.1 + number / 10))
        write(folder, {f"transcripts/{name}.csv": f"speaker,start,end\n{name},14.00,15.01"})
    load(db, write(folder, {"ratings.csv": "recording,q\na,1\nb,2\nc,3"}), voice=True)
    first, second = db.query("MATCH (s:MemberState {study: $s, recording: 'a'}) RETURN s ORDER BY s.t", s=folder.name)[
        "s"
    ]
    assert first["loudness"] > 0
    assert second["speaking"]
    assert not second.keys() & {*NAMES, "behavior"}
    assert np.isfinite(train(db, "q", study=folder.name, seeds=1, epochs=2)["rmse"][0])


def test_elans_time_origin_shifts_the_audio(folder, reference):
    document = pympi.Eaf()
    document.add_linked_file("file:///a.mp4", mimetype="video/mp4", time_origin="100")
    document.add_linked_file("file:///a.wav", time_origin="5000")
    document.add_tier("Ana")
    document.add_annotation("Ana", 1000, 2000, "hello")
    document.to_file(str(folder / "a.eaf"))
    signal = hum(10)
    wav(folder / "a.wav", signal)
    graph = built(folder, {}, voice=True)
    assert graph.states[0]["loudness"] == pytest.approx(reference(signal[6 * RATE : 7 * RATE])[NAMES["loudness"]])
    assert graph.properties["duration_s"] == 5


def test_overlap_is_left_out_on_a_shared_microphone_and_kept_on_a_track(folder, reference):
    room, own = hum(10), hum(10, 0.6)
    wav(folder / "audio/a.wav", room)
    wav(folder / "audio/a/Bo.wav", own)
    graph = built(folder, {"transcripts/a.csv": "speaker,start,end\nAna,0,4\nBo,3,6\n,0,1"}, egemaps=True, emobase=True)
    ana, bo = graph.states
    assert ana["loudness"] == pytest.approx(reference(room[RATE : 3 * RATE])[NAMES["loudness"]])
    assert bo["loudness"] == pytest.approx(reference(own[3 * RATE : 6 * RATE])[NAMES["loudness"]])
    assert sum(feature.group == "voice" for feature in graph.features) == 88
    emobase = np.frombuffer(graph.utterances[1]["emobase"], "<f4")
    assert emobase.tolist() == pytest.approx(reference(own[3 * RATE : 6 * RATE], name="emobase").tolist())


def test_unvoiced_sound_has_loudness_but_no_hnr(folder, reference):
    wav(folder / "a.wav", np.random.default_rng(0).normal(0, 0.05, RATE))
    (state,) = built(folder, {"a.csv": "speaker,start,end\nA,0,1"}, voice=True).states
    assert state.keys() & {*NAMES, "behavior"} == {"loudness"}


@pytest.mark.parametrize(("suffix", "codec"), [("flac", "flac"), ("mp4", "aac"), ("mp3", "libmp3lame")])
def test_other_containers(folder, reference, suffix, codec):
    signal = hum(6)
    with av.open(str(folder / f"a.{suffix}"), "w") as container:
        stream = container.add_stream(codec, rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray((signal * 32768).astype("<i2")[None], format="s16", layout="mono")
        frame.rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    (state,) = built(folder, {"a.csv": "speaker,start,end\nA,2,5"}, voice=True).states
    assert state["loudness"] == pytest.approx(reference(signal[2 * RATE : 5 * RATE])[NAMES["loudness"]], rel=0.08)


@pytest.fixture(scope="module")
def long_hum(tmp_path_factory):
    return hum(20), wav(tmp_path_factory.mktemp("hum") / "hum.wav", hum(20))


@given(st.lists(st.lists(st.integers(0, 25_000), min_size=2, max_size=6).map(sorted), max_size=5))
def test_streamed_clips_equal_slices_of_the_whole(long_hum, edges):
    signal, path = long_hum
    clips = sorted(tuple(zip(own[::2], own[1::2], strict=False)) for own in edges)
    for clip, found in zip(clips, samples(path, RATE, clips), strict=True):
        assert np.array_equal(found, np.concatenate([signal[start * 16 : end * 16] for start, end in clip]))


def test_voice_is_opt_in_remembered_cached_and_removed_with_its_recording(db, folder, reference, monkeypatch):
    wav(folder / "audio/a.wav", hum(50))
    (row,) = load(db, write(folder, {"transcripts/a.csv": TALK})).to_dict("records")
    assert ("voice" in row["features"], row["duration_s"]) == (False, 50)
    assert "voice" in load(db, folder, voice=True)["features"][0]

    measured, measure = [], smile.measure
    monkeypatch.setattr(smile, "measure", lambda *given: measured.extend(given[2]) or measure(*given))
    assert load(db, folder)["status"][0] == "unchanged"
    load(db, write(folder, {"transcripts/a.csv": TALK + "Bo,46,48,Done"}))
    assert measured == [((46_000, 48_000),)]

    assert any(folders.derived(folder.name, "a").iterdir())
    teamdb.remove(db, folder.name, purge=False)
    assert not folders.derived(folder.name, "a").exists()


def test_voice_from_a_sheet_gives_the_eight_classes_with_thresholds_and_centroids(db, folder):
    rows = [f"A,{15 * n},{15 * n + 5},{1 + n // 4},{5 + n // 2 % 2},{-20 + n % 2}" for n in range(8)]
    header = "member,start,end,loudness_sma3_amean,HNR,Alpha Ratio"
    files = {"a.csv": "speaker,start,end\nA,0,120\nB,130,131", "features.csv": "\n".join([header, *rows])}
    graph = built(folder, files)
    assert column(graph, "behavior", "A") == [*CLASSES, "Silent"]
    assert column(graph, "behavior", "B")[-2:] == ["Silent", None]
    assert graph.members[0]["loudness_threshold"] == 1.5
    load(db, folder)
    centroids = "MATCH (:Study {name: $s})-[:HAS_BEHAVIOR]->(b) RETURN b.name AS name, b.loudness, b.hnr_offset"
    assert db.query(centroids, s=folder.name).set_index("name").loc["Dominant-Aggressive"].tolist() == [2, -0.5]
    teamdb.remove(db, folder.name, purge=False)
    assert db.query("MATCH (b:Behavior {study: $s}) RETURN b", s=folder.name).empty


def test_audio_faults(folder):
    write(folder, {"transcripts/a.csv": TALK})
    wav(folder / "audio/a.wav", hum(3))
    assert "the sound ends at 3 s" in faults(folder, {}, voice=True)[0]
    assert "cannot be read as audio" in faults(folder, {"audio/a.wav": "not sound"})[0]
    (folder / "audio/a.wav").unlink()
    wav(folder / "audio/a_Anna.wav", hum(1))
    assert "Did you mean Ana?" in faults(folder, {})[0]


def test_a_missing_extra_gives_the_command_that_installs_it(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensmile", None)
    smile._extractor.cache_clear()
    wav(folder / "a.wav", hum(40))
    with pytest.raises(teamdb.TeamdbError, match=r'pip install "\.\[voice\]"'):
        built(folder, {"a.csv": TALK}, voice=True)
