"""The folder of teamdb's own server: its settings, its password and its data."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamdb.errors import TeamdbError
from teamdb.system import folders

if TYPE_CHECKING:
    from filelock import FileLock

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
# The databases are closed before this wait, which by default adds ten seconds to every stop.
internal.dbms.bolt.netty_server_shutdown_quiet_period=0
server.memory.pagecache.size=512m
db.tx_log.preallocate=false
db.tx_log.rotation.size=16m
db.tx_log.rotation.retention_policy=keep_none
internal.dbms.tx_log.fail_on_corrupted_log_files={strict}
server.directories.import=import
dbms.security.allow_csv_import_from_file_urls=false
internal.dbms.cypher_ip_blocklist=0.0.0.0/0,::/0
"""


class Installation:
    """The one under `home` (default: `TEAMDB_HOME`)."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home.resolve() if home else folders.home()
        self.folder = self.home / "neo4j"
        self._password = self.folder / "password"
        self._settings = self.folder / "conf" / "neo4j.conf"
        self.purge_note = self.folder / "purge-owed"

    @property
    def password(self) -> str:
        return self._password.read_text(encoding="utf-8").strip()

    @property
    def has_database(self) -> bool:
        return (self.folder / "data" / "databases").exists()

    def exclusive(self, purpose: str) -> FileLock:
        from filelock import FileLock

        return FileLock(folders.private(self.folder) / f"{purpose}.lock")

    def prepare(self, password: str | None = None) -> str:
        """Set the folder up for a server, unless that has been done, and return its password."""
        for name in ("conf", "import"):
            (folders.private(self.folder) / name).mkdir(exist_ok=True)
        self._settings.touch()
        if not self._password.exists():
            if self.has_database:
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

    def administer(self, *arguments: str, stdin: Any = subprocess.DEVNULL) -> str:
        """Run a neo4j-admin command on this server's folder, and return what it printed."""
        from teamdb.store.server import jars, java

        done = subprocess.run(
            java.command(jars.fetch(), "org.neo4j.cli.AdminTool", *arguments, brief=True),
            cwd=self.folder,
            env={**os.environ, "NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self._settings.parent)},
            stdin=stdin,
            capture_output=True,
        )
        printed = (done.stdout + done.stderr).decode(errors="replace")
        if done.returncode:
            raise TeamdbError(f"Neo4j's {' '.join(arguments[:2])} failed in {self.folder}:\n{last_causes(printed)}")
        return printed

    def _configure(self, bolt_port: int, http_port: int, *, repair: bool) -> None:
        text = _CONFIGURATION.format(bolt_port=bolt_port, http_port=http_port, strict=str(not repair).lower())
        self._settings.write_text(text, encoding="utf-8")

    def _configured_ports(self) -> list[int]:
        return list(map(int, re.findall(r"\.listen_address=.*:(\d+)", self._settings.read_text("utf-8"))))

    def _settle_data(self) -> None:
        """Finish a replacement of the data, from whichever step it has reached."""
        data = self.folder / "data"
        new = self.folder / "data.new"
        old = self.folder / "data.old"
        if new.exists():
            if data.exists():
                data.rename(old)
            new.rename(data)
        shutil.rmtree(old, ignore_errors=True)


def last_causes(output: str) -> str:
    """The end of Java's output, without the frames of its stack traces."""
    messages = [line for line in output.splitlines() if line.strip() and not line.startswith("\t")]
    return "\n".join(messages[-4:])
