"""What the benchmarks share: a server of their own, larger copies of a study, and a stopwatch."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import psutil
import torch


@contextmanager
def own_home() -> Iterator[Path]:
    """A scratch folder, with a teamdb home in it whose server is stopped at the end."""
    from teamdb.store.server.process import LocalServer

    with tempfile.TemporaryDirectory() as folder:
        os.environ["TEAMDB_HOME"] = str(Path(folder) / "home")
        os.environ.pop("NEO4J_URI", None)
        try:
            yield Path(folder)
        finally:
            LocalServer().stop()


def copies(study: Path, folder: Path, count: int) -> Path:
    """The study `count` times over under other recording names. The teams stay the same, each with more recordings."""
    (folder / "transcripts").mkdir(parents=True)
    (folder / "study.toml").write_bytes((study / "study.toml").read_bytes())
    for number in range(count):
        for file in (study / "transcripts").iterdir():
            renamed = file.read_text().replace(f" {file.stem} ", f" {file.stem}-{number} ")
            (folder / "transcripts" / f"{file.stem}-{number}{file.suffix}").write_text(renamed)
    for file in study.glob("*.csv"):
        sheet = pd.read_csv(file, dtype=str)
        parts = [sheet.assign(recording=sheet["recording"] + f"-{number}") for number in range(count)]
        pd.concat(parts).to_csv(folder / file.name, index=False)
    return folder


def row(
    work: str, data: str, ours: "Timed", baseline: str = "", theirs: "Timed | None" = None, scale: float = 1
) -> dict:
    """A line of the results. `scale` multiplies a baseline that was timed on a part of the work."""
    made = {"work": work, "data": data, "teamdb_s": ours.seconds, "peak_mb": ours.peak_mb, "baseline": baseline}
    if theirs:
        made |= {"baseline_s": theirs.seconds * scale, "baseline_mb": theirs.peak_mb}
        made["ratio"] = made["baseline_s"] / ours.seconds
    print(made, file=sys.stderr, flush=True)
    return made


def show(rows: list[dict]) -> None:
    print(pd.DataFrame(rows).to_markdown(index=False, floatfmt=".4g").replace("nan", "   "))


def at_its_best(work: Callable[[], "Timed"], repeats: int = 2) -> "Timed":
    """A baseline gets whichever suits it, one thread or all."""
    threads, runs = torch.get_num_threads(), []
    for count in [1, threads] * repeats:
        torch.set_num_threads(count)
        runs.append(work())
    return min(runs, key=lambda run: run.seconds)


class Timed(NamedTuple):
    seconds: float
    peak_mb: float
    result: Any


def timed(work: Callable[[], Any], *, in_child: bool = False) -> Timed:
    """The peak is the memory of this process and its workers, with shared pages counted once, and not Neo4j's.

    For work `in_child` it is that of new processes alone."""
    done, peak = threading.Event(), [0]
    old = {psutil.Process(), *psutil.Process().children(recursive=True)} if in_child else set()

    def watch() -> None:
        while True:
            with suppress(psutil.Error):
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                used = [one.memory_info() for one in family if one.name() != "java" and one not in old]
                peak[0] = max(
                    peak[0], max((one.shared for one in used), default=0) + sum(one.rss - one.shared for one in used)
                )
            if done.wait(0.05 if in_child else 0.25):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    began = time.perf_counter()
    try:
        result = work()
        seconds = time.perf_counter() - began
    finally:
        done.set()
        watcher.join()
    return Timed(seconds, peak[0] / 1e6, result)
