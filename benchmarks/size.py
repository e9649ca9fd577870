"""What a million member states cost, with their edges, utterances and turns.

uv run python benchmarks/size.py ../shared/data/ami
"""

import math
import sys
from pathlib import Path

import psutil
from harness import copies, own_home, timed

import teamdb
from teamdb.etl import check, load
from teamdb.store.server.process import LocalServer


def main(study: Path) -> None:
    with own_home() as scratch, teamdb.connect() as db:
        count = math.ceil(1e6 / check(study).recordings["states"].sum())
        folder = copies(study, scratch / "large", count)
        server = LocalServer()
        loaded = timed(lambda: load(db, folder))
        print(teamdb.studies(db).to_string(index=False))
        server_mb = psutil.Process(server.running().pid).memory_info().rss / 1e6
        server.stop()
        disk_mb = sum(file.stat().st_size for file in (server.folder / "data").rglob("*") if file.is_file()) / 1e6
    print(f"{loaded.seconds:.0f} s, teamdb {loaded.peak_mb:.0f} MB, Neo4j {server_mb:.0f} MB, disk {disk_mb:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
