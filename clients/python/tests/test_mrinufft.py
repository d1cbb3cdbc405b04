"""Our back end beside mri-nufft's own FINUFFT one."""

import sys
from unittest.mock import Mock

import nfft_service.mrinufft  # noqa: F401
import numpy as np
import pytest
from conftest import assert_close, noise
from mrinufft import get_operator, initialize_2D_radial
from nfft_service import set_default_client
from nfft_service.watched import is_same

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


def test_mri_nuffts_gradient_solver_takes_the_same_steps(random):
    smaps, kspace = noise(random, 3, 8, 8) / 4, noise(random, 3, 400)
    solved = []
    for operator in both(random.uniform(-3, 3, (400, 2)), (8, 8), n_coils=3, smaps=smaps):
        # Its estimate of the step starts from noise.
        operator.get_lipschitz_cst = lambda: 10
        solved.append(operator.pinv_solver(kspace, optim="cg", max_iter=8, progressbar=False))
    assert_close(*solved, 2e-5)


def test_a_wrappers_gram_operator_includes_its_correction(random):
    interpolator, image = (noise(random, 300, 2), noise(random, 2, 8, 8)), noise(random, 8, 8)
    ours, theirs = (
        operator.with_off_resonance_correction(np.zeros(300), np.zeros((8, 8)), interpolator=interpolator)
        for operator in both(random.uniform(-3, 3, (300, 2)), (8, 8), n_coils=2, smaps=noise(random, 2, 8, 8))
    )
    assert_close(ours.gram_op(image), theirs.adj_op(theirs.op(image)), 2e-5)


def test_density_makes_the_adjoint_an_inverse():
    angles, radii = np.arange(80) * np.pi / 80, np.arange(-48, 48) / 96
    trajectory = np.stack([np.outer(np.cos(angles), radii), np.outer(np.sin(angles), radii)], -1)
    operator = get_operator("nfft_service")(trajectory, (32, 32), density=True)
    profile = np.exp(-(((np.arange(32) - 16) / 5) ** 2))
    image = np.outer(profile, profile).astype(complex)
    assert_close(operator.adj_op(operator.op(image)), image, 0.15)


@pytest.mark.parametrize(
    "options",
    [{"nthreads": 1, "upsampfac": 1.25}, {"modeord": 1}, {"isign": 1}, {"isign": -1}, {"isign": 0, "modeord": 1}],
)
def test_finuffts_options_act_as_they_do_there(random, options):
    smaps, density = noise(random, 2, 9, 12), random.random(300)
    operators = both(random.uniform(-0.5, 0.5, (300, 2)), (9, 12), density, n_coils=2, smaps=smaps, **options)
    for method, data in (("op", noise(random, 9, 12)), ("adj_op", noise(random, 2, 300))):
        assert_close(*(getattr(operator, method)(data) for operator in operators), 2e-5)


@pytest.mark.parametrize(("dtype", "eps", "error"), [("f8", 1e-15, 1e-12), ("f4", 1e-9, 1e-5), ("f8", 0.5, 0.1)])
def test_an_eps_past_our_range_gets_the_nearest(random, recwarn, dtype, eps, error):
    trajectory, image = random.uniform(-3, 3, (300, 2)).astype(dtype), noise(random, 9, 12)
    ours = get_operator("nfft_service")(trajectory, (9, 12), eps=eps)
    assert [each.filename for each in recwarn if "floor" in str(each.message)] == [__file__] * (eps < 0.1)
    assert_close(ours.op(image), get_operator("finufft")(trajectory.astype("f8"), (9, 12), eps=1e-14).op(image), error)


@pytest.mark.filterwarnings("ignore:FINUFFT opts")
@pytest.mark.parametrize("shape", [(32, 24), (20, 20, 20)])
def test_density_on_a_lattice_is_mri_nuffts_own(shape):
    lattice = np.stack(np.meshgrid(*(np.arange(size) / size - 0.5 for size in shape), indexing="ij"), -1)
    ours, theirs = both(lattice, shape, density=True)
    np.testing.assert_allclose(ours.density, theirs.density.real, rtol=1e-4)
    np.testing.assert_allclose(ours.density, 2 ** len(shape), rtol=1e-4)


@pytest.mark.filterwarnings("ignore:FINUFFT opts")
def test_density_gives_an_image_the_scale_that_mri_nuffts_own_does():
    for operator in both(initialize_2D_radial(80, 96, in_out=True), (32, 32), density=True):
        assert np.abs(operator.adj_op(operator.op(np.ones((32, 32), "c8")))).mean() == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("density", [True, "pipe", {"name": "pipe", "max_iter": 3}])
def test_estimates_use_the_operators_client(client, bystander, monkeypatch, random, density):
    monkeypatch.setenv("NFFT_URL", bystander.url)
    set_default_client(None)
    trajectory = random.uniform(-0.5, 0.5, (300, 2))
    # The method imports scikit-image, which it needs only for a mask or a blur.
    for name in ("skimage.filters", "skimage.morphology"):
        monkeypatch.setitem(sys.modules, name, Mock())
    maps = {"name": "low_frequency", "kspace_data": noise(random, 2, 300), "threshold": 0.4, "max_iter": 1}
    operator = get_operator("nfft_service")(trajectory, (8, 8), density, n_coils=2, smaps=maps, client=client)
    assert operator.backend == "nfft_service" and operator.smaps.shape == (2, 8, 8)
    operator.samples = trajectory[::-1]
    operator.compute_density(density)
    interpolator = (np.ones((300, 1)), np.ones((1, 8, 8)))
    wrapper = operator.with_off_resonance_correction(np.zeros(300), np.zeros((8, 8)), interpolator=interpolator)
    wrapper.compute_density(True)
    wrapper.compute_smaps(maps)
    assert bystander.seen == []


def test_masked_values_are_refused(random):
    trajectory = random.uniform(-0.5, 0.5, (30, 2))
    operator = get_operator("nfft_service")(trajectory, (4, 4), density=np.ones(30))
    for call in (
        lambda: operator.update_samples(np.ma.masked_less(trajectory, 0)),
        lambda: operator.adj_op(np.ma.masked_less(trajectory[:, 0], 0)),
        lambda: operator.op(np.ma.masked_equal(np.eye(4), 0)),
    ):
        with pytest.raises(ValueError, match="a mask"):
            call()


def assert_operators_agree(ours, theirs, image, kspace):
    gram = theirs.adj_op(theirs.op(image))
    assert_close(ours.op(image), theirs.op(image), 2e-5)
    assert_close(ours.adj_op(kspace), theirs.adj_op(kspace), 2e-5)
    assert_close(ours.gram_op(image), gram, 2e-5)
    assert_close(ours.data_consistency(image, kspace), gram - theirs.adj_op(kspace), 2e-5)


@pytest.mark.parametrize("options", [{}, {"isign": 1}])
def test_whatever_changes_after_the_operator_is_made_takes_effect(random, options):
    smaps, density = noise(random, 2, 9, 12), random.random(300)
    image, kspace = noise(random, 9, 12), noise(random, 2, 300)
    operators = both(random.uniform(-3, 3, (300, 2)), (9, 12), density, n_coils=2, smaps=smaps, **options)
    assert_operators_agree(*operators, image, kspace)
    for array in (smaps, density, kspace):
        array[-1] *= 5
        assert_operators_agree(*operators, image, kspace)
    changes = [("smaps", noise(random, 2, 9, 12)), ("density", random.random(300) + 0j), ("density", None)]
    for name, value in [*changes, ("samples", random.uniform(-3, 3, (300, 2))), ("smaps", None)]:
        for operator in operators:
            setattr(operator, name, value)
        assert_operators_agree(*operators, image if operator.uses_sense else smaps, kspace)


@pytest.mark.filterwarnings("ignore:Lipschitz constant did not converge")
def test_a_solvers_steps_move_only_images(client, random, monkeypatch):
    trajectory, smaps, kspace = random.uniform(-3, 3, (300, 2)), noise(random, 4, 8, 8), noise(random, 4, 300)
    operator = get_operator("nfft_service")(trajectory, (8, 8), random.random(300), n_coils=4, smaps=smaps)
    operator.data_consistency(noise(random, 8, 8), kspace)
    operator.get_lipschitz_cst()
    monkeypatch.setattr(client, "store", None)
    monkeypatch.setattr(client, "_run", run := Mock(wraps=client._run))
    for _ in range(3):
        operator.data_consistency(noise(random, 8, 8), kspace.copy())
    requests = [call.args[0] for call in run.call_args_list]
    assert [(each.spec["operation"], each.input_bytes) for each in requests] == [("normal", 8 * 8 * 16)] * 3


@pytest.mark.filterwarnings("ignore:Lipschitz constant did not converge")
def test_the_lipschitz_constant_is_mri_nuffts_own(random):
    trajectory, smaps = random.normal(0, 0.8, (300, 2)), noise(random, 2, 8, 8)
    ours, theirs = both(trajectory, (8, 8), random.random(300), n_coils=2, smaps=smaps)
    assert ours.get_lipschitz_cst(300) == pytest.approx(theirs.get_lipschitz_cst(300), rel=1e-3)


def test_a_change_is_seen_anywhere_in_a_large_array():
    array = np.full(2**21 + 1, np.nan, complex)
    changed = array.copy()
    assert is_same(array, changed)
    changed[-1] = 0
    assert not is_same(array, changed)
