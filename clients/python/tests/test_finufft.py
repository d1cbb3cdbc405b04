"""The same calls on FINUFFT itself and on our stand-in."""

import inspect

import finufft as theirs
import numpy as np
import pytest
from conftest import assert_close, noise
from nfft_service import finufft as ours

pytestmark = pytest.mark.usefixtures("client")
MODES = (9, 12, 5)
each_dimension = pytest.mark.parametrize("dim", [1, 2, 3])
each_type = pytest.mark.parametrize("kind", [1, 2, 3])


def problem(random, dim, kind, batch=(), dtype="c16"):
    real = np.zeros(0, dtype).real.dtype
    points = list(random.uniform(-3 * np.pi, 3 * np.pi, (dim, 150)).astype(real))
    targets = list(random.uniform(-2, 3, (dim if kind == 3 else 0, 70)).astype(real))
    return points, noise(random, *batch, *(MODES[:dim] if kind == 2 else [150])).astype(dtype), targets


@pytest.mark.parametrize("name", [*theirs.__all__, "Plan.setpts", "Plan.execute", "Plan.execute_adjoint"])
def test_signatures(name):
    def parameters(module):
        for part in name.split("."):
            module = getattr(module, part)
        return [(each.name, each.kind, each.default) for each in inspect.signature(module).parameters.values()]

    assert parameters(ours) == parameters(theirs)


@each_dimension
@each_type
@pytest.mark.parametrize(
    ("batch", "dtype", "options"),
    [
        ((), "c16", {}),
        ((3,), "c16", {"eps": 1e-11, "isign": 0, "modeord": 1, "nthreads": 1}),
        ((1,), "c8", {"eps": 1e-4, "isign": -1}),
    ],
)
def test_functions(random, dim, kind, batch, dtype, options):
    points, data, targets = problem(random, dim, kind, batch, dtype)
    arguments = [*points, data, *targets, *([MODES[:dim]] if kind == 1 else [])]
    actual, expected = (getattr(each, f"nufft{dim}d{kind}")(*arguments, **options) for each in (ours, theirs))
    assert (type(actual), actual.dtype) == (type(expected), expected.dtype)
    assert_close(actual, expected, 10 * options.get("eps", 1e-6))


@each_dimension
@each_type
def test_plans(random, dim, kind):
    plans = [each.Plan(kind, dim if kind == 3 else MODES[:dim], 2, 1e-9) for each in (ours, theirs)]
    for name in ("type", "dtype", "dim", "n_modes", "n_trans"):
        assert getattr(plans[0], name) == getattr(plans[1], name)
    for _ in range(2):
        points, data, targets = problem(random, dim, kind, (2,))
        for plan in plans:
            plan.setpts(*points, **dict(zip("stu", targets, strict=False)))
        actual, expected = (plan.execute(data) for plan in plans)
        assert_close(actual, expected, 1e-8)
        assert_close(*(plan.execute_adjoint(expected) for plan in plans), 1e-8)


def test_out_is_filled_and_gives_the_modes(random):
    points, data, _ = problem(random, 2, 1)
    out = np.zeros((7, 7), complex)
    assert ours.nufft2d1(*points, data, out=out) is out
    assert_close(out, theirs.nufft2d1(*points, data, 7), 1e-5)
    assert_close(ours.nufft2d1(*points, data, 7), out)


@pytest.mark.parametrize("module", [ours, theirs])
def test_both_refuse_the_same_mistakes(random, module):
    (x, y), data, _ = problem(random, 2, 1)
    for call in (
        lambda: module.nufft2d1(x, y, data),
        lambda: module.nufft2d1(x, y[1:], data, 8),
        lambda: module.nufft2d1(x, y, data[1:], 8),
        lambda: module.nufft2d1(x, y, data, (8, 8, 8)),
        lambda: module.nufft2d1(x, y, data, 8, np.zeros((8, 9), complex)),
        lambda: module.Plan(4, (8,)),
        lambda: module.Plan(1, (8,), dtype="f8"),
    ):
        with pytest.raises(RuntimeError):
            call()
    with pytest.raises(TypeError):
        module.nufft2d1(x, y, data, out=np.zeros((8, 8)))


def test_what_the_service_cannot_do_is_said(random):
    (x,), data, _ = problem(random, 1, 1)
    with pytest.warns(UserWarning, match="1e-13 is used"):
        assert_close(ours.nufft1d1(x, data, 8, eps=1e-15), theirs.nufft1d1(x, data, 8, eps=1e-14), 1e-12)
    with pytest.raises(NotImplementedError):
        ours.nufft1d1(x, data, 8, spreadinterponly=1)
