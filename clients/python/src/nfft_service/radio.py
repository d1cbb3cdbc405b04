"""Wide-field radio imaging: the client's methods, and observations that stay on the server for major cycles."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from .arrays import Input, StoredArray
from .options import Modes, split_arguments
from .repeated import RepeatedOperation
from .resident import ResidentArray
from .results import Result
from .spec_generated import ImageOptions, PredictOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .client import Client


def _both_axes(modes: Modes | None) -> Any:
    return modes if modes is None or np.ndim(modes) else (modes, modes)


class RadioMethods:
    """The methods that `Client` has for radio astronomy. All of them need the option `pixel_size`, in radians.

    `uvw` is (rows, 3) in metres and `channels` is in Hz. Visibilities are (…, rows, channels). So are `weights` and
    `flags`, or they are (rows, channels) and serve every item. One number for `modes` makes a square image.
    """

    def image(
        self,
        uvw: Input,
        channels: Input,
        visibilities: Input | None = None,
        modes: Modes | None = None,
        *,
        weights: Input | None = None,
        flags: Input | None = None,
        model: Input | None = None,
        keep: bool = True,
        out: NDArray[Any] | None = None,
        **options: Unpack[ImageOptions],
    ) -> Result:
        """I[l, m] = Σ Re(weight · V · exp(+2πi (ul + vm - w(n - 1)))) / n, less the prediction of a `model`."""
        inputs = {"uvw": uvw, "channels": channels, "visibilities": visibilities, "weights": weights, "flags": flags}
        arguments = {**inputs, "model": model, "modes": _both_axes(modes), **options}
        return cast(Result, cast("Client", self).run("image", keep=keep, out=out, **arguments))

    def predict(
        self,
        uvw: Input,
        channels: Input,
        image: Input,
        *,
        weights: Input | None = None,
        flags: Input | None = None,
        keep: bool = True,
        out: NDArray[Any] | None = None,
        **options: Unpack[PredictOptions],
    ) -> Result:
        """The visibilities of a real image (…, N₁, N₂). It is the adjoint of `image`."""
        arguments = {"uvw": uvw, "channels": channels, "image": image, "weights": weights, "flags": flags, **options}
        return cast(Result, cast("Client", self).run("predict", keep=keep, out=out, **arguments))

    def observation(
        self,
        uvw: Input,
        channels: Input,
        visibilities: Input,
        modes: Modes,
        *,
        weights: Input | None = None,
        flags: Input | None = None,
        **options: Unpack[PredictOptions],
    ) -> Observation:
        """For many images of the same visibilities, as in major cycles."""
        inputs = {"uvw": uvw, "channels": channels, "visibilities": visibilities, "weights": weights, "flags": flags}
        return Observation(cast("Client", self), {**inputs, "modes": _both_axes(modes), **options})


class Observation:
    """Visibilities that travel once and stay sorted on the worker. `Client.observation` makes one.

    Its images are sums, which `report["weightSums"]` turns into flux per beam.
    """

    def __init__(self, client: Client, arguments: Mapping[str, Any]) -> None:
        fields, inputs = split_arguments("image", arguments)
        del fields["operation"]
        self._arrays: dict[str, StoredArray | ResidentArray] = {}
        for name, measured in inputs.items():
            array = measured.ready()
            self._arrays[name] = array if isinstance(array, StoredArray) else ResidentArray(client, array)
        self._image = RepeatedOperation(client, "image", fields)
        self._psf = RepeatedOperation(client, "image", {**fields, "psf": True})

    def __enter__(self) -> Observation:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the arrays that it has stored, which also happens when it is dropped and at exit."""
        for array in self._arrays.values():
            if isinstance(array, ResidentArray):
                array.release()

    def image(self, model: Input | None = None, *, out: NDArray[Any] | None = None) -> Result:
        """The dirty image, or that of what a model leaves. Only the model and the result travel."""
        return self._image.run({**self._arrays, "model": model}, out)

    def psf(self, *, out: NDArray[Any] | None = None) -> Result:
        """The dirty beam: the image of a source of flux 1 at the middle pixel."""
        return self._psf.run(self._arrays, out)
