import wave

import numpy as np
import pytest
from scipy.signal import resample_poly
from studies import built, extra, write

import teamdb
from teamdb.etl import check, load
from teamdb.etl.audio import smile
from teamdb.etl.audio.decoding import samples
from teamdb.etl.prepare import prepare
from teamdb.exchange import tables
from teamdb.store.reading.catalog import find_study
from teamdb.store.reading.voice_rates import RATE_PROPERTY, refuse_mixed_voice
from teamdb.store.writing import recordings
from teamdb.system import folders

TALK = "speaker,start,end\nAna,0,3"
SHEET = "recording,member,start,end,loudness\nsheet,Ana,0,3,0.4"


@pytest.fixture(scope="module")
def record(shared):
    """Writes a recording of the same three seconds of real speech, at any sample rate."""
    extra("opensmile")
    (speech,) = samples(shared / "audio/sample.wav", 16_000, [((11_000, 14_000),)])

    def write_recording(folder, name, rate):
        write(folder, {f"{name}.csv": TALK})
        with wave.open(str(folder / f"{name}.wav"), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(np.round(resample_poly(speech, rate, 16_000) * 32768).astype("<i2").tobytes())
        return folder

    return write_recording


def store_at_file_rate(db, folder, monkeypatch):
    """As teamdb 0.1 did: measured at 48 kHz, and with nothing to say so."""
    with monkeypatch.context() as patch:
        patch.setattr(smile, "RATE", 48_000)
        prepared = prepare(folder, {"voice": True})
    for graph in prepared.graphs:
        graph.properties.pop(RATE_PROPERTY, None)
        recordings.write(db, prepared.study, graph)


@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_values_do_not_depend_on_the_sample_rate(record, folder, rate):
    plain, other = (built(record(folder / str(r), "a", r), {}, voice=True, emobase=True) for r in (16_000, rate))
    assert other.states[0]["loudness"] == pytest.approx(plain.states[0]["loudness"], rel=0.01)
    for name in ("hnr", "alpha_ratio"):
        assert other.states[0][name] == pytest.approx(plain.states[0][name], abs=0.1)
    ratios = np.divide(*(np.abs(np.frombuffer(g.utterances[0]["emobase"], "<f4")) + 1e-12 for g in (plain, other)))
    assert np.median(np.abs(ratios - 1)) < 0.05


def test_a_file_below_16_khz_is_named(record, folder, caplog):
    check(record(folder, "a", 8_000), voice=True)
    assert "a.wav is sampled at 8 kHz" in caplog.text


def test_old_and_new_values_never_mix(db, record, folder, monkeypatch):
    write(record(record(folder, "a", 48_000), "b", 48_000), {"sheet.csv": TALK, "features.csv": SHEET})
    store_at_file_rate(db, folder, monkeypatch)
    old_loudness = tables(db, folder.name)["states"]["loudness"][0]
    with pytest.raises(teamdb.TeamdbError, match="Load all of the study's recordings again"):
        load(db, folder / "a.csv", study=folder.name, force=True)

    write_recording = recordings.write

    def failing_at_b(db, study, graph, **options):
        if graph.name == "b":
            raise teamdb.TeamdbError("cut off")
        return write_recording(db, study, graph, **options)

    with monkeypatch.context() as patch, pytest.raises(teamdb.TeamdbError, match="cut off"):
        patch.setattr(recordings, "write", failing_at_b)
        load(db, folder)
    with pytest.raises(teamdb.TeamdbError, match=r"own sample rate \(b\)"):
        tables(db, folder.name)

    assert load(db, folder)["status"].tolist() == ["unchanged", "replaced", "unchanged"]
    a, b, sheet = tables(db, folder.name)["states"]["loudness"]
    assert (a, sheet) == (b, 0.4)
    assert a < 0.8 * old_loudness
    assert load(db, folder / "a.csv", study=folder.name)["status"][0] == "unchanged"


def test_switching_voice_off_does_not_hide_old_values(db, record, folder, monkeypatch):
    store_at_file_rate(db, record(folder, "a", 48_000), monkeypatch)
    load(db, record(folder / "later", "b", 48_000), study=folder.name, voice=False)
    for cached in folders.derived(folder.name, "a").iterdir():
        cached.unlink()
    with pytest.raises(teamdb.TeamdbError, match=r"own sample rate \(a\)"):
        load(db, folder / "later", study=folder.name, voice=True)


@pytest.mark.parametrize("voice", [True, False])
def test_values_from_a_sheet_are_the_users_own(db, record, folder, voice):
    load(db, write(folder, {"sheet.csv": TALK, "features.csv": SHEET}), voice=voice)
    assert load(db, record(folder / "later", "a", 48_000), study=folder.name, voice=True)["status"][0] == "added"
    refuse_mixed_voice(db, find_study(db, folder.name))
