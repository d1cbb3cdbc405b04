import multiprocessing
import pickle
import tracemalloc

import numpy as np
import pytest
from conftest import KEY, assert_close, matrix, noise, slow_job
from nfft_service import Client, ServiceError

MODES = (12, 9)


@pytest.fixture
def nodes(random):
    return random.uniform(-0.5, 0.5, (200, 2))


def test_transforms_match_the_sum(client, random, nodes):
    coefficients, samples, weights = noise(random, *MODES), noise(random, 3, 200), random.random(200)
    assert_close(client.forward(nodes, coefficients), matrix(nodes, MODES) @ coefficients.ravel())
    image = client.adjoint(nodes, samples, MODES, weights=weights, tolerance=np.float64(1e-10), mode_order="fft")
    expected = (samples * weights @ matrix(nodes, MODES).conj()).reshape(3, *MODES)
    assert_close(image, np.fft.ifftshift(expected, (1, 2)), 1e-10)


def test_a_result_is_an_array_with_its_job(client, nodes):
    result = client.adjoint(nodes, np.ones(200, "f4"), MODES, verify=5, window={"kind": "gaussian", "cut_off": 5})
    assert result.dtype == np.complex64 and result.flags.writeable
    assert result.timings["total"] > 0 and result.report["measuredError"] < 1e-3
    assert result.job.id == next(client.jobs("completed")).id == client.job(result.job.id).id
    assert type(result + 1) is np.ndarray and type(result.sum()) is np.complex64
    assert KEY.encode() not in pickle.dumps(result)
    assert np.array_equal(pickle.loads(pickle.dumps(result)), result)


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a.T,
        lambda a: a[::-1, ::3, 1:],
        lambda a: a.transpose(1, 0, 2).imag,
        lambda a: np.broadcast_to(a[0, 0], (5, 50)),
        lambda a: a.astype(">c8"),
        lambda a: a.real.astype("f2"),
        lambda a: a.real > 0,
        lambda a: a[:, :0],
        lambda a: a[1, 2, 3],
    ],
)
def test_any_layout_travels_unchanged(client, random, view):
    array = view(noise(random, 30, 40, 50))
    np.testing.assert_array_equal(client.download(client.store(array)), array, strict=True)


def test_no_array_is_copied_whole(client):
    array = np.ones((2**11, 2**12))[:, ::2]
    tracemalloc.start()
    try:
        stored = client.store(array)
        assert tracemalloc.get_traced_memory()[1] < array.nbytes / 4
        assert client.download(stored).sum() == array.size
        assert tracemalloc.get_traced_memory()[1] < array.nbytes * 1.25
    finally:
        tracemalloc.stop()


def test_an_output_feeds_the_next_job(client, random, nodes):
    coefficients, stored = noise(random, *MODES), client.store(nodes)
    job = client.submit("forward", nodes=stored, coefficients=coefficients).wait()
    forward = matrix(nodes, MODES)
    expected = forward.conj().T @ forward @ coefficients.ravel()
    assert_close(client.adjoint(stored, job.outputs["samples"], MODES).ravel(), expected, 2e-6)


def test_errors_carry_the_servers_message(client, url, nodes):
    with pytest.raises(ServiceError, match=r"inputs.samples: expected a shape that ends in \(200,\)") as caught:
        client.adjoint(nodes, [1, 2], MODES)
    assert (caught.value.code, caught.value.status, caught.value.field) == ("shape_mismatch", 422, "inputs.samples")
    assert pickle.loads(pickle.dumps(caught.value)).code == "shape_mismatch"
    with pytest.raises(ServiceError, match="units") as caught:
        client.submit("adjoint", nodes=nodes * 9, samples=np.ones(200), modes=MODES).result()
    assert client.job(caught.value.job_id).status == "failed"
    with pytest.raises(ServiceError, match="tolerence: unknown field"):
        client.adjoint(nodes, np.ones(200), MODES, tolerence=1e-3)
    with pytest.raises(ServiceError, match="not known"):
        Client(url, "wrong").workers()


def test_what_is_not_numbers_stays_here(client):
    with pytest.raises(TypeError, match="samples: expected an array of numbers"):
        client.adjoint([0.1], [None], 4)
    with pytest.raises(ValueError, match="samples: a mask"):
        client.adjoint([0.1, 0.2], np.ma.masked_equal([1, 2], 2), 4)


def test_the_environment_names_the_service(url, monkeypatch):
    monkeypatch.setenv("NFFT_URL", url)
    monkeypatch.setenv("NFFT_API_KEY", KEY)
    assert Client().workers()[0]["backend"] == "cpu"


def test_wait_times_out_and_cancel_stops(client, random):
    job = client.submit("adjoint", **slow_job(random))
    with pytest.raises(TimeoutError):
        job.wait(timeout=0.05)
    assert job.cancel()
    with pytest.raises(ServiceError, match="canceled"):
        job.result()
    assert not client.adjoint([0.1], [1], 4).job.cancel()


def test_ctrl_c_cancels_a_running_job(url, random):
    stages = []

    def interrupt(progress):
        stages.append(progress.stage)
        if progress.stage == "running":
            raise KeyboardInterrupt

    with Client(url, KEY, progress=interrupt) as client:
        with pytest.raises(KeyboardInterrupt):
            client.run("adjoint", **slow_job(random))
        assert stages[0] == "upload" and next(client.jobs()).status == "canceled"


def test_map_keeps_the_order_and_each_failure(client, random, nodes):
    samples = noise(random, 20, 200)
    samples[4, 7] = np.nan
    items = [{"samples": row} for row in samples]
    results = client.map("adjoint", items, nodes=nodes, modes=MODES, return_errors=True)
    assert results.pop(4).code == "non_finite_input"
    assert_close(np.reshape(results, (19, -1)), np.delete(samples, 4, 0) @ matrix(nodes, MODES).conj())
    assert len({result.job.fields["spec"]["inputs"]["nodes"]["id"] for result in results}) == 1
    with pytest.raises(ServiceError, match="inputs.samples"):
        client.map("adjoint", items, nodes=nodes, modes=MODES)
    assert client.map("adjoint", [], nodes=nodes) == []


def test_a_deleted_job_keeps_its_place(client):
    batch = client.submit_batch("adjoint", [{"samples": [value]} for value in range(4)], nodes=[0.0], modes=1).wait()
    ids = [job.id for job in batch.jobs()]
    client.job(ids[1]).delete()
    jobs, results = batch.jobs(), batch.results(return_errors=True)
    assert [job.id for job in jobs] == ids and repr(jobs[1]) == f"<Job {ids[1]}: deleted>"
    assert (results[1].code, results[1].job_id, batch.counts()["deleted"]) == ("not_found", ids[1], 1)
    assert [results[item][0] for item in (0, 2, 3)] == pytest.approx([0, 2, 3], abs=1e-5)
    with pytest.raises(ServiceError):
        batch.results()


def test_a_batch_is_canceled_whole(client, random):
    batch = client.submit_batch("adjoint", [{}, {}, {}], **slow_job(random))
    batch.cancel()
    assert client.batch(batch.id).wait().counts()["canceled"] == 3


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_children_get_their_own_answers(client):
    client.workers()

    def child(value):
        for _ in range(10):
            assert_close(client.adjoint([0.0], [value], 2), np.full(2, value))

    children = [multiprocessing.get_context("fork").Process(target=child, args=(value,)) for value in (1, 2, 3)]
    for process in children:
        process.start()
    for process in children:
        process.join()
    assert [process.exitcode for process in children] == [0, 0, 0]
