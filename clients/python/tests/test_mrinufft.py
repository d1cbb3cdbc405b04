"""Our back end beside mri-nufft's own FINUFFT one."""

import nfft_service.mrinufft  # noqa: F401
import numpy as np
import pytest
from conftest import assert_close, noise
from mrinufft import get_operator

pytestmark = [pytest.mark.usefixtures("client"), pytest.mark.filterwarnings("ignore:Samples will be rescaled")]


def both(*arguments, **options):
    return [get_operator(name)(*arguments, **options) for name in ("nfft_service", "finufft")]


@pytest.mark.parametrize("shape", [(16, 12), (8, 6, 10)])
@pytest.mark.parametrize(
    ("batches", "coils", "sense", "dtype"),
    [(1, 1, False, "f4"), (1, 3, True, "f4"), (2, 3, False, "f8"), (2, 2, True, "f8")],
)
def test_operators_agree(random, shape, batches, coils, sense, dtype):
    trajectory = random.uniform(-0.5, 0.5, (10, 40, len(shape))).astype(dtype)
    kind = np.result_type(dtype, "c8")
    smaps = noise(random, coils, *shape).astype(kind) if sense else None
    density = random.random(400).astype(dtype)
    operators = both(trajectory, shape, n_batchs=batches, n_coils=coils, smaps=smaps, density=density, eps=1e-5)
    image = noise(random, batches, 1 if sense else coils, *shape).astype(kind)
    kspace = noise(random, batches, coils, 400).astype(kind)
    for method, data in (("op", image), ("adj_op", kspace)):
        actual, expected = (getattr(operator, method)(data) for operator in operators)
        assert actual.dtype == expected.dtype
        assert_close(actual, expected, 1e-4)
    ours, theirs = operators
    gradient = theirs.adj_op(theirs.op(image).reshape(kspace.shape) - kspace)
    assert_close(ours.data_consistency(image, kspace), gradient, 1e-4)


def test_new_samples_and_mri_nuffts_own_solver(random):
    operators = both(random.uniform(-0.5, 0.5, (600, 2)), (8, 8))
    trajectory, image = random.uniform(-0.5, 0.5, (600, 2)), noise(random, 8, 8)
    for operator in operators:
        operator.samples = trajectory
    solved = operators[0].pinv_solver(operators[1].op(image), max_iter=30, progressbar=False)
    assert_close(solved.reshape(8, 8), image, 1e-4)


def test_density_makes_the_adjoint_an_inverse():
    angles, radii = np.arange(80) * np.pi / 80, np.arange(-48, 48) / 96
    trajectory = np.stack([np.outer(np.cos(angles), radii), np.outer(np.sin(angles), radii)], -1)
    operator = get_operator("nfft_service")(trajectory, (32, 32), density=True)
    profile = np.exp(-(((np.arange(32) - 16) / 5) ** 2))
    image = np.outer(profile, profile).astype(complex)
    assert_close(operator.adj_op(operator.op(image)), image, 0.15)
