"""Calls that the worker begins while their inputs are still being copied into shared memory."""

import time

import numpy as np
import pytest
from nfft_service.calls import tuning
from nfft_service.calls.shared_inputs import SharedInputs

COUNT = 300_001


@pytest.fixture
def plan(client, monkeypatch):
    """Its `adjoint` is the sum of the samples, each times its weight."""
    monkeypatch.setattr(tuning, "MOST_THREADS", 3)
    monkeypatch.setattr(tuning, "BYTES_PER_SQUARED_THREAD", 2**17)
    with client.plan(np.zeros(COUNT), 1) as plan:
        yield plan


def delay_reports(monkeypatch, seconds):
    """Returns the counts that get reported."""
    counts, count = [], SharedInputs._count

    def slowly(self, offset, copied):
        time.sleep(seconds if copied else 0)
        count(self, offset, copied)
        counts.append(offset + copied)

    monkeypatch.setattr(SharedInputs, "_count", slowly)
    return counts


def test_each_call_sees_its_own_values_whole(plan, monkeypatch):
    counts, random = delay_reports(monkeypatch, 0.02), np.random.default_rng(1)
    for rows in [3, 3, 1, 2, 3]:
        counts.clear()
        samples, weights = random.standard_normal((rows, 2 * COUNT)).view(complex), random.random(COUNT)
        result = plan.adjoint(samples, weights=weights)
        assert result.via == "shared"
        np.testing.assert_allclose(result[:, 0], samples @ weights, rtol=1e-9)
    assert len(set(counts)) > 3


def test_a_caller_that_stalls_gets_its_result_from_a_job(plan, monkeypatch):
    plan.adjoint(np.ones(COUNT))
    monkeypatch.setattr(tuning, "MOST_THREADS", 1)
    monkeypatch.setattr(tuning, "REPORTS_PER_THREAD", 1)
    delay_reports(monkeypatch, 2)
    result = plan.adjoint(np.full(COUNT, 2.0))
    assert result.via == "job"
    assert result[0] == pytest.approx(2 * COUNT)
