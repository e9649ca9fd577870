import pytest

from teamdb.store.server.process import LocalServer


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server of the module's own, which its tests may harm."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEAMDB_HOME", str(tmp_path_factory.mktemp("harmed")))
        own = LocalServer()
        yield own
        own.stop()
