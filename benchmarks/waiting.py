"""What a user waits for: whole commands, a long recording's debrief, and each window of a live one."""

import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Timed, row, timed

import teamdb
from teamdb.etl import follow, load
from teamdb.explain import watch
from teamdb.learn import train

_HOUR_S = 3600


def command(name: str, *arguments: object, repeats: int = 1) -> dict:
    runs = [
        timed(lambda: subprocess.run(["teamdb", *map(str, arguments)], check=True, capture_output=True), in_child=True)
        for _ in range(repeats)
    ]
    shown = " ".join(str(one) for one in arguments[:2] if "/" not in str(one))
    return row(f"teamdb {shown}", name, sorted(runs, key=lambda one: one.seconds)[repeats // 2])


def long_recording(demo: Path, folder: Path) -> Path:
    """Three hours of eight members: the demo's operations end to end, with some roles shared by two people."""
    parts, offset_s = [], 0.0
    for file in sorted((demo / "transcripts").iterdir()):
        said = pd.read_csv(file)
        parts.append(said.assign(start=said["start"] + offset_s, end=said["end"] + offset_s))
        offset_s = parts[-1]["end"].max() + 2
    said = pd.concat(parts, ignore_index=True).query(f"end < {3 * _HOUR_S}").round(2)
    roles = said["speaker"].copy()
    said.loc[roles.isin(["circulator", "anaesthetist"]) & (said.index % 2 == 0), "speaker"] += "_2"
    (folder / "transcripts").mkdir(parents=True)
    said.to_csv(folder / "transcripts/long.csv", index=False)
    members = pd.DataFrame({"recording": "long", "member": said["speaker"], "role": roles}).drop_duplicates()
    members.assign(leader=members["role"] == "head_surgeon").to_csv(folder / "members.csv", index=False)
    assert len(members) == 8
    return folder / "transcripts/long.csv"


def live(db: teamdb.Database, demo: Path, scratch: Path) -> Iterator[dict]:
    load(db, demo, study="live")
    train(db, "communication", study="live", features="timing,words,role", folds=3)
    transcript, times = long_recording(demo, scratch / "long"), [time.perf_counter()]
    times += [
        time.perf_counter() for one in watch(db, follow(db, transcript, replay=True), study="live") if not one["final"]
    ]
    for hour, own in enumerate(np.array_split(np.diff(times)[1:], 3), 1):
        yield row(
            "watch: a window, 95th percentile", f"hour {hour}", Timed(statistics.quantiles(own, n=20)[-1], np.nan, None)
        )
    page = scratch / "long.html"
    yield command("3 h, 8 members, with its search", "report", "long", "--study", "live", "--out", page)
    again = command("", "report", "long", "--study", "live", "--out", page)
    yield again | {"data": f"3 h, 8 members, {page.stat().st_size / 1e6:.2f} MB"}
