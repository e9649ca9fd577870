import contextlib
import importlib.util
import socket
import threading

import psutil
import pytest
import torch
from studies import extra, random_graphs, require

import teamdb
from teamdb.etl.audio import smile
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.models import learner_for
from teamdb.learn.validation.cross_validation import cross_validate
from teamdb.learn.validation.task import Task
from teamdb.system import extras
from teamdb.targets import Target

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address():
    """A real Ray cluster of two nodes with one core each, on this machine."""
    require(importlib.util.find_spec("ray"), "ray is not installed; run the tests with --all-extras")
    with pytest.MonkeyPatch.context() as patch:
        # This keeps Ray on loopback, on every system.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        cluster = extras.require("ray.cluster_utils", "ray").Cluster()
        node = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
        cluster.add_node(**node, include_dashboard=False)
        cluster.add_node(**node)
        yield cluster.address
        cluster.shutdown()


def test_a_cluster_trains_the_same_models_even_if_a_worker_is_killed(address):
    task = Task(Target("quality", scale=(1, 3)), random_graphs(0, 48), [f"team{row % 6}" for row in range(48)])
    killed, finished = [], threading.Event()

    def scores():
        return cross_validate([task], learner_for(Recipe(hidden=8, epochs=40)), [0, 1], torch.device("cpu"))[0].scores

    def kill_a_busy_worker():
        while not killed and not finished.wait(0.05):
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if not killed and process.cmdline()[:1] and process.cmdline()[0].startswith("ray::_train"):
                        process.kill()
                        killed.append(process.pid)

    killer = threading.Thread(target=kill_a_busy_worker)
    with teamdb.cluster(address):
        killer.start()
        try:
            remote = scores()
        finally:
            finished.set()
    assert len(killed) == 1
    torch.testing.assert_close(remote, scores(), atol=0, rtol=0)


def test_a_cluster_measures_the_same_voices(address, shared):
    extra("opensmile")
    asked = (
        next((shared / "audio").glob("sample.[wf]*")),
        smile.EGEMAPS,
        [((at, at + 3000),) for at in (7000, 12_000, 20_000)],
    )
    with teamdb.cluster(address):
        remote = smile.measure(*asked)
    assert [own.tolist() for own in remote] == [own.tolist() for own in smile.measure(*asked)]


@pytest.mark.parametrize("form", ["127.0.0.1:{}", "ray://127.0.0.1:{}", "127.0.0.1", "127.0.0.1:port"])
def test_an_address_with_no_cluster_is_refused(form):
    extra("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = form.format(closed.getsockname()[1])
        with pytest.raises(teamdb.TeamdbError, match="No Ray cluster answers"), teamdb.cluster(address):
            pass
