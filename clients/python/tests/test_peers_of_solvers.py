"""The solvers through the service, against astropy and LAPACK."""

import numpy as np
import pytest
from astropy.timeseries import LombScargle, LombScargleMultiband
from conftest import assert_close, matrix, noise
from scipy.optimize import minimize_scalar


@pytest.mark.parametrize("normalization", ["standard", "model", "log", "psd"])
@pytest.mark.parametrize("weighted", [True, False])
def test_periodograms_agree_with_astropys_exact_method(client, random, normalization, weighted):
    offsets = np.array([0, 150, 170, 400])
    times = random.uniform(0, 300, 400)
    errors = random.uniform(0.1, 0.5, 400) if weighted else None
    values = 12 + np.sin(9 * times) + random.normal(0, 0.3, 400)
    options = {"offsets": offsets, "max_frequency": 2, "normalization": normalization, "power": True}
    result = client.periodogram(times, values, errors, **options)
    for power, rows in zip(result.power, map(slice, offsets, offsets[1:]), strict=True):
        model = LombScargle(times[rows], values[rows], errors[rows] if weighted else None)
        expected = model.power(result.frequencies, normalization=normalization, method="slow")
        np.testing.assert_allclose(power, expected, rtol=0, atol=1e-8 * expected.max())


def light_curve(random, count=120, amplitude=1.0):
    times, errors = random.uniform(0, 300, count), random.uniform(0.1, 0.5, count)
    values = 12 + amplitude * (np.sin(9 * times) + 0.4 * np.cos(18 * times)) + random.normal(0, errors)
    return {"times": times, "values": values, "errors": errors}


def periodogram_outputs(client, **arguments):
    """Every output by its name, and the frequencies of the grid."""
    job = client.submit("periodogram", **arguments).wait()
    grid = job.report["frequencies"]
    outputs = {name: client.download(array) for name, array in job.outputs.items()}
    return outputs, grid["start"] + grid["step"] * np.arange(grid["count"])


@pytest.mark.parametrize("harmonics", [1, 2, 3, 6])
def test_harmonics_ranges_and_refined_periods_agree_with_astropy(client, random, harmonics):
    curve = light_curve(random)
    frequencies = {"min_period": 0.6, "max_period": 0.9, "samples_per_peak": 7.5}
    outputs, grid = periodogram_outputs(client, **curve, frequencies=frequencies, harmonics=harmonics, power=True)
    model = LombScargle(*curve.values(), nterms=harmonics)
    expected_grid = model.autofrequency(7.5, minimum_frequency=1 / 0.9, maximum_frequency=1 / 0.6)
    np.testing.assert_allclose(grid, expected_grid, rtol=1e-14)
    expected = model.power(grid, method="chi2")
    np.testing.assert_allclose(outputs["power"][0], expected, rtol=0, atol=1e-8)

    highest = expected.argmax()
    top = minimize_scalar(lambda at: -model.power(at, method="chi2"), tuple(grid[highest - 1 : highest + 2]), tol=1e-12)
    period, power, _, points = outputs["periods"][0]
    assert (period, power, points) == (pytest.approx(1 / top.x, rel=1e-8), pytest.approx(-top.fun, abs=1e-8), 120)


@pytest.mark.parametrize(("count", "amplitude"), [(6, 1), (30, 0.3), (120, 0), (120, 0.2), (300, 1)])
def test_false_alarm_probabilities_agree_with_astropy(client, random, count, amplitude):
    curve = light_curve(random, count, amplitude)
    outputs, _ = periodogram_outputs(client, **curve, frequencies={"min": 0.1, "max": 2})
    _, power, false_alarm, _ = outputs["periods"][0]
    expected = LombScargle(*curve.values()).false_alarm_probability(power, minimum_frequency=0.1, maximum_frequency=2)
    assert false_alarm == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_window_function_agrees_with_astropy(client, random):
    curve = light_curve(random)
    curve["times"] = np.floor(curve["times"]) + random.uniform(0, 0.3, 120)
    outputs, grid = periodogram_outputs(client, **curve, frequencies={"max": 3}, window_function=True)
    model = LombScargle(curve["times"], np.ones(120), curve["errors"], fit_mean=False, center_data=False)
    np.testing.assert_allclose(outputs["windowFunction"][0], model.power(grid, method="slow"), rtol=0, atol=1e-8)


@pytest.mark.parametrize("harmonics", [1, 3])
def test_bands_agree_with_astropys_shared_model(client, random, harmonics):
    curve, bands = light_curve(random), random.integers(0, 3, 120)
    curve["values"] += 2 * bands
    options = {"frequencies": {"min": 1.3, "max": 1.5}, "harmonics": harmonics, "power": True}
    outputs, grid = periodogram_outputs(client, **curve, bands=bands, **options)
    # The bands' means and astropy's shared one are dependent, so it needs a penalty, which moves the powers by as much.
    model = LombScargleMultiband(
        curve["times"], curve["values"], bands, curve["errors"], nterms_base=harmonics, nterms_band=0, reg_band=1e-11
    )
    np.testing.assert_allclose(outputs["power"][0], model.power(grid, method="flexible"), rtol=0, atol=1e-8)


@pytest.mark.parametrize("count", [25, 400])
@pytest.mark.parametrize("regularization", [0, 0.5])
def test_cg_sense_agrees_with_lapack(client, random, count, regularization):
    modes = (12, 11)
    nodes, weights = random.uniform(-0.5, 0.5, (count, 2)), random.uniform(0.5, 2, count)
    maps, samples = noise(random, 2, *modes), noise(random, 2, count)
    roots = np.sqrt(weights)
    rows = [roots[:, None] * matrix(nodes, modes) * coil.ravel() for coil in maps]
    system = np.vstack([*rows, np.sqrt(regularization) * np.eye(132)])
    expected = np.linalg.lstsq(system, np.append(roots * samples, np.zeros(132)), rcond=None)[0]

    options = {"regularization": regularization, "tolerance": 1e-11, "iterations": 500}
    image = client.inverse(nodes, samples, weights=weights, sensitivities=maps, **options)
    assert image.report["converged"]
    assert_close(image, expected.reshape(modes), 1e-7)
