"""What plans and `map` leave on the server, and plans in copies and other processes."""

import copy
import dataclasses
import gc
import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import KEY, assert_close, is_stored, matrix, wait_until
from nfft_service import Client, ServiceError, StoredArray, finufft
from nfft_service.mrinufft import MRINfftService

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:Samples will be rescaled")

NODES = np.array([[-0.4, 0.1], [0.2, 0.3], [0.45, -0.25]])
IMAGE = np.arange(16.0).reshape(4, 4) + 0j
SAMPLES = matrix(NODES, (4, 4)) @ IMAGE.ravel()


def finufft_plan(_client):
    plan = finufft.Plan(2, (4, 4))
    plan.setpts(*(2 * np.pi * NODES.T))
    return plan


HOLDERS = {
    "plan": (lambda client: client.plan(NODES, (4, 4)), lambda plan: plan.forward(IMAGE)),
    "scipy": (lambda client: client.plan(NODES, (4, 4)).linear_operator(), lambda operator: operator @ IMAGE.ravel()),
    "finufft": (finufft_plan, lambda plan: plan.execute(IMAGE)),
    "mri": (lambda client: MRINfftService(NODES, (4, 4), True, client=client), lambda operator: 8 * operator.op(IMAGE)),
}
each_holder = pytest.mark.parametrize(("make", "forward"), HOLDERS.values(), ids=HOLDERS)


@pytest.fixture
def uploads(monkeypatch):
    """Copies of what `Client.store` returns, which keep nothing alive."""
    found, store = [], Client.store

    def recording(client, array):
        stored = store(client, array)
        found.append(dataclasses.replace(stored))
        return stored

    monkeypatch.setattr(Client, "store", recording)
    return found


def wait_until_gone(client, arrays):
    assert arrays
    wait_until(lambda: not any(is_stored(client, array) for array in arrays))


@each_holder
def test_what_is_dropped_frees_its_nodes(client, uploads, make, forward):
    holder = make(client)
    assert_close(forward(holder), SAMPLES)
    assert is_stored(client, uploads[-1])
    del holder
    wait_until_gone(client, uploads)


def test_the_collector_may_run_in_any_thread_and_inside_a_request(url, uploads):
    def work(_):
        for _ in range(5):
            plan = client.plan(NODES, (4, 4))
            plan.cycle = plan
            assert_close(plan.forward(IMAGE), SAMPLES)

    with Client(url, KEY, progress=lambda _: gc.collect(1)) as client, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    gc.collect()
    wait_until_gone(client, uploads)


def test_the_stored_nodes_outlive_their_plan_while_they_are_held(client, uploads):
    nodes = client.plan(NODES, (4, 4)).nodes
    assert client.plan(NODES, (4, 4)).nodes != nodes
    wait_until_gone(client, uploads[1:])
    assert_close(client.forward(nodes, IMAGE), SAMPLES)


def test_map_and_plans_leave_no_job_even_when_one_fails(client):
    before = {job.id for job in client.jobs()}
    items = [{"coefficients": IMAGE}, {"coefficients": IMAGE * np.nan}]
    result, _ = client.map("forward", items, nodes=NODES, return_errors=True)
    with pytest.raises(ServiceError):
        client.map("forward", items[::-1], nodes=NODES)
    with pytest.raises(ServiceError), client.plan(NODES, (4, 4)) as plan:
        plan.forward(IMAGE * np.nan)
    assert {job.id for job in client.jobs()} == before
    assert not is_stored(client, result.job.outputs["samples"])
    (kept,) = client.map("forward", items[:1], nodes=NODES, keep=True)
    assert_close(client.download(kept.job.outputs["samples"]), SAMPLES)


EXITS = """
import multiprocessing, os, sys
from nfft_service import Client
plans = []
def hold():
    plans.append(Client().plan([0.1], 4))
    print(plans[-1].nodes.id, flush=True)
hold()
child = multiprocessing.get_context("fork").Process(target=hold)
child.start()
child.join()
if os.fork() == 0:
    plans.pop().close()
    sys.exit()
os.wait()
Client().download(plans[0].nodes)
"""


def test_each_process_frees_its_own_nodes_at_exit(client, run_python):
    process = run_python("-W", "ignore::DeprecationWarning", "-c", EXITS)
    assert (process.returncode, process.stderr) == (0, "")
    arrays = [StoredArray(array_id, (1,), np.dtype("f8")) for array_id in process.stdout.split()]
    assert [is_stored(client, array) for array in arrays] == [False, False]


SERVICE_GOES = """
import json, threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from nfft_service import Client
class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response_only(201)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"id": self.headers["content-length"], "shape": [1], "dtype": "f8"}).encode())
server = HTTPServer(("127.0.0.1", 0), Handler)
client = Client(f"http://127.0.0.1:{server.server_port}", retry_seconds=1e9)
plans = [client.plan([0.1] * count, 4) for count in range(1, 101)]
threading.Thread(target=lambda: [server.handle_request() for _ in range(100)]).start()
print(len({plan.nodes.id for plan in plans}))
del plans[50:]
"""


def test_a_service_that_hangs_neither_holds_up_the_exit_nor_makes_it_noisy(run_python):
    process = run_python("-c", SERVICE_GOES)
    assert (process.returncode, process.stdout, process.stderr) == (0, "100\n", "")


@each_holder
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda holder: pickle.loads(pickle.dumps(holder))])
def test_a_copy_and_its_original_outlive_each_other(client, uploads, make, forward, duplicate):
    original = make(client)
    forward(original)
    count = len(uploads)
    assert_close(forward(duplicate(original)), SAMPLES)
    assert_close(forward(original), SAMPLES)
    assert len(uploads) == count
    survivor = duplicate(original)
    del original
    wait_until_gone(client, uploads)
    assert_close(forward(survivor), SAMPLES)
    del survivor
    wait_until_gone(client, uploads)


def test_closing_a_copy_leaves_the_originals_nodes(client):
    with client.plan(NODES, (4, 4)) as plan:
        nodes = plan.nodes
        copy.deepcopy(plan).close()
        assert is_stored(client, nodes)


def test_a_saved_pickle_takes_its_key_from_the_environment(client, run_python, tmp_path):
    saved = pickle.dumps([client.plan([0.0], 1), client.forward([0.0], [1]).job])
    assert KEY.encode() not in saved
    (tmp_path / "saved").write_bytes(saved)
    script = "import pickle; print(pickle.load(open('saved', 'rb'))[0].forward([3]).real.round())"
    assert run_python("-c", script, cwd=tmp_path).stdout == "[3.]\n"
    assert "a pickle holds no key" in run_python("-c", script, cwd=tmp_path, NFFT_API_KEY="").stderr


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pools_workers_share_one_upload(client, uploads, monkeypatch, method):
    monkeypatch.delenv("NFFT_API_KEY", raising=False)
    with client.plan(NODES, (4, 4)) as plan, multiprocessing.get_context(method).Pool(2) as pool:
        results = pool.map_async(plan.forward, [scale * IMAGE for scale in range(4)]).get(60)
        assert pool.apply(getattr, (plan, "nodes")) == plan.nodes and pool.apply(os.getpid) != os.getpid()
    assert_close(np.array(results), np.outer(range(4), SAMPLES))
    assert len(uploads) == 1 and not is_stored(client, uploads[0])
