import os
import subprocess

import pytest
import servers

import teamdb
from teamdb.store.server.process import LocalServer


@pytest.fixture(scope="session")
def harmed_home(tmp_path_factory):
    """The home of the one server that all these tests share, and may harm."""
    home = tmp_path_factory.mktemp("harmed")
    yield home
    LocalServer(home).stop()


@pytest.fixture(scope="session")
def first_starts(harmed_home):
    """That server has only one first start, so two commands race for it here. These are their last words."""
    environment = os.environ | servers.environment(harmed_home)
    starts = [
        subprocess.Popen(["teamdb", "db", "start"], env=environment, stderr=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    last_lines = [start.communicate()[1].splitlines()[-1] for start in starts]
    return last_lines, LocalServer(harmed_home).running()


@pytest.fixture
def server(harmed_home, first_starts, monkeypatch):
    """That server, running and empty, as teamdb's own."""
    servers.move_to(harmed_home, monkeypatch)
    with teamdb.connect() as db:
        servers.empty(db)
    return LocalServer()
