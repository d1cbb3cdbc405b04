"""The forward transform, its adjoint and their product, with one set of options."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import NDArray

from .options import options_among
from .repeated import RepeatedOperation
from .results import Result
from .spec_generated import NormalOptions

if TYPE_CHECKING:
    from .client import Client

Direction = Literal["forward", "adjoint", "normal"]


def modes_of(image_shape: Sequence[int] | None, nodes_shape: Sequence[int], *, per_item: bool) -> tuple[int, ...]:
    """The last axes of an image or of maps, one for each column of the nodes."""
    if image_shape is None:
        raise TypeError("modes: required, unless there are sensitivities")
    dimensions = nodes_shape[-1] if len(nodes_shape) > 1 + per_item else 1
    return tuple(image_shape[-dimensions:])


class Transforms:
    """`sign` is that of `forward`, and `adjoint` takes the opposite, so the two are always each other's adjoint."""

    def __init__(self, client: Client, modes: tuple[int, ...], options: Mapping[str, Any]) -> None:
        self.modes, self.options = modes, options
        self.sign: int = options.get("sign", -1)
        self.per_item = bool(options.get("per_item"))
        own_options = {
            "forward": options,
            "adjoint": {**options, "sign": -self.sign},
            "normal": options_among(options, NormalOptions),
        }
        self._operations = {
            name: RepeatedOperation(client, name, {"modes": modes, **each}) for name, each in own_options.items()
        }

    def run(self, direction: Direction, inputs: Mapping[str, Any], out: NDArray[Any] | None = None) -> Result:
        return self._operations[direction].run(inputs, out)
