"""teamdb's own Neo4j Community server: one per home, on loopback, running until it is stopped."""

from __future__ import annotations

import json
import logging
import os
import re
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from teamdb import folders
from teamdb.errors import TeamdbError

if TYPE_CHECKING:
    from filelock import FileLock

log = logging.getLogger(__name__)

USERNAME = "neo4j"
START_TIMEOUT_S = 180
STOP_TIMEOUT_S = 120

_CONFIGURATION = """\
# teamdb writes this file at every start.
server.default_listen_address=127.0.0.1
server.default_advertised_address=127.0.0.1
server.bolt.listen_address=127.0.0.1:{bolt_port}
server.bolt.advertised_address=127.0.0.1:{bolt_port}
server.http.listen_address=127.0.0.1:{http_port}
server.http.advertised_address=127.0.0.1:{http_port}
server.http_enabled_modules=BROWSER
server.https.enabled=false
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
client.allow_telemetry=false
server.bolt.telemetry.enabled=false
server.memory.pagecache.size=512m
db.tx_log.preallocate=false
db.tx_log.rotation.size=16m
db.tx_log.rotation.retention_policy=keep_none
server.directories.import=import
dbms.security.allow_csv_import_from_file_urls=false
internal.dbms.cypher_ip_blocklist=0.0.0.0/0,::/0
"""


@dataclass(frozen=True)
class Running:
    """A server process and where it listens."""

    pid: int
    bolt_port: int
    http_port: int
    ready: bool = False

    @property
    def uri(self) -> str:
        return f"bolt://127.0.0.1:{self.bolt_port}"

    @property
    def browser_url(self) -> str:
        return f"http://127.0.0.1:{self.http_port}/browser/?dbms=bolt://{USERNAME}@127.0.0.1:{self.bolt_port}"


class LocalServer:
    """The server whose data lies under `home` (default: `TEAMDB_HOME`)."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home.resolve() if home else folders.home()
        self.folder = self.home / "neo4j"
        self._state = self.folder / "server.json"
        self._password = self.folder / "password"
        self._output = self.folder / "server.log"
        self._home_argument = f"--home-dir={self.folder}"

    @property
    def password(self) -> str:
        return self._password.read_text(encoding="utf-8").strip()

    def running(self) -> Running | None:
        """The live server, if there is one. A process id that another program has taken over does not count."""
        with suppress(OSError, ValueError, TypeError, psutil.Error):
            server = Running(**json.loads(self._state.read_text(encoding="utf-8")))
            if self._home_argument in psutil.Process(server.pid).cmdline():
                return server
        # A server outlives its record if that is deleted, or if teamdb is killed as it starts one.
        with suppress(OSError):
            ports = re.findall(r"\.listen_address=.*:(\d+)", (self.folder / "conf" / "neo4j.conf").read_text("utf-8"))
            for process in psutil.process_iter(["cmdline"]):
                if self._home_argument in (process.info["cmdline"] or ()) and len(ports) == 2:
                    return Running(process.pid, int(ports[0]), int(ports[1]))
        return None

    def status(self) -> dict[str, object]:
        server = self.running()
        return {
            "status": "stopped" if server is None else "running" if server.ready else "starting",
            "uri": server and server.uri,
            "username": USERNAME,
            "password_file": str(self._password) if self._password.exists() else None,
            "pid": server and server.pid,
            "home": str(self.home),
        }

    def start(self) -> Running:
        """Start the server unless it is up, and wait until it answers."""
        if (server := self.running()) and server.ready:
            return server
        with self.exclusive("server"):
            server = self.running() or self._launch()
            return server if server.ready else self._await(server)

    def stop(self) -> bool:
        """Shut the server down cleanly. False if it was not running."""
        if self.running() is None:
            return False
        with self.stopped():
            return True

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Shut the server down, and let nobody start it within the block."""
        with self.exclusive("server"):
            if server := self.running():
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(server.pid).terminate()
                deadline = time.monotonic() + STOP_TIMEOUT_S
                while _alive(server.pid):
                    if time.monotonic() > deadline:
                        raise TeamdbError(f"Neo4j (process {server.pid}) is still shutting down. See {self._output}.")
                    time.sleep(0.05)
            self._state.unlink(missing_ok=True)
            yield

    def is_shut_down(self) -> bool:
        return self._output.exists() and self._output.read_bytes().rstrip().endswith(b"Stopped.")

    def exclusive(self, purpose: str) -> FileLock:
        from filelock import FileLock

        return FileLock(folders.private(self.folder) / f"{purpose}.lock")

    def prepare(self, password: str | None = None) -> str:
        """Set the folder up for a server, unless that has been done, and return its password."""
        for name in ("conf", "import"):
            (folders.private(self.folder) / name).mkdir(exist_ok=True)
        (self.folder / "conf" / "neo4j.conf").touch()
        if not self._password.exists():
            if (self.folder / "data" / "databases").exists():
                raise TeamdbError(
                    f"{self._password} is missing, and the database beside it needs it. Restore that file."
                )
            draft = self._password.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(password or secrets.token_hex(16), encoding="utf-8")
            # "@file" makes the tool read the argument from the file, which keeps it out of the process list.
            self.administer("dbms", "set-initial-password", f"@{draft.name}")
            draft.replace(self._password)
        return self.password

    def administer(self, *arguments: str, stdin: Any = subprocess.DEVNULL, stdout: Any = subprocess.PIPE) -> None:
        """Run a neo4j-admin command on this server's folder."""
        from teamdb.store import jars, java

        done = subprocess.run(
            java.command(jars.fetch(), "org.neo4j.cli.AdminTool", *arguments),
            cwd=self.folder,
            env={**os.environ, "NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self.folder / "conf")},
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
        if done.returncode:
            said = ((done.stdout or b"") + done.stderr).decode(errors="replace")
            raise TeamdbError(f"Neo4j's {' '.join(arguments[:2])} failed in {self.folder}:\n{_last_causes(said)}")

    def take_data(self, other: LocalServer) -> None:
        """Replace this server's data with that of a stopped one that has the same password, wholly or not at all."""
        with self.stopped():
            self._settle_data()
            (other.folder / "data").rename(self.folder / "data.new")
            self._settle_data()

    def _settle_data(self) -> None:
        """Finish a replacement of the data, from whichever step it has reached."""
        data, new, old = (self.folder / name for name in ("data", "data.new", "data.old"))
        if new.exists():
            if data.exists():
                data.rename(old)
            new.rename(data)
        shutil.rmtree(old, ignore_errors=True)

    def _launch(self) -> Running:
        from teamdb.store import jars, java

        self._settle_data()
        library, settings = jars.fetch(), self.folder / "conf" / "neo4j.conf"
        log.info("Starting Neo4j in %s", self.folder)
        self.prepare()
        bolt_port, http_port = _free_ports(2)
        settings.write_text(_CONFIGURATION.format(bolt_port=bolt_port, http_port=http_port), encoding="utf-8")
        arguments = (self._home_argument, f"--config-dir={settings.parent}", "--console-mode")
        with self._output.open("wb") as output:
            process = psutil.Popen(
                java.command(library, "org.neo4j.server.CommunityEntryPoint", *arguments),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        return self._record(Running(process.pid, bolt_port, http_port))

    def _await(self, server: Running) -> Running:
        deadline = time.monotonic() + START_TIMEOUT_S
        while "Started." not in (output := self._output.read_text(encoding="utf-8", errors="replace")):
            if not _alive(server.pid):
                taken = "already in use" in output
                raise TeamdbError(
                    "Another program took the port that Neo4j was about to use. Run the command again."
                    if taken
                    else f"Neo4j did not start. The end of {self._output}:\n{_last_causes(output)}"
                )
            if time.monotonic() > deadline:
                raise TeamdbError(f"Neo4j has not started after {START_TIMEOUT_S} s. See {self._output}.")
            time.sleep(0.1)
        return self._record(Running(server.pid, server.bolt_port, server.http_port, ready=True))

    def _record(self, server: Running) -> Running:
        draft = self._state.with_suffix(".new")
        draft.write_text(json.dumps(asdict(server)), encoding="utf-8")
        draft.replace(self._state)
        return server


def _last_causes(output: str) -> str:
    return "\n".join([line for line in output.splitlines() if line.strip() and not line.startswith("\t")][-4:])


def _alive(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
