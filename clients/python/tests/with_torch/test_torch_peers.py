"""mri-nufft's own gradients on our back end, and torchkbnufft's conventions as docs/migrating.md gives them."""

import nfft_service.mrinufft  # noqa: F401
import numpy as np
import pytest
import torch
import torchkbnufft
from conftest import assert_close, noise
from mrinufft import get_operator
from nfft_service import torch as nfft

pytestmark = [pytest.mark.usefixtures("client"), pytest.mark.filterwarnings("ignore:Casting complex values")]

SHAPE = (12, 10)


def gradients(operator, method, data, target, **arguments):
    data = torch.tensor(data, requires_grad=True)
    (getattr(operator, method)(data, **arguments) - torch.tensor(target)).abs().square().sum().backward()
    return data.grad.numpy()


@pytest.mark.parametrize("method", ["op", "adj_op"])
@pytest.mark.parametrize("sense", [False, True])
def test_make_autograd_gives_finuffts_gradients(random, method, sense):
    trajectory, smaps = random.uniform(-3, 3, (200, 2)), noise(random, 3, *SHAPE) if sense else None
    arrays = [noise(random, 2, 1 if sense else 3, *SHAPE), noise(random, 2, 3, 200)]
    found = []
    for name in ("nfft_service", "finufft"):
        operator = get_operator(name)(trajectory.copy(), SHAPE, n_coils=3, n_batchs=2, smaps=smaps, squeeze_dims=False)
        module = operator.make_autograd(wrt_data=True, wrt_traj=True)
        module.samples = torch.tensor(trajectory[::-1].copy(), requires_grad=True)
        of_data = gradients(module, method, *(arrays if method == "op" else arrays[::-1]))
        found.append((of_data, module.samples.grad.numpy()))
    for ours, theirs in zip(*found, strict=True):
        assert_close(ours, theirs, 2e-5)


def test_paired_batches_take_each_items_maps(random):
    trajectory, smaps = random.uniform(-3, 3, (200, 2)), noise(random, 2, 3, *SHAPE)
    images, found = torch.tensor(noise(random, 2, 1, 1, *SHAPE)), []
    for name in ("nfft_service", "finufft"):
        operator = get_operator(name)(trajectory, SHAPE, n_coils=3, smaps=smaps[0], squeeze_dims=False)
        found.append(operator.make_autograd(paired_batch=True).op(images, smaps=smaps).numpy())
    assert_close(*found, 2e-5)


@pytest.mark.parametrize("shape", [SHAPE, (9, 7), (6, 5, 8)])
def test_torchkbnufft_has_radians_in_rows_and_our_scale(random, shape):
    omega, smaps = torch.tensor(random.uniform(-3, 3, (len(shape), 90))), torch.tensor(noise(random, 1, 3, *shape))
    image, kdata = torch.tensor(noise(random, 2, 1, *shape)), torch.tensor(noise(random, 2, 3, 90))
    forward, adjoint = (
        each(shape, dtype=torch.float64) for each in (torchkbnufft.KbNufft, torchkbnufft.KbNufftAdjoint)
    )
    options, ortho = {"sensitivities": smaps[0], "units": "radians"}, np.sqrt(np.prod(shape) * 2 ** len(shape))
    samples = nfft.forward(omega.T, image[:, 0], **options).numpy()
    assert_close(samples, forward(image, omega, smaps=smaps).numpy(), 2e-3)
    assert_close(samples / ortho, forward(image, omega, smaps=smaps, norm="ortho").numpy(), 2e-3)
    assert_close(
        nfft.adjoint(omega.T, kdata, **options).numpy(), adjoint(kdata, omega, smaps=smaps)[:, 0].numpy(), 2e-3
    )
    omegas = torch.stack([omega, -omega / 2])
    samples = nfft.forward(omegas.mT, image[:, 0], per_item=True, **options).numpy()
    assert_close(samples, forward(image, omegas, smaps=smaps).numpy(), 2e-3)
    toeplitz = torchkbnufft.ToepNufft()(image[:1], torchkbnufft.calc_toeplitz_kernel(omega, shape), smaps=smaps)
    assert_close(nfft.normal(omega.T, image[:1, 0], **options).numpy(), toeplitz[:, 0].numpy(), 5e-3)
