import numpy as np
import pytest
from conftest import assert_close, matrix, noise
from scipy.signal import lombscargle


def test_type3(client, random):
    nodes, targets, samples = random.normal(0, 3, (90, 2)), random.normal(0, 2, (40, 2)), noise(random, 90)
    assert_close(client.type3(nodes, samples, targets), np.exp(2j * np.pi * targets @ nodes.T) @ samples)


def test_inverse_and_density_alone_and_in_a_plan(client, random):
    nodes, truth, coils = random.uniform(-0.5, 0.5, (500, 2)), noise(random, 6, 7), noise(random, 3, 6, 7)
    samples = (coils * truth).reshape(3, -1) @ matrix(nodes, (6, 7)).T
    weights = client.density(nodes, (6, 7))
    solved = client.inverse(nodes, samples, weights=weights, sensitivities=coils, iterations=99)
    assert solved.report["converged"]
    assert solved.job.picture().startswith(b"\x89PNG") and solved.job.picture("residuals") != solved.job.picture()
    assert_close(solved, truth, 1e-4)
    with client.plan(nodes, (6, 7), tolerance=1e-9, verify=3) as plan:
        assert_close(plan.density(), weights)
        assert_close(plan.inverse(samples, iterations=99), coils * truth, 1e-7)


def test_periodogram(client, random):
    times = np.sort(random.uniform(0, 50, 120))
    values = np.sin(2 * np.pi * times / 0.8) + random.normal(4, 0.2, 120)
    result = client.periodogram(times, values, max_frequency=3, power=True)
    expected = lombscargle(times, values, 2 * np.pi * result.frequencies, normalize=True, floating_mean=True)
    np.testing.assert_allclose(result.power[0], expected, atol=1e-5)
    assert result.periods == pytest.approx([0.8], abs=0.003)
    assert client.periodogram(times, values, frequencies={"max": 3}, offsets=[0, 50, 120]).peaks.shape == (2, 5, 2)
