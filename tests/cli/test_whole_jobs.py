import shlex

import numpy as np
import pandas as pd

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


def test_ami_from_training_to_a_debrief(ami, cli, visit, tmp_path):
    (row,) = cli("train", "--study", ami, *QUICK).rows
    assert (row["skill"], row["chance"], row["folds"], row["seeds"]) == (True, 0.25, 5, 2)
    assert row["macro_f1"] > 0.35
    meeting = ("ES2004c", "--study", ami, "--target", "phase")
    assert "--toward" in cli("explain", *meeting).err
    suggestions = cli("explain", *meeting, "--toward", "detailed", "--format", "json").rows
    assert suggestions
    assert not any(row["evidence_recording"].startswith("ES2004") for row in suggestions)
    assert cli("predict", *meeting, "--format", "json").rows[-1]["rated"] == "conceptual"
    assert cli("report", *meeting, "--out", tmp_path / "page.html").code == 0
    assert visit(tmp_path / "page.html").locator(".suggestion").count() == sum(row["helps"] for row in suggestions)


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
    assert (page.locator(".suggestion").count(), page.locator(".chart").count()) == (0, 1)
