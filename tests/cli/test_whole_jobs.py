import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pympi
from scipy.io import wavfile
from studies import extra

import teamdb
from teamdb.etl import simulate

QUICK = ("--target", "phase", "--folds", 5, "--seeds", 2, "--epochs", 15, "--format", "json")


def test_the_demo_and_the_commands_that_it_offers(db, cli, visit, tmp_path):
    ran = cli("demo", "--out", tmp_path)
    assert ran.code == 0, ran.err
    assert "3 seeds" in ran.err
    assert visit(tmp_path / "debrief.html").locator(".suggestion").count() > 0
    offered = [shlex.split(line)[1:] for line in ran.out.splitlines() if line.startswith("  teamdb ")]
    assert len(offered) >= 4
    for arguments in offered:
        if arguments[0] not in ("train", "db"):
            assert cli(*arguments).code == 0


def test_the_tutorial(ami, shared, cli, visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ami").symlink_to(shared / "ami")
    text = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
    rows = {}
    for line in (line for line in text.splitlines() if line.startswith("teamdb ")):
        name, *arguments = shlex.split(line, comments=True)[1:]
        more = {"load": ["--study", "tutorial"], "train": ["--epochs", 10]}.get(name, [])
        arguments = ["tutorial" if name != "load" and one == "ami" else one for one in arguments] + more
        ran = cli(name, *arguments, *([] if name == "report" else ["--format", "json"]))
        assert ran.code == 0, ran.err
        rows[name] = ran.out and ran.rows
    (trained,) = rows["train"]
    assert (trained["skill"], trained["chance"], trained["folds"], trained["seeds"]) == (True, 0.25, 5, 3)
    assert trained["macro_f1"] > 0.35
    assert rows["predict"][-1]["rated"] == "conceptual"
    assert rows["explain"]
    assert not any(row["evidence_recording"].startswith("ES2004") for row in rows["explain"])
    assert "--toward" in cli("explain", "ES2004c", "--study", "tutorial").err
    assert visit("debrief.html").locator(".suggestion").count() > 0


def test_shuffled_labels_give_no_skill_and_no_suggestions(db, shared, cli, visit, folder):
    for name in ("transcripts", "members.csv", "study.toml"):
        (folder / name).symlink_to(shared / "ami" / name)
    ratings = pd.read_csv(shared / "ami" / "ratings.csv")
    ratings.assign(phase=np.random.default_rng(0).permutation(ratings["phase"])).to_csv(
        folder / "ratings.csv", index=False
    )
    cli("load", folder, "--study", "shuffled")
    trained = cli("train", "--study", "shuffled", *QUICK)
    assert trained.rows[0]["skill"] is False
    assert "no skill" in trained.err
    cli("report", "ES2004c", "--study", "shuffled", "--toward", "detailed", "--out", folder / "page.html")
    page = visit(folder / "page.html")
    assert "no skill" in page.inner_text("main")
    assert (page.locator(".suggestion").count(), page.get_by_text("as a table").count()) == (0, 1)


def test_a_zoom_transcript_becomes_a_debrief(db, shared, cli, visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    zoom = max((shared / "formats").glob("*/zoom*.vtt"), key=lambda file: file.stat().st_size)
    (tmp_path / "standup.vtt").write_bytes(zoom.read_bytes())
    assert cli("load", "standup.vtt", "--format", "json").rows[0]["members"] == 5
    assert cli("report", "standup").code == 0
    assert visit("standup-debrief.html").locator(".moment").count() >= 3


def test_elan_files_audio_and_raters_workbooks_become_a_comparison(db, cli, visit, folder, tmp_path):
    """Simulated talk, with a tone for each utterance that is louder in the better-rated recordings."""
    extra("opensmile")
    (folder / "transcripts").mkdir(), (folder / "audio").mkdir()
    random, names, rate = np.random.default_rng(0), [f"case{number}" for number in range(6)], 8000
    for number, name in enumerate(names):
        document, sound = pympi.Eaf(), np.zeros(60 * rate, np.float32)
        for member in (f"Lead{number}", f"Nurse{number}"):
            document.add_tier(member, part=member)
        for at in range(24):
            start_s, length_s = 2.5 * at, random.uniform(0.8, 1.6)
            member = f"{('Lead', 'Nurse')[at % 2]}{number}"
            document.add_annotation(member, round(1000 * start_s), round(1000 * (start_s + length_s)), "yes")
            tone = np.sin(np.arange(int(length_s * rate)) * 2 * np.pi * 150 / rate) * (0.05 + 0.4 * (number % 2))
            sound[int(start_s * rate) :][: len(tone)] = tone + random.normal(0, 0.003, len(tone))
        document.to_file(folder / "transcripts" / f"{name}.eaf")
        wavfile.write(folder / "audio" / f"{name}.wav", rate, sound)
    for rater in ("first", "second"):
        pd.DataFrame({"Recording": names, "Teamwork": [2, 6] * 3}).to_excel(
            folder / f"ratings-{rater}.xlsx", index=False
        )
    members = [
        (name, f"{role}{at}", role, name, role == "Lead") for at, name in enumerate(names) for role in ("Lead", "Nurse")
    ]
    pd.DataFrame(members, columns=["recording", "member", "role", "team", "leader"]).to_csv(
        folder / "members.csv", index=False
    )
    (folder / "study.toml").write_text("segment_windows = 1\n[targets.teamwork]\nscale = [1, 7]\n")

    assert len(cli("load", folder, "--voice", "--emobase", "--format", "json").rows) == 6
    asked = ("compare", "--study", folder.name, "--seeds", 2, "--format", "json")
    table = cli(*asked, "--model", "rf,te-gin", "--out", tmp_path / "out").rows
    assert [(row["model"], row["macro_f1"] > 0.9) for row in table] == [("rf", True), ("te-gin", True)]
    assert "te-gin" in visit(tmp_path / "out/comparison.html").inner_text("main")
    sides = cli(*asked, "--leader-vs-rest").rows
    assert [(row["features"], row["rmse"] < row["chance"]) for row in sides] == [("emobase", True)] * 4


def test_a_new_recording_is_scored_by_an_earlier_model(db, trained, cli, tmp_path):
    new = simulate(tmp_path, teams=10, seed=1, name="small")
    ratings = (
        pd.read_csv(new / "ratings.csv").query("recording == 'simulated-10'").groupby("start")["communication"].mean()
    )
    for file in [new / "ratings.csv", *sorted((new / "transcripts").iterdir())[:9]]:
        file.unlink()
    for name in ("members.csv", "features.csv"):
        pd.read_csv(new / name).query("recording == 'simulated-10'").to_csv(new / name, index=False)
    assert cli("load", new).code == 0
    rows = cli("predict", "simulated-10", "--study", "small", "--format", "json").rows
    teamdb.remove(db, "small", "simulated-10", purge=False)
    assert {row["rated"] for row in rows} == {None}
    assert np.corrcoef([row["expected"] for row in rows[:-1]], ratings)[0, 1] > 0.6
    assert cli("predict", "simulated-01", "--study", "small").code == 0
