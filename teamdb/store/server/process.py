"""teamdb's own Neo4j Community server: one per home, on loopback, running until it is stopped."""

from __future__ import annotations

import json
import logging
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from teamdb.errors import TeamdbError
from teamdb.store.server.installation import Installation, last_causes
from teamdb.system.files import replacing

log = logging.getLogger(__name__)

USERNAME = "neo4j"
START_TIMEOUT_S = 180
STOP_TIMEOUT_S = 120
_PATIENCE_S = 5
_LEAST_FREE_BYTES = 1_000_000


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


class LocalServer(Installation):
    """The process that serves an installation."""

    def __init__(self, home: Path | None = None) -> None:
        super().__init__(home)
        self._state = self.folder / "server.json"
        # This is there from the order to stop until the process has ended.
        self._stopping = self.folder / "stopping"
        self._output = self.folder / "server.log"
        self._home_argument = f"--home-dir={self.folder}"

    def running(self) -> Running | None:
        """The live server, if there is one. A process id that another program has taken over does not count."""
        with suppress(OSError, ValueError, TypeError, psutil.Error):
            server = Running(**json.loads(self._state.read_text(encoding="utf-8")))
            if self._home_argument in psutil.Process(server.pid).cmdline():
                return server
        # A server outlives its record if that is deleted, or if teamdb is killed as it starts one.
        with suppress(OSError):
            ports = self._configured_ports()
            for process in psutil.process_iter(["cmdline"]):
                if self._home_argument in (process.info["cmdline"] or ()) and len(ports) == 2:
                    return Running(process.pid, ports[0], ports[1])
        return None

    def status(self) -> dict[str, object]:
        server = self.running()
        return {
            "status": self._phase(server),
            "uri": server and server.uri,
            "username": USERNAME,
            "password_file": str(self._password) if self._password.exists() else None,
            "pid": server and server.pid,
            "home": str(self.home),
        }

    def _phase(self, server: Running | None) -> str:
        if server is None:
            return "stopped"
        if server.ready:
            return "running"
        return "stopping" if self._stopping.exists() else "starting"

    def start(self) -> Running:
        """Start the server unless it is up, and wait until it answers."""
        server = self.running()
        if server and server.ready:
            return server
        with self.exclusive("server"):
            if self._stopping.exists():
                self._shut_down()
            server = self.running() or self._launch()
            return server if server.ready else self._await(server)

    def repair(self) -> Running:
        """Start again, and set aside the end of the transaction log if it cannot be read."""
        with self.stopped():
            return self.launch(repair=True)

    def launch(self, *, repair: bool = False) -> Running:
        """Start the server at the end of a `stopped` block, before anyone who waits for it goes on."""
        return self._await(self._launch(repair=repair))

    def wait_while_purged(self) -> None:
        """Return once a purge that has stopped the server has started it again."""
        if self.purge_note.exists():
            with self.exclusive("server"):
                pass

    def drop_trials(self) -> None:
        """Delete the servers that restores which were cut off have left behind."""
        for home in self.folder.glob("restoring-*"):
            LocalServer(home).stop()
            shutil.rmtree(home)

    def kill(self) -> None:
        """End a server whose write failed. Stopped gently, it would write those bytes again and spoil its log."""
        if server := self.running():
            with suppress(psutil.NoSuchProcess):
                psutil.Process(server.pid).kill()
            self.stop()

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
            self._shut_down()
            yield

    def _shut_down(self) -> None:
        server = self.running()
        began = time.monotonic()
        self._state.unlink(missing_ok=True)
        if server:
            self._stopping.touch()
            with suppress(psutil.NoSuchProcess):
                psutil.Process(server.pid).terminate()
            while _alive(server.pid):
                if time.monotonic() > began + _PATIENCE_S:
                    # Neo4j keeps trying to write until there is room.
                    self._need_room("finish stopping")
                if time.monotonic() > began + STOP_TIMEOUT_S:
                    raise TeamdbError(f"Neo4j (process {server.pid}) is still shutting down. See {self._output}.")
                time.sleep(0.05)
        self._stopping.unlink(missing_ok=True)

    def _need_room(self, to: str) -> None:
        if shutil.disk_usage(self.folder).free < _LEAST_FREE_BYTES:
            raise TeamdbError(
                f"Neo4j cannot {to}, because the disk of {self.folder} is full. What it has stored is safe. "
                "Free some space, and run the command again."
            )

    def is_shut_down(self) -> bool:
        return self._output.exists() and self._output.read_bytes().rstrip().endswith(b"Stopped.")

    def take_data(self, other: LocalServer) -> None:
        """Replace this server's data with that of a stopped one that has the same password, wholly or not at all."""
        with self.stopped():
            self._settle_data()
            (other.folder / "data").rename(self.folder / "data.new")
            self._settle_data()

    def _launch(self, *, repair: bool = False) -> Running:
        from teamdb.store.server import jars, java

        self._settle_data()
        self._need_room("start")
        library = jars.fetch()
        log.info("Starting Neo4j in %s", self.folder)
        self.prepare()
        bolt_port, http_port = _free_ports(self._configured_ports() or [0, 0])
        self._configure(bolt_port, http_port, repair=repair)
        arguments = (self._home_argument, f"--config-dir={self._settings.parent}", "--console-mode")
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
        while "Started." not in self._printed():
            self._need_room("start")
            if not _alive(server.pid):
                raise TeamdbError(self._why_it_ended())
            if time.monotonic() > deadline:
                raise TeamdbError(f"Neo4j has not started after {START_TIMEOUT_S} s. See {self._output}.")
            time.sleep(0.1)
        return self._record(Running(server.pid, server.bolt_port, server.http_port, ready=True))

    def _printed(self) -> str:
        return self._output.read_text(encoding="utf-8", errors="replace")

    def _why_it_ended(self) -> str:
        printed = self._printed()
        if "already in use" in printed:
            return "Another program took the port that Neo4j was about to use. Run the command again."
        return f"Neo4j did not start. The end of {self._output}:\n{last_causes(printed)}"

    def _record(self, server: Running) -> Running:
        with replacing(self._state) as draft:
            draft.write_text(json.dumps(asdict(server)), encoding="utf-8")
        return server


def _alive(pid: int) -> bool:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def _free_ports(wanted: list[int]) -> list[int]:
    """The wanted ports where they are free, so that open connections outlive a restart, and otherwise any."""
    with ExitStack() as held:
        return [held.enter_context(_listener(port)).getsockname()[1] for port in wanted]


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))
