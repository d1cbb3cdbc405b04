"""What a call asks for, worked out once for all the inputs of the same shapes and types."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import StoredArray, Values
from ..bodies import encode_json
from .frames import Frame, aligned, framed
from .record import CompletedCall

Inputs = Mapping[str, Values | StoredArray]
Outcome = tuple[CompletedCall, dict[str, NDArray[Any]]]


class Request:
    def __init__(self, spec: Mapping[str, Any], inputs: Inputs) -> None:
        stored = {name: {"id": each.id} for name, each in inputs.items() if isinstance(each, StoredArray)}
        arrays = {name: each for name, each in inputs.items() if not isinstance(each, StoredArray)}
        self.spec = {**spec, "inputs": stored}
        self.spec_json = encode_json(self.spec)
        # What the API chooses a worker by.
        self.route = (str(spec.get("backend", "auto")), stored["nodes"]["id"] if "nodes" in stored else None)
        self._names = list(arrays)
        # The client puts values in C order as it copies them, on several threads, where a worker would use one.
        layouts = [
            {"name": name, "descr": array.dtype.str, "shape": array.shape, "fortranOrder": False}
            for name, array in arrays.items()
        ]
        self._members = b'"spec":%b,"arrays":%b' % (self.spec_json, encode_json(layouts))
        self.offsets: list[int] = []
        self.input_bytes = 0
        for array in arrays.values():
            self.offsets.append(aligned(self.input_bytes))
            self.input_bytes = self.offsets[-1] + array.nbytes
        # Known once it has been answered.
        self.output_layouts: list[Frame] = []
        self.output_bytes = 0

    def values(self, inputs: Inputs) -> list[Values]:
        """The inputs that travel."""
        arrays: Any = inputs
        return [arrays[name] for name in self._names]

    def frame(self, further_members: bytes = b"") -> bytes:
        return framed(b"{%b%b}" % (self._members, further_members))


def outputs_for(
    layouts: list[Frame], out: NDArray[Any] | None, *, any_strides: bool = False
) -> dict[str, NDArray[Any]]:
    """Arrays to receive an answer's values. The first is `out`, if it fits."""
    outputs: dict[str, NDArray[Any]] = {}
    for layout in layouts:
        shape, descr = tuple(layout["shape"]), layout["descr"]
        fits = out is not None and out.shape == shape and out.dtype == descr and (any_strides or out.flags.c_contiguous)
        outputs[layout["name"]] = out if fits and out is not None else np.empty(shape, descr)
        out = None
    return outputs
