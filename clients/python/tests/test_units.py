"""astropy's quantities, times, columns and masks."""

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Column, MaskedColumn
from astropy.time import Time, TimeDelta
from astropy.timeseries import LombScargle
from astropy.utils.masked import Masked
from conftest import assert_close, matrix, noise
from nfft_service import finufft

GRID = {"start": 0.05, "step": 0.01, "count": 200}
SPECTRUM = {"normalization": "psd", "power": True}
MODES = (6, 5)


@pytest.fixture
def curve(random):
    days, errors = np.sort(random.uniform(0, 30, 80)), random.uniform(0.1, 0.2, 80)
    return days, 15 + np.sin(2 * np.pi * days) + random.normal(0, errors), errors


def exact_power(days, values, errors):
    frequencies = GRID["start"] + GRID["step"] * np.arange(GRID["count"])
    return LombScargle(days, values, errors).power(frequencies, normalization="psd", method="slow")[None]


@pytest.mark.parametrize(
    "dress",
    [
        lambda t, y, e: (t * u.day, y * u.mag, 1e3 * e * u.mmag),
        lambda t, y, e: (t * 24 * u.hour, y * u.ABmag, 1e3 * e * u.mmag),
        lambda t, y, e: (Column(t, unit="d"), MaskedColumn(y, unit="Jy"), Column(1e3 * e, unit="mJy")),
        lambda t, y, e: (Time(2460000, t, format="jd", scale="tdb"), y * u.mag, e),
        lambda t, y, e: (list(Time(2460000, t, format="jd", scale="tdb")), y, 100 * e * u.percent),
        lambda t, y, e: (TimeDelta(t * 86400, format="sec"), y * u.mag, [e[0] * u.mag, *(1e3 * e[1:] * u.mmag)]),
    ],
)
def test_a_curve_in_any_units_gives_the_same_spectrum(client, curve, dress):
    grid = {"start": (0.05 / u.day).to(u.uHz), "step": 0.01 * 2 * np.pi * u.rad / u.day, "count": 200}
    assert_close(client.periodogram(*dress(*curve), frequencies=grid, **SPECTRUM).power, exact_power(*curve))


def test_frequencies_are_in_cycles_per_unit_of_the_times(client, curve):
    days, values, _ = curve
    assert client.periodogram(days * 24 * u.h, values, max_frequency=3 / u.day).periods == pytest.approx(24, rel=0.01)
    assert client.periodogram(Time(60000 + days, format="mjd"), values, max_frequency=3).periods == pytest.approx(
        1, 0.01
    )


def test_a_time_keeps_digits_that_a_julian_date_would_lose(client, random):
    seconds = random.uniform(0, 0.05, 200)
    times = Time(2460000.5, format="jd", scale="tai") + seconds * u.s
    result = client.periodogram(times, np.sin(2 * np.pi * 2e4 * seconds), max_frequency=30 * u.kHz)
    assert result.peaks[0, 0, 0] / 86400 == pytest.approx(2e4, abs=4) and result.peaks[0, 0, 1] > 0.95


def test_shared_arrays_are_converted_for_each_item(client, curve):
    days, values, errors = curve
    items = [{"values": values * u.mag}, {"values": 1e3 * values * u.mmag}]
    shared = {"times": client.store(days * u.day), "errors": errors * u.mag, "frequencies": GRID, **SPECTRUM}
    for result in client.map("periodogram", items, **shared):
        assert_close(result.power, exact_power(*curve))


@pytest.mark.parametrize(
    ("dress", "options"),
    [
        (lambda x: 2 * np.pi * x * u.rad, {}),
        (lambda x: 360 * x * u.deg, {"units": "radians"}),
        (lambda x: Column(24 * x, unit="hourangle"), {}),
        (lambda x: x * MODES * u.pix, {}),
        (lambda x: 1e3 * x * u.m / u.km, {}),
        (lambda x: x * [120, 3600] * u.s, {"period": [2 * u.min, 1 * u.hour]}),
        (lambda x: TimeDelta(7 * x, format="jd"), {"period": TimeDelta(7 * 86400, format="sec")}),
        (lambda x: 7 * x * u.m, {"period": 7}),
        (lambda x: x * [7, 0.1], {"period": (7, 0.1)}),
    ],
)
def test_nodes_in_any_units_give_the_same_transforms(client, random, dress, options):
    nodes, coefficients = random.uniform(-0.5, 0.5, (200, 2)), noise(random, *MODES)
    samples = matrix(nodes, MODES) @ coefficients.ravel()
    assert_close(client.forward(dress(nodes), coefficients, **options), samples)
    with client.plan(dress(nodes), MODES, **options) as plan:
        assert_close(plan.adjoint(samples).ravel(), samples @ matrix(nodes, MODES).conj())
        assert_close(plan.inverse(samples, iterations=99), coefficients, 1e-5)
        assert_close(plan.density(), client.density(nodes, MODES), 1e-5)


@pytest.mark.parametrize(
    ("dress", "options"),
    [
        (lambda x, k: (1e3 * x * u.ms, k / 1e3 * u.kHz), {}),
        (lambda x, k: (x * u.s, 2 * np.pi * k * u.rad / u.s), {}),
        (lambda x, k: (x * u.s, 360 * k * u.deg / u.s), {"units": "radians"}),
        (lambda x, k: (360 * x * u.deg, k), {"units": "radians"}),
        (lambda x, k: (x * u.arcmin, 60 * k / u.deg), {}),
        (lambda x, k: (x * u.s, k), {}),
    ],
)
def test_targets_are_converted_against_the_nodes(client, random, dress, options):
    nodes, targets, samples = random.normal(0, 2, 50), random.normal(0, 2, 30), noise(random, 50)
    x, k = dress(nodes, targets)
    expected = np.exp(2j * np.pi * np.outer(targets, nodes)) @ samples
    assert_close(client.type3(x, samples, k, **options), expected)
    assert_close(client.type3(x, samples, client.store(k), **options), expected)


def test_finuffts_points_are_converted(client, random):
    x, s, c = random.uniform(-3, 3, 50), random.normal(0, 2, 30), noise(random, 50)
    assert_close(finufft.nufft1d1(np.degrees(x) * u.deg, c, 8), finufft.nufft1d1(x, c, 8))
    assert_close(finufft.nufft1d3(x * u.km, c, s / 1e3 / u.m), finufft.nufft1d3(x, c, s))


def test_what_cannot_be_converted_is_refused(client):
    x = np.arange(5) / 10
    for message, call in {
        "errors: cannot convert 'Jy'": lambda: client.periodogram(x, x * u.ABmag, x * u.Jy, max_frequency=1),
        "errors: cannot convert 'mmag'.*no unit": lambda: client.periodogram(x, x, x * u.mmag, max_frequency=1),
        "errors: a stored array": lambda: client.periodogram(x, x * u.mag, client.store(x * u.mmag), max_frequency=1),
        "frequencies.max: cannot convert 'Hz'": lambda: client.periodogram(x, x, max_frequency=1 * u.Hz),
        "frequencies.max: cannot convert 'd'": lambda: client.periodogram(x * u.d, x, max_frequency=1 * u.d),
        "nodes: cannot convert 's'.*period": lambda: client.adjoint(x * u.s, x, 4, units="cycles"),
        "nodes: a Time has no zero": lambda: client.adjoint(Time(60000 + x, format="mjd"), x, 4, period=1),
        "period: cannot convert 'm'": lambda: client.plan(x * u.s, 4, period=1 * u.m),
        "targets: cannot convert 'm'": lambda: client.type3(x * u.s, x, x * u.m),
        "ambiguous": lambda: client.type3(x * u.arcsec, x, x),
        "samples: some items have a unit": lambda: client.adjoint(x, [x * u.Jy, x], 4),
        "regularization: cannot convert": lambda: client.inverse(x, x, 4, regularization=1 * u.s),
        "x: cannot convert 's'": lambda: finufft.nufft1d1(x * u.s, x, 4),
    }.items():
        with pytest.raises((ValueError, TypeError), match=message):
            call()


@pytest.mark.parametrize(
    "mask",
    [
        lambda x, hidden: np.ma.array(x, mask=hidden),
        lambda x, hidden: list(np.ma.array(x, mask=hidden)),
        lambda x, hidden: MaskedColumn(x, mask=hidden),
        lambda x, hidden: Masked(x * u.one, mask=hidden),
    ],
)
def test_masked_values_are_never_used(client, mask):
    x = np.arange(5) / 10
    for call in (
        lambda data: client.adjoint(x, [data, data], 4),
        lambda data: client.map("adjoint", [{"samples": data}], nodes=x, modes=4)[0],
        lambda data: client.plan(data, 5).forward(x),
        lambda data: finufft.nufft1d1(data, x, 4),
        lambda data: finufft.nufft1d2(x, data),
    ):
        assert_close(call(mask(x, False)), call(x))
        with pytest.raises(ValueError, match="a mask"):
            call(mask(x, x == 0.2))


def test_masked_times_are_never_used(client):
    times = Time(60000 + np.arange(5.0), format="mjd")
    times[2] = np.ma.masked
    with pytest.raises(ValueError, match="times: a mask"):
        client.periodogram(times, np.arange(5), max_frequency=1)
