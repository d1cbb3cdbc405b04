"""Arrays as .npy bytes, moved piece by piece so that none is ever copied whole."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

PIECE_BYTES = 2**18
# A piece that is sent as it lies in memory need not fit a cache.
_SENT_BYTES = 2**22


@dataclass(frozen=True)
class StoredArray:
    """An array on the server. Pass it wherever an array goes, and it does not travel again.

    `unit` is the astropy unit that it had when it was stored, which only this object remembers.
    """

    id: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    unit: Any = field(default=None, compare=False)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any], unit: Any = None) -> "StoredArray":
        return cls(fields["id"], tuple(fields["shape"]), np.dtype(fields["dtype"]), unit)


Input = ArrayLike | StoredArray


class Columns:
    """Vectors of one length as the columns of a matrix, which is put together only in the copy that sends it."""

    def __init__(self, vectors: Sequence[NDArray[Any]]) -> None:
        self.vectors = vectors
        self.shape = (len(vectors[0]), len(vectors))
        self.dtype = np.result_type(*vectors)
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.stack(self.vectors, axis=-1, dtype=dtype)


Values = NDArray[Any] | Columns


def may_overlap(array: NDArray[Any], values: Values) -> bool:
    if isinstance(values, Columns):
        return any(np.may_share_memory(array, vector) for vector in values.vectors)
    return np.may_share_memory(array, values)


def bytes_of(array: NDArray[Any]) -> memoryview:
    """The memory of an array in C order."""
    return array.ravel().view(np.uint8).data


class ArrayValues:
    """An array's values in C order. They can be iterated again, for a retry."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array

    def __len__(self) -> int:
        return self._array.nbytes

    def __iter__(self) -> Iterator[bytes | memoryview]:
        if self._array.flags.c_contiguous:
            values = bytes_of(self._array)
            yield from (values[start : start + _SENT_BYTES] for start in range(0, len(values), _SENT_BYTES))
            return
        pieces: Any = np.nditer(
            self._array,
            flags=["external_loop", "buffered", "zerosize_ok"],
            buffersize=PIECE_BYTES // self._array.itemsize,
            order="C",
        )
        for piece in pieces:
            yield piece.tobytes()


def npy_file(array: NDArray[Any]) -> list[bytes | ArrayValues]:
    """The bytes that `numpy.save` would write."""
    fortran = array.flags.f_contiguous and not array.flags.c_contiguous
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": array.dtype.str, "fortran_order": fortran, "shape": array.shape})
    return [header.getvalue(), ArrayValues(array.T if fortran else array)]


class NpyReceiver:
    """Fills one array from the pieces of a .npy file, which may span several connections."""

    PREFIX_BYTES = 12

    def __init__(self) -> None:
        self.received = 0
        self.size = 0
        self.array: NDArray[Any] | None = None
        self._start = bytearray()
        self._unfilled = memoryview(b"")

    def write(self, piece: bytes) -> None:
        self.received += len(piece)
        if self.array is None:
            self._start += piece
            piece = self._allocate()
        if piece:
            self._unfilled[: len(piece)] = piece
            self._unfilled = self._unfilled[len(piece) :]

    def _allocate(self) -> bytes:
        """Makes the array once the header is whole, and returns the values that came with it."""
        start = self._start
        if len(start) < self.PREFIX_BYTES:
            return b""
        file = io.BytesIO(start)
        first_version = npy.read_magic(file) == (1, 0)
        length_end = 10 if first_version else 12
        offset = length_end + int.from_bytes(start[8:length_end], "little")
        if len(start) < offset:
            return b""
        shape, fortran, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise ValueError("expected an array of numbers, got pickled objects")
        values = np.empty(math.prod(shape), dtype)
        self.array = values.reshape(shape, order="F" if fortran else "C")
        self.size = offset + values.nbytes
        self._unfilled = values.view(np.uint8).data
        return bytes(start[offset:])
