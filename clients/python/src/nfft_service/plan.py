from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Input, StoredArray
from .options import Modes, SolverOptions, options_among
from .quantities import Measured, measure
from .repeated import RepeatedOperation
from .resident import ResidentArray
from .results import Result
from .spec_generated import DensityOptions, InverseOptions
from .transforms import Transforms, modes_of
from .units import reconcile

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator
    from typing_extensions import Unpack

    from .client import Client


class Plan:
    """Transforms with one set of nodes, weights and maps, which travel once and stay on the worker's device.

    `Client.plan` makes one. `sign` is that of `forward`, and `adjoint` takes the opposite, so without weights the two
    are each other's adjoint.
    """

    def __init__(
        self,
        client: Client,
        nodes: Input,
        modes: Modes | None,
        options: Mapping[str, Any],
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
    ) -> None:
        self._client = client
        stated = {name: value for name, value in options.items() if value is not None}
        plain_options, inputs = reconcile(stated, {"nodes": nodes})
        self._nodes = self._resident(inputs["nodes"])
        self._weights: ResidentArray | None
        self._sensitivities: ResidentArray | None
        self.weights, self.sensitivities = weights, sensitivities
        if modes is None:
            maps_shape = None if self._sensitivities is None else self._sensitivities.values.shape
            modes = modes_of(maps_shape, self._nodes.values.shape, per_item=bool(stated.get("per_item")))
        self.modes: tuple[int, ...] = tuple(np.atleast_1d(modes).tolist())
        self._transforms = Transforms(client, self.modes, plain_options)

    def __enter__(self) -> Plan:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the plan's arrays on the server, which also happens when the plan is dropped and at exit."""
        for resident in (self._nodes, self._weights, self._sensitivities):
            if resident is not None:
                resident.release()

    @property
    def nodes(self) -> StoredArray:
        return self._nodes.stored()

    @property
    def weights(self) -> StoredArray | None:
        """Assign an array or None to change them. Like the nodes, they are copied."""
        return None if self._weights is None else self._weights.stored()

    @weights.setter
    def weights(self, weights: Input | None) -> None:
        self._weights = None if weights is None else self._resident(measure("weights", weights))

    @property
    def sensitivities(self) -> StoredArray | None:
        """Assign an array or None to change them. Like the nodes, they are copied."""
        return None if self._sensitivities is None else self._sensitivities.stored()

    @sensitivities.setter
    def sensitivities(self, maps: Input | None) -> None:
        self._sensitivities = None if maps is None else self._resident(measure("sensitivities", maps))

    @property
    def samples_shape(self) -> tuple[int, ...]:
        """That of `forward`'s result without a batch: the frames with `per_item`, any coils, and the nodes' axes."""
        shape, first = self._nodes.values.shape, len(self._frames)
        points = shape[first:-1] or shape[first:]
        maps_shape = () if self._sensitivities is None else self._sensitivities.values.shape
        return (*self._frames, *maps_shape[: -len(self.modes)][-1:], *points)

    def forward(
        self, coefficients: Input, *, sensitivities: Input | None = None, out: NDArray[Any] | None = None
    ) -> Result:
        """Here and below, `weights` and `sensitivities` take the place of the plan's own for this one transform.

        `out` is an array of the result's shape and type, which the result is then a view of.
        """
        inputs = self._inputs(coefficients=coefficients, sensitivities=sensitivities)
        return self._transforms.run("forward", inputs, out)

    def adjoint(
        self,
        samples: Input,
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
        out: NDArray[Any] | None = None,
    ) -> Result:
        inputs = self._inputs(samples=samples, weights=weights, sensitivities=sensitivities)
        return self._transforms.run("adjoint", inputs, out)

    def normal(
        self,
        coefficients: Input,
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
        out: NDArray[Any] | None = None,
    ) -> Result:
        """`adjoint` after `forward`, in one call whose samples never leave the device."""
        inputs = self._inputs(coefficients=coefficients, weights=weights, sensitivities=sensitivities)
        return self._transforms.run("normal", inputs, out)

    def density(self, *, iterations: int | None = None, out: NDArray[Any] | None = None) -> Result:
        return self._operation("density", DensityOptions, iterations=iterations).run(self._inputs(), out)

    def inverse(
        self,
        samples: Input,
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
        initial: Input | None = None,
        prior: Input | None = None,
        out: NDArray[Any] | None = None,
        **solver: Unpack[SolverOptions],
    ) -> Result:
        inputs = self._inputs(samples=samples, weights=weights, sensitivities=sensitivities)
        inverse = self._operation("inverse", InverseOptions, **solver)
        return inverse.run({**inputs, "initial": initial, "prior": prior}, out)

    def linear_operator(self) -> LinearOperator[np.complexfloating[Any, Any]]:
        """`forward` as SciPy's operator on flat vectors, with the present maps and without the weights.

        A product with a matrix is one call.
        """
        from scipy.sparse.linalg import LinearOperator

        # An operator has one type, whatever the type of its vectors.
        precision = self._transforms.options.get("precision", "double")
        plan = self._with_options(precision=precision)
        plan.weights = None

        # Unlike local functions, these can be pickled.
        shape, batch_axis = (*self._frames, *self.modes), len(self._frames)
        times = functools.partial(_on_columns, plan.forward, shape, batch_axis)
        adjoint_times = functools.partial(_on_columns, plan.adjoint, self.samples_shape, batch_axis)
        return LinearOperator(
            (math.prod(self.samples_shape), math.prod(shape)),
            matvec=times,
            matmat=times,
            rmatvec=adjoint_times,
            rmatmat=adjoint_times,
            dtype=np.complex64 if precision == "single" else np.complex128,
        )

    @property
    def _frames(self) -> tuple[int, ...]:
        return self._nodes.values.shape[:1] if self._transforms.per_item else ()

    def _resident(self, array: Measured) -> ResidentArray:
        if isinstance(stored := array.numbers, StoredArray):
            # The plan must be able to store it again, should it expire.
            return ResidentArray(self._client, self._client.download(stored), borrowed=stored)
        return ResidentArray(self._client, array.converted())

    def _inputs(self, **given: Any) -> dict[str, Any]:
        """The nodes and `given`, in which None stands for the plan's own array."""
        own = {"weights": self._weights, "sensitivities": self._sensitivities}
        return {"nodes": self._nodes} | {name: own.get(name) if each is None else each for name, each in given.items()}

    def _with_options(self, **changes: Any) -> Plan:
        """A plan that shares this one's arrays."""
        plan = copy.copy(self)
        plan._transforms = Transforms(self._client, self.modes, {**self._transforms.options, **changes})
        return plan

    def _operation(self, name: str, known: Any, **changes: Any) -> RepeatedOperation:
        options = options_among(self._transforms.options, known)
        return RepeatedOperation(self._client, name, {"modes": self.modes, **options, **changes})


def _on_columns(
    transform: Callable[[Input], Result], shape: tuple[int, ...], batch_axis: int, columns: NDArray[Any]
) -> NDArray[Any]:
    batch = transform(np.moveaxis(measure("x", columns).converted().reshape(*shape, -1), -1, batch_axis))
    return np.moveaxis(np.asarray(batch), batch_axis, -1).reshape(-1, batch.shape[batch_axis])
