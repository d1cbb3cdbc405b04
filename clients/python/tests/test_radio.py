import astropy.units as u
import numpy as np
import pytest
from conftest import assert_close, is_stored, noise

PIXEL, SIZE = 0.01, 32


@pytest.fixture
def coverage(random):
    return random.uniform(-40, 40, (400, 3)), np.array([2e8, 3e8])


@pytest.fixture
def terms(coverage):
    """The matrix of `predict`, as (rows, channels, l, m)."""
    uvw, channels = coverage
    east, north = np.meshgrid(*2 * [(np.arange(SIZE) - SIZE // 2) * PIXEL], indexing="ij")
    n = np.sqrt(1 - east**2 - north**2)
    return np.exp(-2j * np.pi * np.einsum("ra,c,alm->rclm", uvw, channels / 299792458, [east, north, 1 - n])) / n


def image_of(terms, visibilities):
    return np.tensordot(visibilities, terms.conj(), 2).real


@pytest.mark.parametrize("keep", [True, False])
def test_image_and_predict_are_their_sums(client, coverage, terms, random, keep):
    visibilities, sky, flags = noise(random, 400, 2), random.random((SIZE, SIZE)), random.random((400, 2)) < 0.3
    options = {"flags": flags, "pixel_size": PIXEL, "keep": keep}
    dirty = client.image(*coverage, np.where(flags, np.nan, visibilities), SIZE, **options)
    assert_close(dirty, image_of(terms, visibilities * ~flags))
    assert dirty.report["weightSums"] == [np.sum(~flags)]
    assert_close(client.predict(*coverage, sky, **options), np.tensordot(terms, sky, 2) * ~flags)


def test_units_are_converted(client, coverage, random):
    (uvw, channels), visibilities = coverage, noise(random, 400, 2)
    expected = client.image(uvw, channels, visibilities, SIZE, pixel_size=PIXEL, center=[0.1, 0])
    arrays = (uvw * u.m).to("km"), (channels * u.Hz).to("MHz"), visibilities * u.Jy
    angles = {"pixel_size": (PIXEL * u.rad).to("arcsec"), "center": ([0.1, 0] * u.rad).to("deg")}
    assert_close(client.image(*arrays, SIZE, **angles), expected, 1e-9)
    with client.observation(*arrays, SIZE, **angles) as observation:
        assert_close(observation.image(), expected, 1e-9)
    with pytest.raises(ValueError, match="channels: cannot convert 'm' to 'Hz'"):
        client.image(uvw, channels * u.m, visibilities, SIZE, pixel_size=PIXEL)


def test_major_cycles_reuse_the_sorted_visibilities(client, coverage, terms, random):
    visibilities, weights = noise(random, 2, 400, 2), random.random((2, 400, 2))
    with client.observation(*coverage, visibilities, SIZE, weights=weights, pixel_size=PIXEL) as observation:
        assert_close(observation.image(), image_of(terms, weights * visibilities))
        assert_close(observation.psf(), image_of(terms, weights))
        for model in random.standard_normal((3, 2, SIZE, SIZE)):
            residual = observation.image(model)
            assert_close(residual, image_of(terms, weights * (visibilities - np.einsum("rclm,plm->prc", terms, model))))
            assert residual.job.settings["cached"]
        assert "sort" not in residual.timings
        assert_close(observation.psf(), image_of(terms, weights))


def test_stored_arrays_are_told_apart_by_all_that_shapes_an_image(client, coverage, random):
    names = ("uvw", "channels", "visibilities", "weights", "flags")
    first = dict(zip(names, (*coverage, noise(random, 400, 2), *random.integers(0, 2, (2, 400, 2))), strict=True))
    stored = {name: client.store(array) for name, array in first.items()}
    options = {"modes": SIZE, "pixel_size": PIXEL, "keep": False}
    changes = [{name: array[::-1].copy()} for name, array in first.items()]
    changes += [{"center": [0, 0.1]}, {"uvw_signs": [1, 1, -1]}, {"w_term": False}, {"divide_by_n": False}]
    changes += [{"pixel_size": 0.009}, {"modes": 30}, {"precision": "single"}, {"tolerance": 1e-3}, {"psf": True}]
    for change in changes:
        expected = client.image(**first | options | change)
        own = {name: client.store(value) if name in names else value for name, value in change.items()}
        for _ in range(3):
            client.image(**stored, **options)
            assert_close(client.image(**stored | options | own), expected, 1e-5)


def test_an_observation_leaves_the_stored_arrays_that_it_was_given(client, coverage, terms, random):
    visibilities = noise(random, 400, 2)
    stored = client.store(visibilities)
    with client.observation(*coverage, stored, SIZE, pixel_size=PIXEL) as observation:
        assert_close(observation.image(), image_of(terms, visibilities))
    assert is_stored(client, stored)


def test_the_example_cleans_its_field_down_to_the_noise(run_example):
    *_, flux, left, true_flux, expected_noise = run_example("radio_image")
    assert flux == pytest.approx(true_flux, rel=0.01)
    assert left == pytest.approx(expected_noise, rel=0.1)
