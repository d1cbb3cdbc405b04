from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Input, StoredArray
from .options import Modes, SolverOptions
from .quantities import measure
from .repeated import RepeatedOperation
from .resident import ResidentArray
from .results import Result
from .spec_generated import DensityOptions, InverseOptions
from .units import reconcile

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator
    from typing_extensions import Unpack

    from .client import Client


class Plan:
    """Transforms on one set of nodes, which travel once and stay sorted on the worker. `Client.plan` makes one.

    `sign` is that of `forward`, and `adjoint` takes the opposite, so the two are always each other's adjoint.
    """

    def __init__(self, client: Client, nodes: ArrayLike, modes: Modes, options: Mapping[str, Any]) -> None:
        self._client = client
        stated = {name: value for name, value in options.items() if value is not None}
        plain_options, inputs = reconcile(stated, {"nodes": nodes})
        self._nodes = ResidentArray(client, inputs["nodes"].converted())
        self.modes: tuple[int, ...] = tuple(np.atleast_1d(modes).tolist())
        shape = self._nodes.values.shape
        self.samples_shape: tuple[int, ...] = shape[:-1] if len(shape) > 1 else shape
        self._take_options(plain_options)

    def __enter__(self) -> Plan:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the nodes on the server, which also happens when the plan is dropped and at exit."""
        self._nodes.release()

    @property
    def nodes(self) -> StoredArray:
        return self._nodes.stored()

    def forward(self, coefficients: Input, *, out: NDArray[Any] | None = None) -> Result:
        """Here and below, `out` is an array of the result's shape and type, which the result is then a view of."""
        return self._forward.run({"nodes": self._nodes, "coefficients": coefficients}, out)

    def adjoint(self, samples: Input, *, weights: Input | None = None, out: NDArray[Any] | None = None) -> Result:
        return self._adjoint.run({"nodes": self._nodes, "samples": samples, "weights": weights}, out)

    def density(self, *, iterations: int | None = None, out: NDArray[Any] | None = None) -> Result:
        options = self._options_among(DensityOptions.__optional_keys__)
        return self._operation("density", options, iterations=iterations).run({"nodes": self._nodes}, out)

    def inverse(
        self,
        samples: Input,
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
        out: NDArray[Any] | None = None,
        **solver: Unpack[SolverOptions],
    ) -> Result:
        inverse = self._operation("inverse", self._options_among(InverseOptions.__optional_keys__), **solver)
        data = {"samples": samples, "weights": weights, "sensitivities": sensitivities}
        return inverse.run({"nodes": self._nodes, **data}, out)

    def linear_operator(self) -> LinearOperator[np.complexfloating[Any, Any]]:
        """`forward` as SciPy's operator on flat vectors. A product with a matrix is one call."""
        from scipy.sparse.linalg import LinearOperator

        precision = self._options.get("precision", "double")
        # An operator has one type, whatever the type of its vectors.
        plan = copy.copy(self)
        plan._take_options({**self._options, "precision": precision})

        # Unlike local functions, these can be pickled.
        times = functools.partial(_on_columns, plan.forward, self.modes)
        adjoint_times = functools.partial(_on_columns, plan.adjoint, self.samples_shape)
        return LinearOperator(
            (math.prod(self.samples_shape), math.prod(self.modes)),
            matvec=times,
            matmat=times,
            rmatvec=adjoint_times,
            rmatmat=adjoint_times,
            dtype=np.complex64 if precision == "single" else np.complex128,
        )

    def _options_among(self, names: Collection[str]) -> dict[str, Any]:
        return {name: value for name, value in self._options.items() if name in names}

    def _take_options(self, options: dict[str, Any]) -> None:
        self._options = options
        self._forward = self._operation("forward", options)
        self._adjoint = self._operation("adjoint", options, sign=-options.get("sign", -1))

    def _operation(self, name: str, options: Mapping[str, Any], **changes: Any) -> RepeatedOperation:
        return RepeatedOperation(self._client, name, {"modes": self.modes, **options, **changes})


def _on_columns(transform: Callable[[Input], Result], shape: tuple[int, ...], columns: NDArray[Any]) -> NDArray[Any]:
    batch = transform(measure("x", columns).converted().T.reshape(-1, *shape))
    return np.asarray(batch).reshape(len(batch), -1).T
