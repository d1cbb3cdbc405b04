"""What a completed job has to tell its caller."""

import nfft_service
import numpy as np
import pytest
from conftest import noise
from nfft_service import ServiceError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ROUTES = {
    "call": lambda client, operation, arguments: getattr(client, operation)(**arguments),
    "job": lambda client, operation, arguments: client.job(client.submit(operation, **arguments).id).result(),
    "batch": lambda client, operation, arguments: client.submit_batch(operation, [{}, {}], **arguments).results()[1],
    "map": lambda client, operation, arguments: client.map(operation, [arguments] * 3)[2],
}
each_route = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


def curves(random, count):
    times = random.uniform(0, 20, (count, 40))
    values = np.sin(2 * np.pi * times)
    return {"times": times.ravel(), "values": values.ravel(), "offsets": 40 * np.arange(count + 1), "max_frequency": 2}


def problem(random):
    return {"nodes": random.uniform(-0.5, 0.5, 60), "samples": noise(random, 60), "modes": 20}


def assert_one_of(caught, name):
    assert [(each.category, each.filename) for each in caught] == [(getattr(nfft_service, name), __file__)]


@each_route
def test_one_curve_that_fails_raises(client, random, route):
    arguments = curves(random, 1)
    arguments["values"][3] = np.nan
    with pytest.raises(ServiceError) as caught:
        route(client, "periodogram", arguments)
    assert caught.value.code == "non_finite_input"


def test_a_failed_curve_is_its_items_error(client, random):
    arguments = curves(random, 1)
    flat, sound = client.map("periodogram", [{"values": np.ones(40)}, {}], return_errors=True, **arguments)
    assert flat.code == "invalid_input" and sound.periods == pytest.approx([1], abs=0.01)


@each_route
def test_failed_curves_among_many_warn(client, random, route):
    arguments = curves(random, 3)
    arguments["values"][40:80] = 1
    with pytest.warns(UserWarning, match="1 of 3 curves failed.*curve 1: ") as caught:
        result = route(client, "periodogram", arguments)
    assert_one_of(caught, "FailedCurvesWarning")
    assert result.failed.tolist() == np.isnan(result.periods).tolist() == [False, True, False]


def test_more_failed_curves_than_the_report_lists(client, random):
    arguments = curves(random, 130)
    arguments["values"][400:] = 1
    with pytest.warns(UserWarning, match="120 of 130 curves failed"):
        result = client.periodogram(**arguments)
    assert result.failed.tolist() == (result.failures == 1).tolist() == [False] * 10 + [True] * 120


@pytest.mark.parametrize("start", [0.9, 1.01])
def test_a_highest_peak_at_the_edge_warns(client, random, start):
    arguments = {**curves(random, 110), "max_frequency": None}
    arguments["values"][:40] = np.sin(2 * np.pi * (start + 0.045) * arguments["times"][:40])
    with pytest.warns(UserWarning, match="109 of 110 curves, first of curve 1, is at an end") as caught:
        result = client.periodogram(**arguments, frequencies={"start": start, "step": 0.001, "count": 91})
    assert_one_of(caught, "EdgePeakWarning")
    assert result.at_edge.tolist() == [False] + [True] * 109


def test_sound_results_are_silent(client, random):
    assert not client.periodogram(**curves(random, 2)).at_edge.any()
    assert not client.periodogram(**curves(random, 2), peaks=0, power=True).at_edge.any()
    assert client.inverse(**problem(random), iterations=200).report["converged"]
    assert len(client.inverse(**problem(random), iterations=2, residual=0).residuals) == 2


def in_a_plan(client, _operation, arguments):
    with client.plan(arguments.pop("nodes"), arguments.pop("modes")) as plan:
        return plan.inverse(**arguments)


@pytest.mark.parametrize("route", [*ROUTES.values(), in_a_plan], ids=[*ROUTES, "plan"])
def test_an_unconverged_inverse_warns(client, random, route):
    with pytest.warns(UserWarning, match="not converged after 2 steps") as caught:
        assert route(client, "inverse", {**problem(random), "iterations": 2}).shape == (20,)
    assert_one_of(caught, "ConvergenceWarning")


def test_an_inverse_of_many_steps_has_its_image_and_every_residual(client, random):
    image = client.inverse(**problem(random), iterations=1500)
    assert list(image.job.outputs) == ["coefficients", "residuals"] and image.shape == (20,)
    assert image.residuals.tolist() == pytest.approx(image.report["residuals"])
