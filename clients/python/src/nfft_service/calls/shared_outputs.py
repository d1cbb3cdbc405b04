"""A session's outputs that come by shared memory, which stay where they lie for as long as that pays."""

import json
import math
import weakref
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import tuning
from .frames import Frame, LostError, aligned
from .memory import Buffer, OutputMemory

# The protocol's limit.
MOST_HELD = 4


class SharedOutputs:
    """A new memory costs far more than a copy, so results are copied once four are held or the worker runs short."""

    def __init__(self) -> None:
        self._memories: dict[str, OutputMemory] = {}
        # Those that the call under way tells the worker to leave alone.
        self._holding: list[str] = []
        # From this size, the worker has had no room for an output beside the held ones.
        self._too_many_bytes = math.inf
        self._latest_copies: deque[weakref.ref[NDArray[Any]]] = deque()
        # For each held memory, how many short-lived results were copied for lack of its place in `holding`.
        self._needless_copies: dict[str, int] = {}

    @property
    def is_clogged(self) -> bool:
        """Whether results that the program keeps are slowing a loop, which a new session would cure."""
        return max(self._needless_copies.values(), default=0) >= tuning.MOST_NEEDLESS_COPIES

    def begin_call(self, *, has_out: bool) -> bytes:
        """The call's member `holding`. Without it, the worker uses one memory for outputs of every size."""
        self._holding = [name for name, memory in self._memories.items() if memory.is_held]
        if self._holding:
            return b',"holding":' + json.dumps(self._holding).encode()
        return b"" if has_out else b',"holding":[]'

    def may_stay(self, output_bytes: int) -> bool:
        return len(self._holding) < MOST_HELD and output_bytes < self._too_many_bytes

    def open(self, answer: Frame) -> OutputMemory:
        """The memory that has the answer's outputs."""
        for name in self._memories.keys() - answer["outputNames"]:
            self._memories.pop(name).close()
            self._needless_copies.pop(name, None)
            if name in self._holding:
                self._too_many_bytes = min(self._too_many_bytes, _bytes_of(answer["arrays"]))
        name = answer["outputMemory"]["name"]
        self._needless_copies.pop(name, None)
        if name not in self._memories:
            try:
                self._memories[name] = OutputMemory(answer["outputMemory"])
            except OSError as cause:
                raise LostError("the session ended before its outputs were read") from cause
        return self._memories[name]

    def note_copy(self, copy: NDArray[Any]) -> None:
        """A copy was needless if it is dropped within a few calls. A program that collects its results needs them."""
        self._latest_copies.append(weakref.ref(copy))
        if len(self._latest_copies) > MOST_HELD and self._latest_copies.popleft()() is None:
            is_full = len(self._holding) == MOST_HELD
            self._needless_copies = {name: self._needless_copies.get(name, 0) + 1 for name in self._holding if is_full}

    def close(self) -> None:
        while self._memories:
            self._memories.popitem()[1].close()


def _bytes_of(layouts: list[Frame]) -> int:
    return sum(math.prod(layout["shape"]) * np.dtype(layout["descr"]).itemsize for layout in layouts)


def arrays_in(buffer: Buffer, layouts: list[Frame]) -> dict[str, NDArray[Any]]:
    arrays: dict[str, NDArray[Any]] = {}
    offset = 0
    for layout in layouts:
        array = arrays[layout["name"]] = np.ndarray(layout["shape"], layout["descr"], buffer, offset)
        offset = aligned(offset + array.nbytes)
    return arrays
