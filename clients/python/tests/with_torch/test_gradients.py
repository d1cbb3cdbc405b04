import numpy as np
import pytest
import torch
from conftest import assert_close, matrix, noise
from nfft_service import ServiceError
from nfft_service import torch as nfft
from torch.autograd import gradcheck, gradgradcheck

pytestmark = pytest.mark.usefixtures("client")

DIRECTIONS = ["forward", "adjoint", "normal"]


def problem(random, direction, modes, points=(5,), batch=(), coils=None, frames=(), maps_frames=(), period=1):
    """The inputs by name, as tensors that want gradients."""
    coil_axis = (coils,) if coils else ()
    inputs = {"nodes": random.uniform(-0.45, 0.45, (*frames, *points, len(modes))) * period}
    if direction == "adjoint":
        inputs["samples"] = noise(random, *frames, *batch, *coil_axis, *points)
    else:
        inputs["coefficients"] = noise(random, *frames, *batch, *modes)
    if coils:
        inputs["sensitivities"] = noise(random, *maps_frames, coils, *modes)
    if direction != "forward":
        inputs["weights"] = random.random((*frames, *points))
    return {name: torch.tensor(each, requires_grad=True) for name, each in inputs.items()}


def check(direction, inputs, modes, checker=gradcheck, fast_mode=True, **options):
    def transform(*tensors):
        sizes = {"modes": modes} if direction == "adjoint" else {}
        return getattr(nfft, direction)(**dict(zip(inputs, tensors, strict=True)), **sizes, **options)

    torch.manual_seed(1)
    # The threads of a spreader add in no fixed order.
    assert checker(transform, tuple(inputs.values()), fast_mode=fast_mode, nondet_tol=1e-9)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_every_entry_of_the_jacobian_and_the_second_order(random, direction):
    inputs = problem(random, direction, (3, 2), points=(3,), coils=2)
    check(direction, inputs, (3, 2), fast_mode=False)
    check(direction, inputs, (3, 2), gradgradcheck)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    ("modes", "shapes", "options"),
    [
        ((7,), {}, {"sign": 1, "mode_order": "fft"}),
        ((5, 4), {"batch": (2, 3), "period": 9}, {"units": "radians", "sign": -1}),
        ((5, 4), {"points": (2, 3), "coils": 2, "batch": (2,), "period": 9}, {"units": "pixels", "mode_order": "fft"}),
        ((3, 4, 5), {"coils": 1, "period": 4}, {"period": [2, 3.5, 7], "sign": 1}),
        ((4, 3), {"period": 4}, {"period": 2.5}),
        ((5, 4), {"frames": (2,)}, {"per_item": True}),
        ((5, 4), {"frames": (2,), "batch": (2,), "coils": 2}, {"per_item": True, "mode_order": "fft"}),
        ((6,), {"frames": (2,), "maps_frames": (2,), "batch": (3,), "coils": 2, "points": (2, 4)}, {"per_item": True}),
    ],
)
def test_every_convention_and_layout(random, direction, modes, shapes, options):
    check(direction, problem(random, direction, modes, **shapes), modes, **options)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("frames", [(), (3,)])
def test_nodes_on_a_line_need_no_last_axis(random, direction, frames):
    inputs = problem(random, direction, (6,), batch=(2,), coils=2, frames=frames)
    inputs["nodes"] = inputs["nodes"].detach()[..., 0].requires_grad_()
    check(direction, inputs, 6, per_item=bool(frames))


def dense(direction, modes, nodes, sensitivities, weights=None, coefficients=None, samples=None):
    """The same in PyTorch's own operations, for one image."""
    axes = torch.meshgrid(*(torch.arange(size) - size // 2 for size in modes), indexing="ij")
    transform = torch.exp(-2j * np.pi * (nodes @ torch.stack(axes).flatten(1).to(nodes.dtype)))
    if direction != "adjoint":
        samples = (sensitivities * coefficients).flatten(1) @ transform.T
    if direction == "forward":
        return samples
    return (sensitivities.conj() * ((weights * samples) @ transform.conj()).unflatten(1, modes)).sum(0)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(("single", "error"), [(False, 3e-6), (True, 5e-5)])
def test_the_fast_transforms_gradients_are_those_of_the_exact_sum(random, direction, single, error):
    modes, narrow = (40, 33), {torch.float64: torch.float32, torch.complex128: torch.complex64}
    exact = problem(random, direction, modes, points=(1500,), coils=2)
    ours = {name: x.detach().to(narrow[x.dtype] if single else x.dtype).requires_grad_() for name, x in exact.items()}
    results = getattr(nfft, direction)(**ours), dense(direction, modes, **exact)
    assert results[0].dtype == (torch.complex64 if single else torch.complex128)
    target = torch.tensor(noise(random, *results[0].shape))
    for result in results:
        (result * target).real.sum().backward()
    for name in exact:
        assert_close(ours[name].grad.numpy(), exact[name].grad.numpy(force=True), error)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_plans_arrays_are_constants_unless_others_are_given(client, random, direction):
    inputs = problem(random, "normal", (5, 4), coils=2, frames=(2,))
    constants = {name: each.detach().numpy() for name, each in inputs.items() if name != "coefficients"}
    transform = getattr(nfft, direction)
    with client.plan(modes=(5, 4), per_item=True, sign=1, **constants) as plan:
        data = torch.tensor(noise(random, 2, 2, 5)) if direction == "adjoint" else inputs["coefficients"].detach()
        assert_close(transform(plan, data).numpy(), getattr(plan, direction)(data.numpy()))
        arguments = (data.requires_grad_(), inputs["sensitivities"])
        assert gradcheck(lambda data, maps: transform(plan, data, sensitivities=maps), arguments, fast_mode=True)

        before, after = (transform(plan, data).abs().sum() for _ in range(2))
        expected = torch.autograd.grad(before, data)[0]
        plan.sensitivities = plan.weights = None
        assert_close(torch.autograd.grad(after, data)[0].numpy(), expected.numpy())


def test_real_tensors_views_and_arrays_serve_as_inputs(random):
    nodes, image = random.uniform(-0.5, 0.5, (6, 2)), torch.tensor(random.random((3, 4)), requires_grad=True)
    assert gradcheck(lambda image: nfft.forward(nodes.astype(">f8")[::-1], image.T), image)
    conjugate = torch.tensor(noise(random, 6)).conj()
    expected = matrix(nodes, (3, 4)).conj().T @ conjugate.numpy(force=True)
    assert_close(nfft.adjoint(nodes.tolist(), conjugate, (3, 4)).numpy().ravel(), expected)
    assert nfft.forward(torch.tensor(nodes).bfloat16(), image.bfloat16()).dtype == torch.complex64
    assert_close(
        torch.func.grad(lambda image: nfft.forward(nodes, image).real.sum())(image.detach()).numpy().ravel(),
        matrix(nodes, (3, 4)).sum(0).real,
    )


def test_a_compiled_model_gets_the_same_gradient(random):
    inputs = problem(random, "normal", (4, 3), coils=2)

    def loss():
        return nfft.normal(**inputs).abs().sum()

    found = [torch.autograd.grad(each(), inputs["nodes"])[0] for each in (loss, torch.compile(loss, backend="eager"))]
    assert_close(*(each.numpy() for each in found))


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_adjoints_sign_is_the_clients(client, random, sign):
    nodes, samples = random.uniform(-0.5, 0.5, (9, 2)), noise(random, 9)
    assert_close(
        nfft.adjoint(nodes, samples, (3, 4), sign=sign).numpy(), client.adjoint(nodes, samples, (3, 4), sign=sign)
    )


def test_a_trajectory_is_learned(random):
    truth, image = torch.tensor(random.uniform(-0.4, 0.4, (20, 2))), torch.tensor(noise(random, 4, 8, 8))
    scan, nodes = nfft.forward(truth, image), (truth + 0.01).requires_grad_()
    optimizer = torch.optim.LBFGS([nodes], max_iter=60, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        value = (nfft.forward(nodes, image) - scan).abs().square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    assert_close(nodes.detach().numpy(), truth.numpy(), 1e-4)


def test_mistakes_are_named(client):
    nodes, samples = torch.zeros(5, 2), torch.ones(5)
    with pytest.raises(TypeError, match="modes: required"):
        nfft.adjoint(nodes, samples)
    with pytest.raises(TypeError, match="units, modes: a plan has its own"):
        nfft.adjoint(client.plan(nodes.numpy(), (4, 4)), samples, (4, 5), units="pixels")
    with pytest.raises(ServiceError, match="unit"):
        nfft.normal(nodes, torch.ones(4, 4), unit="radians")
    with pytest.raises(ServiceError, match="inputs.sensitivities"):
        nfft.forward(nodes, torch.ones(4, 4), sensitivities=torch.ones(2, 4, 5))
    with pytest.raises(ServiceError, match="inputs.nodes"):
        nfft.forward(nodes + 1j, torch.ones(4, 4))
