import json
import os
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path

import pytest
import servers
from hypothesis import settings
from playwright.sync_api import sync_playwright
from studies import require

import teamdb
from teamdb.cli.main import run
from teamdb.etl import load, simulate
from teamdb.learn import train
from teamdb.store.server.process import LocalServer

settings.register_profile("teamdb", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("teamdb")

# A test is quick unless it uses one of these fixtures, or is marked as slow.
_SLOW_FIXTURES = {"db", "cli", "browser", "shared", "harmed_home", "released"}
# These start first, so that no worker is left to finish one alone.
_LONGEST_GROUPS = {"harmed", "released", "test_cluster", "test_whole_jobs"}


def pytest_configure(config):
    # Each core has its own worker process, so further threads and processes would only wait.
    os.environ["OMP_NUM_THREADS"] = os.environ["LOKY_MAX_CPU_COUNT"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not (_SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("slow")):
            item.add_marker(pytest.mark.quick)
        # A file's tests share fixtures, so one worker runs them all.
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=lambda item: item.get_closest_marker("xdist_group").args[0] not in _LONGEST_GROUPS)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Tests get a home of their own, and never see the user's server."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        servers.move_to(folder, patch)
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        yield folder
        LocalServer().stop()


@pytest.fixture(scope="session")
def db(home):
    with teamdb.connect() as connection:
        yield connection


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir() and os.environ.get("TEAMDB_WITHOUT_DATA"):
        pytest.skip("the public data is not in ../shared/data")
    require(folder.is_dir(), "the public data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def ami(db, shared):
    load(db, shared / "ami")
    return "ami"


@pytest.fixture(scope="session")
def trained(db, tmp_path_factory):
    """The folder of a small simulated study, loaded as `small`, with a model that has skill for communication."""
    folder = simulate(tmp_path_factory.mktemp("small"), teams=9, seed=1, name="small")
    load(db, folder)
    assert train(db, "communication", study="small", seeds=2, batch_size=8, epochs=20, folds=5)["skill"].all()
    return folder


@pytest.fixture
def folder(tmp_path, request):
    """An empty study folder whose name, and so the study's, is the test's own."""
    path = tmp_path / f"study-{zlib.crc32(request.node.nodeid.encode()):x}"
    path.mkdir()
    return path


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            run([str(argument) for argument in arguments])
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROME") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    require(program, "no Chromium was found on PATH or in CHROME")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if it logs an error or asks for anything but itself."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def open_page(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []
