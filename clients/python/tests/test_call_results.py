"""Results that stay in the worker's memory, which a program must not be able to tell from other arrays."""

import gc
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from conftest import KEY, running_service, wait_until
from nfft_service import Client
from nfft_service.calls import tuning
from nfft_service.calls.memory import OutputMemory
from nfft_service.calls.shared_outputs import MOST_HELD
from nfft_service.calls.threads import Threads

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

# `forward` of one mode gives its value at every node, in too many bytes to come inline.
NODES = np.zeros(20_000)


@pytest.fixture
def plan(client):
    with client.plan(NODES, 1) as plan:
        yield plan


@pytest.fixture
def opened(monkeypatch):
    """The names of the output memories that have been opened."""
    names, open_memory = [], OutputMemory.__init__
    monkeypatch.setattr(OutputMemory, "__init__", lambda self, it: names.append(it["name"]) or open_memory(self, it))
    return names


def filled(plan, value, rows=1):
    return plan.forward(np.full((rows, 1), complex(value)))


def has(array, value):
    return np.allclose(array, value, rtol=1e-5, atol=0)


def mappings():
    return [line for line in Path("/proc/self/maps").read_text().splitlines() if "memfd:nfft" in line]


def lies_in_place(array):
    ranges = [[int(end, 16) for end in line.split()[0].split("-")] for line in mappings()]
    return any(start <= array.ctypes.data < end for start, end in ranges)


def mapped(names):
    return [name for name in names if any(name in line for line in mappings())]


def with_descriptors(names):
    links = [os.path.realpath(path) for path in Path("/proc/self/fd").iterdir()]
    return [name for name in names if any(name in link for link in links)]


@contextmanager
def forked(at_once, afterwards):
    """A child does one thing before the block, and one after it, which must return true."""
    (parent_hears, child_says), (child_hears, parent_says) = os.pipe(), os.pipe()
    if (child := os.fork()) == 0:
        passed = False
        try:
            at_once()
            os.write(child_says, b".")
            os.read(child_hears, 1)
            passed = afterwards()
        finally:
            os._exit(not passed)
    os.close(child_says)
    try:
        os.read(parent_hears, 1)
        yield
    finally:
        os.write(parent_says, b".")
        status = os.waitpid(child, 0)[1]
        for descriptor in (parent_hears, child_hears, parent_says):
            os.close(descriptor)
    assert status == 0


def test_a_result_in_place_is_an_ordinary_array(plan):
    result = filled(plan, 3)
    assert lies_in_place(result) and result.flags.c_contiguous and result.flags.aligned
    result.flags.writeable = False
    result.flags.writeable = True
    result *= 2
    for protocol in (4, 5):
        copy = pickle.loads(pickle.dumps(result, protocol))
        assert has(copy, 6) and type(copy) is np.ndarray and not lies_in_place(copy)
    assert plan.forward([[7j]], out=result).via == "shared" and has(result, 7j)


@pytest.mark.parametrize("view_of", [lambda array: array[0, 5::7], memoryview, np.from_dlpack])
def test_any_view_keeps_a_result(client, plan, opened, view_of):
    view = view_of(filled(plan, 1))
    assert all(has(filled(plan, value), value) for value in range(2, 9))
    client.close()
    gc.collect()
    assert has(np.asarray(view), 1) and mapped(opened) == opened[:1] and not with_descriptors(opened)
    del view
    assert not mapped(opened)


def test_several_outputs_share_a_memory(client, random):
    times = random.uniform(0, 100, 50)
    curve = {"times": times, "values": np.sin(times), "frequencies": {"start": 0.01, "step": 1e-5, "count": 10**5}}
    result = client.run("periodogram", keep=False, power=True, **curve)
    assert lies_in_place(result.peaks) and lies_in_place(result.power)
    power, expected = result.power, result.power.copy()
    assert power.max() == pytest.approx(result.peaks[0, 0, 1], 1e-3)
    del result
    client.run("periodogram", keep=False, power=True, **curve | {"values": np.sin(2 * times)})
    assert np.array_equal(power, expected)


def test_a_loop_settles_on_a_few_memories(client, opened, random):
    with client.plan(random.uniform(-0.5, 0.5, 20_000), 70_000) as plan:
        image = np.ones(70_000, complex)
        for _ in range(10):
            samples = plan.forward(image)
            image = plan.adjoint(samples)
            assert lies_in_place(samples) and lies_in_place(image)
    assert len(opened) == 4


def test_collected_results_are_copied_once_four_are_held(plan, opened, monkeypatch):
    touched, touch = [], Threads.touch
    monkeypatch.setattr(Threads, "touch", lambda self, array: touched.append(array.shape) or touch(self, array))
    monkeypatch.setattr(tuning, "TOUCH_BYTES", 1)
    monkeypatch.setattr(tuning, "MOST_NEEDLESS_COPIES", 3)
    results = [filled(plan, value) for value in range(1, 21)]
    assert [lies_in_place(result) for result in results] == [True] * MOST_HELD + [False] * 16
    assert all(has(result, value) for value, result in enumerate(results, 1))
    assert (len(opened), len(touched)) == (MOST_HELD + 1, 16)


@pytest.mark.parametrize("count", [MOST_HELD - 1, MOST_HELD])
def test_kept_results_do_not_slow_a_loop_for_ever(plan, opened, monkeypatch, count):
    monkeypatch.setattr(tuning, "MOST_NEEDLESS_COPIES", 3)
    kept, in_place = [filled(plan, -1) for _ in range(count)], []
    for value in range(1, 25):
        result = filled(plan, value)
        in_place.append(lies_in_place(result))
    assert not all(in_place) and all(in_place[-6:])
    assert has(kept, -1) and len(opened) == MOST_HELD + 3 and len(with_descriptors(opened)) == 2


def test_results_outlive_a_worker_that_is_short_of_memory_and_then_dies(tmp_path, opened):
    with running_service(tmp_path, NFFT_CALL_MEMORY_BYTES=str(2**22)) as url, Client(url, KEY) as client:
        plan = client.plan(NODES, 1)
        wait_until(lambda: filled(plan, 1, rows=8).via == "shared")
        results = [filled(plan, value, rows=8) for value in range(1, 9)]
        # There is room for one, and a new memory for each would be slower than copies.
        assert lies_in_place(results[0]) and len(opened) == 2
        results.append(filled(plan, 9))
        assert lies_in_place(results[-1])
        plan.close()
        os.kill(pid := client.workers()[0]["pid"], signal.SIGKILL)
        wait_until(lambda: not os.path.exists(f"/proc/{pid}"))
        with forked(lambda: results[-1].fill(-1), lambda: has(results[0], 1)):
            results[0] *= 1
    assert all(has(result, value) for value, result in enumerate(results, 1))


def test_a_result_can_be_read_at_exit(run_python):
    program = """
import atexit
atexit.register(lambda: print(result.via, round(result.real.sum())))
import numpy, nfft_service
result = nfft_service.Client().plan(numpy.zeros(20_000), 1, tolerance=1e-9).forward([1.0])
"""
    assert run_python("-c", program).stdout == "shared 20000\n"


@pytest.mark.parametrize("session_ends_first", [False, True])
def test_parent_and_child_each_keep_their_own_values(client, plan, session_ends_first):
    results = {name: filled(plan, 1) for name in ("child writes", "parent writes", "parent drops")}
    assert all(map(lies_in_place, results.values()))
    if session_ends_first:
        client.close()

    def in_child():
        results["child writes"].fill(2)
        filled(plan, 5)

    with forked(in_child, lambda: all(map(has, results.values(), [2, 1, 1]))):
        results["parent writes"].fill(3)
        del results["parent drops"]
        assert all(has(filled(plan, value), value) for value in range(4, 12))
    assert all(map(has, results.values(), [1, 3]))


def test_forks_amid_another_threads_calls_and_writes(plan):
    latest, stop, counter = [], threading.Event(), filled(plan, 1)
    counter.fill(0)

    def loop():
        count = 0
        while not stop.is_set():
            count += 1
            latest[:] = [(count, filled(plan, count))]
            np.add(counter, 1, out=counter)
        return count

    with ThreadPoolExecutor(1) as pool:
        rounds = pool.submit(loop)
        try:
            wait_until(lambda: latest)
            for _ in range(8):
                with forked(lambda: None, lambda: has(latest[0][1], latest[0][0])):
                    wait_until(lambda later=latest[0][0] + 3: latest[0][0] > later)
        finally:
            stop.set()
    assert np.all(counter == rounds.result())


@pytest.mark.parametrize("seed", range(3))
def test_random_calls_writes_drops_and_forks(client, plan, opened, monkeypatch, seed):
    monkeypatch.setattr(tuning, "MOST_NEEDLESS_COPIES", 2)
    random, kept = np.random.default_rng(seed), {}

    def all_are_whole():
        return all(has(array, value) for value, array in kept.items())

    def spoil_all():
        for value in list(kept):
            kept[-value] = kept.pop(value)
            kept[-value] *= -1

    def take_steps(count, *, may_fork):
        for _ in range(count):
            value = random.uniform(1, 100)
            step = random.choice(
                ["call", "drop", "write", "out", "fork", "close"], p=[0.42, 0.38, 0.06, 0.06, 0.06, 0.02]
            )
            if step == "call" or not kept:
                kept[value] = filled(plan, value, rows=random.choice([1, 1, 3, 8]))
            elif step == "close":
                client.close()
            elif step != "fork":
                kept[value] = kept.pop(random.choice(list(kept)))
                if step == "drop":
                    del kept[value]
                elif step == "write":
                    kept[value].fill(value)
                else:
                    plan.forward(np.full((len(kept[value]), 1), complex(value)), out=kept[value])
            elif may_fork:
                with forked(spoil_all if value < 50 else lambda: None, all_are_whole):
                    take_steps(8, may_fork=False)
            assert all_are_whole()

    take_steps(120, may_fork=True)
    client.close()
    assert opened and not with_descriptors(opened)
    kept.clear()
    assert not mapped(opened)
