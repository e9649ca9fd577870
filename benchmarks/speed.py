"""Every command beside the usual way, as ratios from one run, with peak memory. It takes about 20 minutes.

    uv run python benchmarks/speed.py ../shared/data/ami [--only load,materialize,train,explain,live] [--small]

It uses a server of its own, AMI, the simulated demo study and, unless --small is given, ten copies of each.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import explaining
import storing
import torch
import training
import waiting
from harness import copies, own_home, show

import teamdb
from teamdb.etl import load, simulate
from teamdb.learn import train
from teamdb.learn.experiment import set_up

PARTS = ("load", "materialize", "train", "explain", "live")
CPU = torch.device("cpu")


def measured(db: teamdb.Database, name: str, folder: Path, only: list[str]) -> Iterator[dict]:
    target, toward = ("phase", ["detailed"]) if name.startswith("ami") else ("communication", [])
    large = name.endswith("x10")
    if "load" in only:
        yield from storing.loading(db, name, folder, {"ami-x10": 0, "demo-x10": 1}.get(name, 2))
    else:
        load(db, folder, study=name)
    if "materialize" in only:
        yield storing.materializing(db, name, target)
    if "train" in only:
        tasks = set_up(db, None, study=name).tasks
        yield from training.rows(
            name, tasks[:1] if large else tasks, CPU, "te-gin", 4 if large else 20, 4 if large else 15
        )
        for model in () if large else ("te-gat", "typed"):
            yield from training.rows(name, tasks[:1], CPU, model, 20, 6)
        if name == "demo":
            yield from training.rows("demo, 768 text columns", [training.with_text(tasks[0])], CPU, "typed", 20, 6)
        if not large:
            training.same_results(name, tasks[0], CPU)
    if "explain" in only and not large:
        train(db, target, study=name, folds=3, epochs=10)
        recording = "ES2004c" if name == "ami" else "simulated-01"
        asked = ("explain", recording, "--study", name, *(f"--toward={one}" for one in toward))
        yield waiting.command(f"{name}, the first for its fold", *asked)
        yield waiting.command(name, *asked)
        yield from explaining.rows(db, name, target, toward)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("ami", type=Path)
    parser.add_argument("--only", type=lambda text: text.split(","), default=PARTS)
    parser.add_argument("--small", action="store_true")
    given = parser.parse_args()
    with own_home() as scratch, teamdb.connect() as db:
        folders = {"ami": given.ami, "demo": simulate(scratch / "demo")}
        # The server compiles its code as it first runs, which would count against whoever loads first.
        list(storing.loading(db, "warm-up", simulate(scratch / "warm-up", seed=1), 1))
        rows = [waiting.command("", "--help", repeats=9), waiting.command("", "query", "RETURN 1", repeats=9)]
        for name, folder in folders.items():
            rows += measured(db, name, folder, given.only)
        rows += waiting.live(db, folders["demo"], scratch) if "live" in given.only else []
        for name, folder in () if given.small else reversed(folders.items()):
            rows += measured(db, f"{name}-x10", copies(folder, scratch / f"{name}-x10", 10), given.only)
    show(rows)


if __name__ == "__main__":
    main()
