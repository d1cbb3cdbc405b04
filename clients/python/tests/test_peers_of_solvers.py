"""The solvers through the service, against astropy and LAPACK."""

import numpy as np
import pytest
from astropy.timeseries import LombScargle
from conftest import assert_close, matrix, noise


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
