"""`forward`, `adjoint` and `normal` on PyTorch's tensors, differentiable in every input and to any order.

Each takes the arguments of the `Client` method of its name, and runs as a call. In place of the nodes it also takes a
`Plan`, whose nodes, maps and weights are constants that stay on the worker's device.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from .client import Client, default_client
from .options import Modes, TransformOptions
from .plan import Plan
from .quantities import plain_numbers
from .resident import ResidentArray
from .spec_generated import NormalOptions
from .transforms import Direction, Transforms, modes_of

if TYPE_CHECKING:
    from typing import TypeAlias

    from typing_extensions import Unpack

    TensorLike: TypeAlias = Tensor | ArrayLike
    # A tensor travels with each call, and may get a gradient. A plan's array does neither.
    _Factor: TypeAlias = Tensor | ResidentArray | None


_Function = TypeVar("_Function")


def _never_compiled(function: _Function) -> _Function:
    """`torch.compile` would try to turn the client's use of NumPy into tensors."""
    return cast(_Function, torch.compiler.disable(function))


@_never_compiled
def forward(
    nodes: TensorLike | Plan,
    coefficients: TensorLike,
    *,
    sensitivities: TensorLike | None = None,
    client: Client | None = None,
    **options: Unpack[TransformOptions],
) -> Tensor:
    """Coefficients to samples. Here and below, the result is on the device of the second argument."""
    data = _tensor("coefficients", coefficients)
    return _operator_for(nodes, data, None, sensitivities, None, client, options).apply("forward", data)


@_never_compiled
def adjoint(
    nodes: TensorLike | Plan,
    samples: TensorLike,
    modes: Modes | None = None,
    *,
    weights: TensorLike | None = None,
    sensitivities: TensorLike | None = None,
    client: Client | None = None,
    **options: Unpack[TransformOptions],
) -> Tensor:
    """Samples to coefficients. `modes` may be left out with a plan or with maps."""
    # An operator's sign is that of its `forward`.
    sign = options.get("sign")
    operator = _operator_for(nodes, None, modes, sensitivities, weights, client, {**options, "sign": sign and -sign})
    return operator.apply("adjoint", _tensor("samples", samples))


@_never_compiled
def normal(
    nodes: TensorLike | Plan,
    coefficients: TensorLike,
    *,
    weights: TensorLike | None = None,
    sensitivities: TensorLike | None = None,
    client: Client | None = None,
    **options: Unpack[NormalOptions],
) -> Tensor:
    """`adjoint` after `forward`, in one call."""
    data = _tensor("coefficients", coefficients)
    return _operator_for(nodes, data, None, sensitivities, weights, client, options).apply("normal", data)


def _tensor(name: str, value: TensorLike) -> Tensor:
    """In a type that NumPy has too. The data and the maps are complex, so that their gradients may be."""
    tensor: Tensor = value
    if not isinstance(value, Tensor):
        array = plain_numbers(name, value)
        tensor = torch.from_numpy(array.astype(array.dtype.newbyteorder("="), order="C"))
    # As in the service, integers count as double precision.
    least = torch.float32 if tensor.is_floating_point() or tensor.is_complex() else torch.float64
    dtype = torch.promote_types(tensor.dtype, least)
    return tensor.to(dtype if name in ("nodes", "weights") else torch.promote_types(dtype, torch.complex64))


def _operator_for(
    nodes: TensorLike | Plan,
    coefficients: Tensor | None,
    modes: Modes | None,
    sensitivities: TensorLike | None,
    weights: TensorLike | None,
    client: Client | None,
    options: Mapping[str, Any],
) -> _Operator:
    given = {"sensitivities": sensitivities, "weights": weights}
    factors = {name: None if each is None else _tensor(name, each) for name, each in given.items()}
    stated = {name: value for name, value in options.items() if value is not None}
    sizes = None if modes is None else tuple(np.atleast_1d(modes).tolist())
    if isinstance(nodes, Plan):
        if fixed := [*stated, *["client"] * (client is not None), *["modes"] * (sizes not in (None, nodes.modes))]:
            raise TypeError(f"{', '.join(fixed)}: a plan has its own, so pass this to `Client.plan`")
        return _Operator(nodes._transforms, **nodes._inputs(**factors))

    points = _tensor("nodes", nodes)
    if sizes is None:
        image = factors["sensitivities"] if coefficients is None else coefficients
        sizes = modes_of(None if image is None else image.shape, points.shape, per_item=bool(stated.get("per_item")))
    return _Operator(Transforms(client or default_client(), sizes, stated), points, **factors)


@dataclass(frozen=True)
class _Operator:
    """A, which multiplies by the maps and then transforms, and the weights W.

    Every gradient in the nodes or the maps is one of Re⟨samples, A image⟩ for some image and samples. They are written
    with `apply` and PyTorch's own operations, so they can be differentiated in turn.
    """

    transforms: Transforms
    nodes: Tensor | ResidentArray
    sensitivities: _Factor = None
    weights: _Factor = None

    def apply(self, direction: Direction, data: Tensor) -> Tensor:
        weights = None if direction == "forward" else self.weights
        return _Transform.apply(self.transforms, direction, data, self.nodes, self.sensitivities, weights)

    def weighted(self, samples: Tensor) -> Tensor:
        if self.weights is None:
            return samples
        weights = self.weights if isinstance(self.weights, Tensor) else _tensor("weights", self.weights.values)
        first = int(self.transforms.per_item)
        batch = (1,) * (samples.ndim - weights.ndim)
        return samples * weights.to(samples.device).reshape(weights.shape[:first] + batch + weights.shape[first:])

    def nodes_gradient(self, image: Tensor, samples: Tensor) -> Tensor:
        """Moving a node along an axis multiplies each mode's term by i times the mode's frequency on that axis."""
        assert isinstance(self.nodes, Tensor)
        first = int(self.transforms.per_item)
        slopes = torch.stack([image * (1j * each) for each in self._frequencies(image)], first)
        terms = (samples.conj().unsqueeze(first) * self.apply("forward", slopes)).real.movedim(first, -1)
        return self.sum_over_batch(terms if self.nodes.ndim > first + 1 else terms[..., 0], self.nodes)

    def sensitivities_gradient(self, image: Tensor, samples: Tensor) -> Tensor:
        assert isinstance(self.sensitivities, Tensor)
        dimensions = len(self.transforms.modes)
        coil_images = _Operator(self.transforms, self.nodes).apply("adjoint", samples)
        terms = coil_images * image.conj().unsqueeze(-dimensions - 1)
        return self.sum_over_batch(terms, self.sensitivities, is_shared=self.sensitivities.ndim == dimensions + 1)

    def sum_over_batch(self, terms: Tensor, like: Tensor, *, is_shared: bool = False) -> Tensor:
        """Sums the axes that `like` lacks. They come first, or after the items if each item has its own."""
        first = int(self.transforms.per_item and not is_shared)
        # PyTorch would take an empty list of axes for all of them.
        axes = tuple(range(first, first + terms.ndim - like.ndim))
        return (terms.sum(axes) if axes else terms).to(like.device)

    def _frequencies(self, image: Tensor) -> list[Tensor]:
        """For each axis, the phase that each mode gains over a unit of the nodes, shaped to multiply an image."""
        modes, options = self.transforms.modes, self.transforms.options
        period = options.get("period", {"radians": math.tau, "pixels": modes}.get(options.get("units", "cycles"), 1))
        frequencies = []
        for axis, (size, length) in enumerate(zip(modes, np.broadcast_to(period, len(modes)).tolist(), strict=True)):
            numbers = torch.arange(size, dtype=image.real.dtype, device=image.device) - size // 2
            if options.get("mode_order") == "fft":
                numbers = torch.fft.ifftshift(numbers)
            scale = self.transforms.sign * math.tau / length
            frequencies.append(scale * numbers.reshape(size, *[1] * (len(modes) - 1 - axis)))
        return frequencies


class _Transform(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(transforms: Transforms, direction: Direction, data: Tensor, *factors: _Factor) -> Tensor:
        names = ("samples" if direction == "adjoint" else "coefficients", "nodes", "sensitivities", "weights")
        inputs = [each.numpy(force=True) if isinstance(each, Tensor) else each for each in (data, *factors)]
        result = transforms.run(direction, dict(zip(names, inputs, strict=True)))
        return torch.from_numpy(np.asarray(result)).to(data.device)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.transforms, ctx.direction, data, *factors = inputs
        ctx.constants = [None if isinstance(each, Tensor) else each for each in factors]
        # The transform is linear in the data, so only the other gradients need it kept.
        needs_data = any(ctx.needs_input_grad[3:])
        ctx.save_for_backward(data if needs_data else None, *[x if isinstance(x, Tensor) else None for x in factors])

    @staticmethod
    @_never_compiled
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        data, *tensors = ctx.saved_tensors
        factors = [constant if each is None else each for each, constant in zip(tensors, ctx.constants, strict=True)]
        operator = _Operator(ctx.transforms, *factors)
        needs_data, needs_nodes, needs_maps, needs_weights = ctx.needs_input_grad[2:]
        of_data = of_weights = None

        # The loss changes as the sum of Re⟨samples, A image⟩ over these pairs.
        pairs: list[tuple[Tensor, Tensor]] = []
        if ctx.direction == "forward":
            of_data = operator.apply("adjoint", gradient) if needs_data else None
            pairs = [(data, gradient)]
        elif ctx.direction == "adjoint":
            if needs_data or needs_weights:
                projected = operator.apply("forward", gradient)
                of_data = operator.weighted(projected) if needs_data else None
                of_weights = (data.conj() * projected).real if needs_weights else None
            if needs_nodes or needs_maps:
                pairs = [(gradient, operator.weighted(data))]
        else:
            of_data = operator.apply("normal", gradient) if needs_data else None
            if needs_nodes or needs_maps or needs_weights:
                samples, projected = operator.apply("forward", data), operator.apply("forward", gradient)
                of_weights = (samples.conj() * projected).real if needs_weights else None
                pairs = [(gradient, operator.weighted(samples)), (data, operator.weighted(projected))]

        of_nodes = sum(operator.nodes_gradient(*pair) for pair in pairs) if needs_nodes else None
        of_maps = sum(operator.sensitivities_gradient(*pair) for pair in pairs) if needs_maps else None
        if needs_weights:
            of_weights = operator.sum_over_batch(of_weights, operator.weights)
        return None, None, of_data, of_nodes, of_maps, of_weights
