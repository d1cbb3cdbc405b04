"""BART's .cfl and .hdr files, in the service's axes. docs/migrating.md has the table of them."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .quantities import array_of

Name = str | os.PathLike[str]
Kind = Literal["nodes", "samples", "weights", "coefficients", "sensitivities"]

_TYPE = np.dtype("<c8")
_DIMENSIONS = 16
# BART's dimensions. The first three are space, or else a trajectory's coordinate, readout and spoke.
_COILS, _SETS_OF_MAPS, _TIME = 3, 4, 10
# Every dimension after the sets of maps counts frames: echoes, times, slices and so on.
_FRAME_AXES = _DIMENSIONS - 1 - _SETS_OF_MAPS
_IMAGES = ("coefficients", "sensitivities")
_OF_COILS = ("samples", "sensitivities")
# In image sizes. Gradient delays take nodes a little past 0.5; those far beyond would fold onto others.
_FURTHEST_REACH = 0.6
# The most axes that each kind has after frames and coils.
_LAST_AXES = {
    "nodes": (3, "(spokes, readout, d), with d at most 3,"),
    **dict.fromkeys(("samples", "weights"), (2, "(spokes, readout)")),
    **dict.fromkeys(_IMAGES, (3, "1 to 3 axes of space")),
}


def read_cfl(name: Name) -> NDArray[np.complex64]:
    """The file as BART has it: axis i is dimension i, and the last ones are left out while their size is 1."""
    header, data = _paths(name)
    found = re.search(r"^# Dimensions\s*\n([\d \t]*\d)[ \t]*$", header.read_text("latin-1"), re.MULTILINE)
    if not found:
        raise ValueError(f"{header}: expected BART's header, with the sizes on the line after '# Dimensions'")
    sizes = [int(size) for size in found[1].split()]
    while len(sizes) > 1 and sizes[-1] == 1:
        sizes.pop()
    if (length := data.stat().st_size) != (expected := math.prod(sizes) * _TYPE.itemsize):
        raise ValueError(f"{data}: expected {expected} bytes for the sizes {tuple(sizes)} in its header, got {length}")
    return np.fromfile(data, _TYPE).reshape(sizes, order="F")


def write_cfl(name: Name, array: ArrayLike) -> None:
    """Writes axis i as dimension i, in single precision, which is all that the format has."""
    values = array_of("array", array)
    if values.ndim > _DIMENSIONS:
        raise ValueError(f"array: expected at most {_DIMENSIONS} axes, got {values.ndim}")
    header, data = _paths(name)
    np.ascontiguousarray(values.T, _TYPE).tofile(data)
    header.write_text(f"# Dimensions\n{' '.join(map(str, _padded(values.shape, _DIMENSIONS)))}\n")


def read(name: Name, kind: Kind) -> NDArray[Any]:
    """The file as the input `kind`. Frames and coils come first, each if there are several. Maps always have coils.

    Nodes are in `units="pixels"`, and have no column for a last coordinate that is 0 throughout.
    """
    values = _with_leading_axes(_read_whole(name, kind), keeps_coil=kind == "sensitivities")
    if kind == "nodes":
        return values[..., : _dimensions_of_nodes(values)]
    return _in_dimensions(values, _dimensions_of_images(values)) if kind in _IMAGES else values


def read_scan(
    trajectory: Name,
    kspace: Name,
    sensitivities: Name | None = None,
    *,
    pattern: Name | None = None,
    modes: Sequence[int] | None = None,
) -> dict[str, Any]:
    """The files of `bart pics -t` as the keyword arguments of `Client.adjoint` and `Client.inverse`.

    `modes` defaults to the size of the maps, or else to the smallest even size that holds the trajectory, as in BART.
    `pattern` is the file of `-p`, whose squares are the weights.
    """
    names: dict[Kind, Name | None] = {"nodes": trajectory, "samples": kspace}
    names |= {"sensitivities": sensitivities, "weights": pattern}
    files = {kind: _read_whole(name, kind) for kind, name in names.items() if name is not None}
    per_item = any(_frames_of(values) for kind, values in files.items() if kind != "samples")
    scan: dict[str, Any] = {}
    for kind, values in files.items():
        # Where the trajectory changes, the service wants nodes and weights for every frame.
        if _frames_of(values) or (per_item and kind != "sensitivities"):
            values = _with_frames_of(files["samples"], values, names[kind])
        scan[kind] = _with_leading_axes(values, keeps_coil=sensitivities is not None and kind in _OF_COILS)
    if pattern is not None:
        scan["weights"] = scan["weights"] ** 2

    dimensions = _dimensions_of_nodes(scan["nodes"])
    if sensitivities is not None:
        dimensions = max(dimensions, _dimensions_of_images(scan["sensitivities"]), len(modes or ()))
        scan["sensitivities"] = _in_dimensions(scan["sensitivities"], dimensions)
        modes = modes or scan["sensitivities"].shape[-dimensions:]
    reaches = np.abs(scan["nodes"]).reshape(-1, 3).max(axis=0, initial=0)
    modes = modes or [max(2 * math.ceil(reach), 1) for reach in reaches[:dimensions]]
    for axis, reach, size in zip("xyz", reaches, modes, strict=False):
        if reach > _FURTHEST_REACH * size:
            raise ValueError(
                f"{trajectory}: k{axis} reaches {reach:g}, but an image of {tuple(modes)} ends at {size / 2:g}; "
                "scale it with `bart scale`, or enlarge the image"
            )
    scan["nodes"] = scan["nodes"][..., : max(dimensions, len(modes))]
    return {**scan, "modes": tuple(modes), "units": "pixels", "per_item": per_item}


def write(name: Name, array: ArrayLike, kind: Kind, *, frames: bool = False, coils: bool = False) -> None:
    """The reverse of `read`. `frames` and `coils` say that the array begins with such an axis; frames become time.

    Maps always have coils. Nodes must be in pixels. One axis of nodes, (M, d), becomes one spoke.
    """
    _check_kind(kind)
    values = array_of(kind, array)
    coils = coils or kind == "sensitivities"
    leading, rest = values.shape[: frames + coils], values.shape[frames + coils :]
    if kind == "nodes" and len(rest) == 1:
        rest = (*rest, 1)
    most_axes, meaning = _LAST_AXES[kind]
    if not 1 <= len(rest) <= most_axes or (kind == "nodes" and rest[-1] > 3):
        raise ValueError(
            f"{kind}: expected {meaning} after the axes of frames={frames} and coils={coils}, "
            f"got the shape {values.shape}"
        )
    counts = (leading[0] if frames else 1, leading[-1] if coils else 1)
    if kind in _IMAGES:
        values = values.reshape(*counts, *_padded(rest, 3)).swapaxes(-3, -1)
    elif kind == "nodes":
        values = np.pad(values.reshape(*counts, -1, *rest[-2:]), [(0, 0)] * 4 + [(0, 3 - rest[-1])])
    else:
        values = values.reshape(*counts, -1, rest[-1], 1)
    write_cfl(name, np.expand_dims(values.T, tuple(range(_COILS + 1, _TIME))))


def _paths(name: Name) -> tuple[Path, Path]:
    stem = re.sub(r"\.(cfl|hdr)$", "", os.fspath(name))
    return Path(f"{stem}.hdr"), Path(f"{stem}.cfl")


def _padded(sizes: tuple[int, ...], length: int) -> tuple[int, ...]:
    return (*sizes, *[1] * (length - len(sizes)))


def _check_kind(kind: str) -> None:
    if kind not in get_args(Kind):
        raise ValueError(f"kind: expected one of {', '.join(get_args(Kind))}, got {kind!r}")


def _read_whole(name: Name, kind: Kind) -> NDArray[Any]:
    """Every axis of frames, the coils, and then (spokes, readout, 3), (spokes, readout) or (x, y, z)."""
    _check_kind(kind)
    values = read_cfl(name)
    sizes = _padded(values.shape, _DIMENSIONS)

    def require(dimension: int, size: int, meaning: str) -> None:
        if sizes[dimension] != size:
            raise ValueError(
                f"{name}: expected the size {size} in dimension {dimension}, {meaning}, got the sizes {values.shape}"
            )

    require(_SETS_OF_MAPS, 1, "for one set of maps, as from `bart ecalib -m1`")
    whole = values.T.reshape(*sizes[:_SETS_OF_MAPS:-1], *sizes[_COILS::-1])
    if kind in _IMAGES:
        return whole.swapaxes(-3, -1)
    if kind == "nodes":
        require(0, 3, "for a trajectory's coordinates")
    else:
        require(0, 1, f"as in {kind} on a trajectory and not on a Cartesian grid")
        whole = whole[..., 0]
    if kind == "samples":
        return whole
    require(_COILS, 1, f"since all coils share their {kind}")
    if whole.imag.any():
        raise ValueError(f"{name}: expected real numbers as {kind}, got complex ones")
    return whole.real


def _frames_of(whole: NDArray[Any]) -> dict[int, int]:
    """The size of each of BART's dimensions that has several frames."""
    return {_DIMENSIONS - 1 - axis: size for axis, size in enumerate(whole.shape[:_FRAME_AXES]) if size > 1}


def _with_frames_of(samples: NDArray[Any], whole: NDArray[Any], name: Name | None) -> NDArray[Any]:
    """As BART does, repeats an input along the dimensions in which it has one frame."""
    for dimension, size in _frames_of(whole).items():
        if size != (expected := _frames_of(samples).get(dimension, 1)):
            raise ValueError(f"{name}: has {size} frames in dimension {dimension}, where the k-space has {expected}")
    return np.broadcast_to(whole, samples.shape[:_FRAME_AXES] + whole.shape[_FRAME_AXES:])


def _with_leading_axes(whole: NDArray[Any], *, keeps_coil: bool) -> NDArray[Any]:
    """Merges the axes of frames, and leaves out that one and the coils' where they have the size 1."""
    frames, (coils, *rest) = math.prod(whole.shape[:_FRAME_AXES]), whole.shape[_FRAME_AXES:]
    return np.require(whole, requirements=["C", "W"]).reshape(
        [frames] * (frames != 1) + [coils] * (coils != 1 or keeps_coil) + rest
    )


def _dimensions_of_nodes(nodes: NDArray[Any]) -> int:
    return next((count for count in (3, 2) if nodes[..., count - 1].any()), 1)


def _dimensions_of_images(images: NDArray[Any]) -> int:
    return next((count for count in (3, 2) if images.shape[count - 4] > 1), 1)


def _in_dimensions(images: NDArray[Any], dimensions: int) -> NDArray[Any]:
    return images.reshape(images.shape[: images.ndim - 3 + dimensions])
