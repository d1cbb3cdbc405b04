"""Each way of a call gives what a job gives."""

import threading

import numpy as np
import pytest
from conftest import KEY, assert_close, noise
from nfft_service import Client, ConvergenceWarning, ServiceError, finufft
from nfft_service.calls import tuning
from nfft_service.mrinufft import MRINfftService

MODES = (16, 12)
# The way that is allowed, and the ways that small and large arrays then take.
WAYS = {"auto": ("shared",) * 2, "streams": ("inline", "streams"), "relay": ("relay",) * 2, "off": ("job",) * 2}


@pytest.fixture(autouse=True)
def several_threads(monkeypatch):
    sizes = {"BYTES_PER_THREAD": 2**19, "LEAST_BYTES_FOR_THREADS": 2**20, "TOUCH_BYTES": 2**20}
    for name, value in {"MOST_THREADS": 3, "MOST_STREAMS": 3, **sizes}.items():
        monkeypatch.setattr(tuning, name, value)


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture
def caller(url, way):
    with Client(url, KEY, calls=way) as caller:
        yield caller


@pytest.fixture
def nodes(random):
    return random.uniform(-0.5, 0.5, (2003, 2))


def assert_same(result, of_job):
    assert result.dtype == of_job.dtype
    assert_close(result, of_job, 1e-5 if result.dtype == np.complex64 else 1e-12)


def test_a_plan_gives_what_jobs_give(caller, way, random, nodes):
    image, samples, weights = noise(random, *MODES), noise(random, 2003), random.random(2003)
    with caller.plan(nodes, MODES) as plan:
        pairs = [
            (plan.forward(image), caller.forward(nodes, image)),
            (plan.adjoint(samples, weights=weights), caller.adjoint(nodes, samples, MODES, weights=weights)),
            (plan.adjoint(caller.store(samples)), caller.adjoint(nodes, samples, MODES)),
            (plan.density(iterations=3), caller.density(nodes, MODES, iterations=3)),
            (plan.inverse(samples), caller.inverse(nodes, samples, MODES)),
        ]
    for result, of_job in pairs:
        assert_same(result, of_job)
        assert (result.via, of_job.via) == (WAYS[way][0], "job")
        assert result.job.status == "completed" and result.timings["total"] > 0
        assert result.job.fields["device"] == of_job.job.fields["device"]
        assert result.job.settings.keys() == of_job.job.settings.keys()
        assert result.job.settings["precision"] == "double" and result.report.keys() == of_job.report.keys()
        assert result.residuals == pytest.approx(of_job.residuals, rel=1e-3)
        with pytest.raises(ServiceError, match="There is no"):
            result.job.picture()


def test_large_results_outlive_later_calls_and_the_client(caller, way, random, nodes):
    samples, weights = noise(random, 67, 2003), random.random(2003).astype("f4")
    image = caller.adjoint(nodes, samples, MODES, weights=weights)
    expected = caller.forward(nodes, image)
    with caller.plan(nodes, MODES) as plan:
        small = plan.forward(image[0])
        result = plan.adjoint(samples, weights=weights)
        results = [plan.forward(scale * image) for scale in (1, 2, 3)]
    caller.close()
    assert_same(small, expected[0])
    assert_same(result, image)
    assert_same(np.array(results), np.multiply.outer([1, 2, 3], expected))
    assert {result.via, results[-1].via} == {WAYS[way][1]} and result.flags.writeable


def test_any_layout_and_type_travels(caller, random, nodes):
    samples = noise(random, 2, 66, 2003)
    layouts = [np.asfortranarray(samples), samples[:, ::-2], np.broadcast_to(samples[0, 0], (70, 2003))]
    types = [samples[0].astype(">c8"), samples.real, samples[0, 0].real > 0, samples[0, 0].tolist()]
    with caller.plan(nodes, MODES) as plan:
        for each in layouts + types:
            assert_same(plan.adjoint(each), caller.adjoint(nodes, each, MODES))


@pytest.mark.parametrize("batch", [1, 67])
def test_out_is_written_in_place(caller, random, nodes, batch):
    images = noise(random, batch, *MODES)
    expected = caller.forward(nodes, images)
    with caller.plan(nodes, MODES) as plan:
        for out in (np.zeros((batch, 2003), complex), np.zeros((2003, 2 * batch), complex).T[::2]):
            assert np.shares_memory(plan.forward(images, out=out), out)
            assert_same(out, expected)


def test_an_out_that_does_not_fit_is_refused_and_left_alone(caller):
    wrong = [
        (np.zeros(3, complex), ValueError, r"out: expected the shape \(2,\), got \(3,\)"),
        (np.zeros(2, "c8"), TypeError, "out: expected the type complex128, got complex64"),
        (np.broadcast_to(0j, 2), ValueError, "out: .* read-only"),
        ([0, 0], TypeError, "out: expected a NumPy array, got list"),
    ]
    with caller.plan([0.0, 0.1], 1) as plan:
        for out, kind, message in wrong:
            with pytest.raises(kind, match=message):
                plan.forward([2.0], out=out)
            assert not np.any(out)
        assert plan.forward([2.0]) == pytest.approx([2, 2], abs=1e-5)


def test_errors_and_warnings_are_those_of_jobs(caller, random, nodes):
    for options, image in [
        ({}, np.full(MODES, np.nan)),
        ({}, np.ones((0, *MODES))),
        ({"tolerance": 7}, np.ones(MODES)),
    ]:
        with pytest.raises(ServiceError) as of_job:
            caller.run("forward", nodes=nodes, coefficients=image, modes=MODES, **options)
        with pytest.raises(ServiceError) as of_call:
            caller.plan(nodes, MODES, **options).forward(image)
        for member in ("code", "status", "field", "detail"):
            assert getattr(of_call.value, member) == getattr(of_job.value, member)
    with pytest.warns(ConvergenceWarning) as caught:
        caller.plan(nodes, MODES).inverse(noise(random, 2003), iterations=1)
    assert caught[0].filename == __file__


def test_a_periodogram_without_keep_is_a_call(caller, way, random):
    times = np.sort(random.uniform(0, 50, 300))
    arguments = {"times": times, "values": np.sin(5 * times), "max_frequency": 2, "power": True}
    found, of_job = (caller.run("periodogram", keep=keep, **arguments) for keep in (False, True))
    assert found.via == WAYS[way][0]
    assert_same(found.power, of_job.power)
    assert_same(found.periods, of_job.periods)


def test_finufft_sends_its_axes_as_one_array(caller, random):
    x, y = random.uniform(-3, 3, (2, 100_001))
    y, image, out = y.astype("f4"), noise(random, *MODES), np.zeros((1, 100_001), complex)
    assert finufft.nufft2d2(x, y, image, out=out, client=caller) is out
    assert_same(out[0], caller.forward(np.stack([x, y], -1), image, units="radians", tolerance=1e-6))


@pytest.mark.filterwarnings("ignore:Samples will be rescaled")
def test_the_interfaces_make_no_job(proxy, nodes):
    with Client(proxy.url, KEY) as client:
        client.plan(nodes, MODES).linear_operator() @ np.ones(16 * 12)
        MRINfftService(nodes, MODES, density=True, client=client).op(np.ones(MODES, complex))
        finufft.nufft1d3(nodes[:, 0], np.ones(2003, complex), nodes[:9, 1], client=client)
    assert "/v1/calls/tickets" in proxy.paths and not {"/v1/jobs", "/v1/calls"} & set(proxy.paths)


def test_the_environment_limits_the_way(url, monkeypatch):
    monkeypatch.setenv("NFFT_CALLS", "relay")
    assert Client(url, KEY).plan([0.0], 1).forward([1]).via == "relay"
    assert Client(url, KEY, calls="off").plan([0.0], 1).forward([1]).via == "job"
    monkeypatch.setenv("NFFT_CALLS", "fast")
    with pytest.raises(ValueError, match="NFFT_CALLS.*auto, streams, relay, off, got 'fast'"):
        Client(url, KEY)


def test_the_listener_hears_of_both_transfers_in_the_callers_thread(url, way):
    heard = []
    with Client(url, KEY, calls=way, progress=lambda each: heard.append((threading.get_ident(), each))) as client:
        plan = client.plan([0.0], 1)
        assert plan.nodes
        heard.clear()
        plan.forward(np.ones((100_000, 1), complex))
    assert {thread for thread, _ in heard} == {threading.get_ident()}
    last = {each.stage: each for _, each in heard}
    assert all(last[stage].done == last[stage].total >= 1_600_000 for stage in ("upload", "download"))


def test_an_input_among_a_plans_options_is_refused(client):
    with pytest.raises(TypeError, match="samples: expected with each transform"):
        client.plan([0.0], 1, samples=[2])
