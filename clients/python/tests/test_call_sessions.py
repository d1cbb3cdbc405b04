"""What a client's sessions hold, in threads and forked children, and when they let go of it."""

import gc
import os
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import KEY, assert_close, wait_until
from nfft_service import Client
from nfft_service.calls import tuning
from nfft_service.calls.threads import Threads

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

NODES = np.zeros(100_000)
straight_ways = pytest.mark.parametrize("calls", ["auto", "streams"])


@pytest.fixture(autouse=True)
def several_threads(monkeypatch):
    for name in ("MOST_THREADS", "MOST_STREAMS"):
        monkeypatch.setattr(tuning, name, 3)
    for name in ("BYTES_PER_THREAD", "LEAST_BYTES_FOR_THREADS"):
        monkeypatch.setattr(tuning, name, 2**19)


def check(plan, scale=1):
    result = plan.adjoint(plan.forward([scale + 0j]))
    assert_close(result, np.array([scale * len(NODES)]), 1e-4)
    return result.via


def holdings(port):
    """This process's mappings of workers' memory, its descriptors of it or to their ports, and its calls' threads."""
    mappings = [line for line in Path("/proc/self/maps").read_text().splitlines() if "memfd:nfft" in line]
    rows = [line.split() for line in Path("/proc/self/net/tcp").read_text().splitlines()]
    sockets = {f"socket:[{row[9]}]" for row in rows if row[2].endswith(f":{port:04X}")}
    links = [os.path.realpath(path) for path in Path("/proc/self/fd").iterdir()]
    descriptors = [link for link in links if "memfd:nfft" in link or os.path.basename(link) in sockets]
    return {*mappings, *descriptors, *(thread for thread in threading.enumerate() if thread.name.startswith("nfft"))}


@pytest.fixture
def held(client):
    """What has been taken since the test began."""
    port = client._transport.call("POST", "/v1/calls/tickets")["port"]
    before = holdings(port)
    return lambda: holdings(port) - before


@straight_ways
def test_closing_lets_go_of_everything(url, held, calls):
    with Client(url, KEY, calls=calls) as client, client.plan(NODES, 1) as plan:
        via = plan.forward([1]).via
        check(plan)
        assert held()
    assert not held() and via != "job"
    assert check(plan) != "job"
    client.close()


@straight_ways
def test_an_unused_session_is_let_go(url, held, monkeypatch, calls):
    monkeypatch.setattr(tuning, "IDLE_SECONDS", 0.2)
    with Client(url, KEY, calls=calls) as client, client.plan(NODES, 1) as plan:
        for _ in range(2):
            assert check(plan) in ("shared", "streams")
            wait_until(lambda: not held())


def test_a_client_that_is_dropped_lets_go_at_once(url, held, monkeypatch):
    monkeypatch.setattr(tuning, "IDLE_SECONDS", 3600)
    check(Client(url, KEY).plan(NODES, 1))
    wait_until(lambda: gc.collect() >= 0 and not held())


@straight_ways
def test_a_session_keeps_no_array_alive(url, calls):
    with Client(url, KEY, calls=calls) as client, client.plan(NODES, 1) as plan:
        samples = np.ones(len(NODES), complex)
        plan.adjoint(samples)
        plan.forward([1.0], out=samples)
        reference = weakref.ref(samples)
        del samples
        wait_until(lambda: reference() is None)


@pytest.mark.parametrize("calls", ["auto", "streams", "relay"])
def test_threads_share_a_plan(url, calls):
    with Client(url, KEY, calls=calls) as client, client.plan(NODES, 1) as plan, ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda scale: check(plan, scale), range(1, 17))) - {"job"}


@straight_ways
def test_a_forked_child_has_sessions_of_its_own(url, held, calls):
    with Client(url, KEY, calls=calls) as client, client.plan(NODES, 1) as plan:
        check(plan)
        parents = held()
        if (child := os.fork()) == 0:
            failed = True
            try:
                assert not held()
                assert {check(plan, -scale) for scale in range(1, 4)} - {"job"}
                client.close()
                failed = False
            finally:
                os._exit(failed)
        for scale in range(1, 4):
            check(plan, scale)
        assert os.waitpid(child, 0)[1] == 0
        check(plan)
        assert parents <= held()


def test_a_pickle_keeps_the_way_and_not_the_session(url, held):
    with Client(url, KEY, calls="streams") as client, client.plan(NODES, 1) as plan:
        check(plan)
        copy = pickle.loads(pickle.dumps(plan))
        client.close()
        assert not held() and check(copy) == "streams"


def test_tickets_are_kept_for_the_latest_nodes(proxy, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_TICKETS", 2)
    with Client(proxy.url, KEY) as client:
        plans = [client.plan([0.0], 1) for _ in range(3)]
        for index in (0, 1, 0, 2, 1, 2, 0):
            plans[index].forward([1])
    assert proxy.paths.count("/v1/calls/tickets") == 4


@straight_ways
def test_calls_work_where_no_thread_can_start(url, monkeypatch, calls):
    def refuse(_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    with Client(url, KEY, calls=calls) as client, client.plan(NODES, 1) as plan:
        monkeypatch.setattr(threading.Thread, "start", refuse)
        assert {check(plan), check(plan)} <= {"shared", "streams"}
        monkeypatch.undo()
        check(plan)


@pytest.mark.parametrize("count", [2, 5, 16])
def test_threads_wake_one_another_until_all_are_at_work(count):
    threads, barrier = Threads(), threading.Barrier(count, timeout=20)
    for _ in range(3):
        places = []
        threads.run(lambda _, places=places: places.append(barrier.wait()), count, count)
        assert sorted(places) == list(range(count))
    threads.close()
