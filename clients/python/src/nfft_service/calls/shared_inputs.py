"""A session's input memory, and how a call's values get into it."""

import functools
from collections.abc import Callable
from typing import cast

import numpy as np
from numpy.typing import NDArray

from ..arrays import Values
from . import tuning
from .frames import Frame
from .memory import SharedMemory
from .request import Request
from .threads import Threads

# Room beyond the arrays, for the count of the bytes written.
COUNTER_BYTES = 8


class SharedInputs:
    def __init__(self, memory: Frame, threads: Threads) -> None:
        """Raises `OSError` where the memory is out of reach."""
        self._buffer = SharedMemory(memory).buffer()
        self._threads = threads
        self._counter_at = len(self._buffer) - COUNTER_BYTES
        self._counter = np.ndarray((), "<u8", self._buffer, self._counter_at)
        # The first use of a page is too slow for a worker to wait for.
        self._warm_bytes = 0

    def send(self, request: Request, values: list[Values], send_call: Callable[[bytes], None]) -> None:
        """Copies the values in, and has the call sent with these further members: first, if it can keep ahead."""
        if tuning.LEAST_BYTES_TO_OVERLAP <= request.input_bytes <= self._warm_bytes and all(
            isinstance(array, np.ndarray) and array.flags.c_contiguous for array in values
        ):
            self._count(0, 0)
            send_call(b',"counterAt":%d' % self._counter_at)
            for offset, array in zip(request.offsets, cast(list[NDArray[np.generic]], values), strict=True):
                target = np.ndarray(array.size, array.dtype, self._buffer, offset)
                self._threads.copy_in_order(target, np.asarray(array).ravel(), functools.partial(self._count, offset))
            return

        for offset, each in zip(request.offsets, values, strict=True):
            self._threads.copy(np.ndarray(each.shape, each.dtype, self._buffer, offset), each)
        send_call(b"")
        self._warm_bytes = max(self._warm_bytes, min(request.input_bytes, self._counter_at))

    def _count(self, offset: int, copied: int) -> None:
        self._counter[()] = offset + copied
