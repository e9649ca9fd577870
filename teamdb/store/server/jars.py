"""Neo4j's jars, fetched from Maven and checked against the sums in `jars.txt`."""

import hashlib
import logging
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from teamdb.errors import TeamdbError
from teamdb.system import folders
from teamdb.system.progress import Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Jar:
    coordinate: str
    sha256: str

    @property
    def filename(self) -> str:
        return self.coordinate.replace(":", "-") + ".jar"

    def matches(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


def listed() -> list[Jar]:
    lines = Path(__file__).with_name("jars.txt").read_text(encoding="utf-8").splitlines()
    return [Jar(*line.split()) for line in lines if not line.startswith("#")]


def neo4j_version() -> str:
    return next(jar.coordinate.split(":")[2] for jar in listed() if jar.coordinate.startswith("org.neo4j:neo4j:"))


def fetch(jars: list[Jar] | None = None) -> Path:
    """A folder that holds exactly these jars (default: Neo4j's), after downloading any that is absent or damaged."""
    jars = jars or listed()
    folder = folders.cache() / "jars" / hashlib.sha256(repr(jars).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        wanted = [jar for jar in jars if not jar.matches(folder / jar.filename)]
        if wanted:
            log.info("Downloading Neo4j Community %s (%d jars). This happens once.", neo4j_version(), len(wanted))
            progress = Progress("Downloading Neo4j", len(wanted))
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, ThreadPoolExecutor(8) as pool:
                for _ in pool.map(lambda jar: _download(jar, Path(scratch), folder), wanted):
                    progress.advance()
    return folder


def _download(jar: Jar, scratch: Path, folder: Path) -> None:
    from jgo.maven import MavenContext

    mirror = os.environ.get("TEAMDB_MAVEN_URL")
    maven = MavenContext(
        repo_cache=scratch, remote_repos={"mirror": mirror.rstrip("/")} if mirror else None, timeout=120
    )
    group, artifact, version, *classifier = jar.coordinate.split(":")
    try:
        path = maven.project(group, artifact).at_version(version).artifact(*classifier).resolve()
    except (OSError, RuntimeError) as error:
        # The library's message can hold the mirror's address, and with it a password.
        reason = "the repository does not have it" if isinstance(error, RuntimeError) else type(error).__name__
        raise TeamdbError(
            f"Could not download {jar.coordinate} ({reason}).\n"
            "Check the network and run the command again, name a Maven mirror in TEAMDB_MAVEN_URL, "
            "or point NEO4J_URI at a server of your own."
        ) from None
    if not jar.matches(path):
        raise TeamdbError(
            f"The download of {jar.coordinate} does not have the expected SHA-256 sum, so it was discarded.\n"
            "Run the command again. If this repeats, the repository or a proxy is altering the file."
        )
    shutil.move(path, folder / jar.filename)
