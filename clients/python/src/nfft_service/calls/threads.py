"""Threads that move one call's values side by side. NumPy's copies and socket calls release the GIL."""

import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import tuning


class _Work:
    """Parts that go to whichever thread asks first, so that nobody waits for a thread that is slow to wake."""

    def __init__(self, task: Callable[[int], object], parts: int) -> None:
        self._task = task
        self._parts = parts
        self._waiting = list(range(parts))
        self._outcomes: list[Exception | None] = []
        self._ended: SimpleQueue[None] = SimpleQueue()

    def take_part(self) -> None:
        while True:
            try:
                part = self._waiting.pop()
            except IndexError:
                return
            try:
                self._task(part)
            except Exception as error:
                self._outcomes.append(error)
            else:
                self._outcomes.append(None)
            if len(self._outcomes) == self._parts:
                self._ended.put(None)

    def wait(self) -> None:
        self._ended.get()
        # A thread that wakes late must not keep the caller's arrays alive.
        del self._task
        for error in self._outcomes:
            if error:
                raise error


def _serve(inbox: SimpleQueue[_Work | None]) -> None:
    while work := inbox.get():
        work.take_part()
        del work


class Threads:
    """Serves one caller at a time, and starts its threads when they are first needed.

    Each has an inbox of its own, since threads that wait on one queue would wake one after the other.
    """

    def __init__(self) -> None:
        self._inboxes: list[SimpleQueue[_Work | None]] = []
        self._threads: list[threading.Thread] = []

    def run(self, task: Callable[[int], object], parts: int) -> None:
        """Runs task(0) … task(parts - 1) at once, one of them in this thread. After an interrupt, `close` this."""
        while len(self._threads) < parts - 1:
            inbox: SimpleQueue[_Work | None] = SimpleQueue()
            thread = threading.Thread(target=_serve, args=(inbox,), name="nfft-call", daemon=True)
            self._inboxes.append(inbox)
            thread.start()
            self._threads.append(thread)
        work = _Work(task, parts)
        for inbox in self._inboxes[: parts - 1]:
            inbox.put(work)
        work.take_part()
        work.wait()

    def copy(self, target: NDArray[Any], source: NDArray[Any]) -> None:
        """Between arrays of one shape and any strides."""
        parts = min(target.nbytes // tuning.BYTES_PER_THREAD, tuning.MOST_THREADS)
        if parts < 2:
            target[...] = source
            return
        if target.flags.c_contiguous and source.flags.c_contiguous:
            target, source = target.reshape(-1), source.reshape(-1)
        else:
            # The slowest axis that gives every thread about the same.
            long_axes = (axis for axis, length in enumerate(target.shape) if length >= 4 * parts)
            axis = next(long_axes, int(np.argmax(target.shape)))
            target, source = target.swapaxes(0, axis), source.swapaxes(0, axis)
        length = len(target)

        def copy_part(part: int) -> None:
            start, end = part * length // parts, (part + 1) * length // parts
            target[start:end] = source[start:end]

        self.run(copy_part, parts)

    def close(self) -> None:
        """Returns once no thread touches an array."""
        for inbox in self._inboxes:
            inbox.put(None)
        for thread in self._threads:
            thread.join()
        self._inboxes, self._threads = [], []
