"""How long each pattern takes on a whole study, and on one recording before and after the study grows tenfold.

    uv run python benchmarks/patterns.py ../shared/data/ami

It uses a server of its own. Patterns that the study cannot show are timed on a simulated study of as many hours.
"""

import statistics
import sys
import time
from pathlib import Path

import pandas as pd
from harness import copies, own_home

import teamdb
from teamdb.etl import load, simulate
from teamdb.learn import train
from teamdb.patterns import pattern
from teamdb.patterns.library import library


def seconds(db: teamdb.Database, name: str, repeats: int, **where: str) -> float:
    """The median after two runs that warm the server."""
    times = []
    for _ in range(2 + repeats):
        began = time.perf_counter()
        pattern(db, name, **where)
        times.append(time.perf_counter() - began)
    return statistics.median(times[2:])


def main(study: Path, scratch: Path) -> None:
    with teamdb.connect() as db:
        loaded = load(db, study, study="real")
        load(db, simulate(scratch / "simulated", teams=round(loaded["duration_s"].sum() / 3600), name="simulated"))
        train(db, "communication", study="simulated", seeds=10, epochs=1, folds=3)
        real = {"study": "real", "recording": loaded["recording"][len(loaded) // 2]}
        simulated = {"study": "simulated", "recording": "simulated-01"}
        unshown = {"text", "addressees", "behaviors", "model"}
        places = {
            p.name: simulated if unshown & set(p.needs) or p.name == "lag-sequential" else real for p in library()
        }
        table = pd.DataFrame({"study": {name: place["study"] for name, place in places.items()}})
        whole = {
            name: place if name == "similar-moments" else {"study": place["study"]} for name, place in places.items()
        }
        table["whole_s"] = [seconds(db, name, 3, **place) for name, place in whole.items()]
        table["one_ms"] = [1000 * seconds(db, name, 15, **place) for name, place in places.items()]
        load(db, copies(study, scratch / "more", 9), study="real")
        load(db, copies(scratch / "simulated", scratch / "more-simulated", 9), study="simulated")
        table["one_tenfold_ms"] = [1000 * seconds(db, name, 15, **place) for name, place in places.items()]
    print(table.round(3).to_string())


if __name__ == "__main__":
    with own_home() as folder:
        main(Path(sys.argv[1]), folder)
