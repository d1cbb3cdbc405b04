"""Threads that move one call's values side by side. NumPy's copies and socket calls release the GIL."""

import math
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Columns, Values
from . import tuning


def share_of(length: int, part: int, parts: int) -> slice:
    return slice(part * length // parts, (part + 1) * length // parts)


def _threads_and_parts(count: int) -> tuple[int, int]:
    """For work on so many bytes."""
    threads = min(count // tuning.BYTES_PER_THREAD, tuning.MOST_THREADS)
    if threads < 2 or count < tuning.LEAST_BYTES_FOR_THREADS:
        return 1, 1
    return threads, threads * tuning.PARTS_PER_THREAD


class _Work:
    """Parts that go to whichever thread asks first, so that nobody waits for a thread that is slow to wake.

    Each thread wakes only a few others, so the caller begins at once, and nobody is woken when no part is left.
    """

    def __init__(self, task: Callable[[int], object], parts: int, inboxes: "list[SimpleQueue[_Work | None]]") -> None:
        self._task = task
        self._parts = parts
        self._waiting = list(reversed(range(parts)))
        self._asleep = inboxes
        self._outcomes: list[Exception | None] = []
        self._ended: SimpleQueue[None] = SimpleQueue()

    def take_part(self, *, is_caller: bool) -> None:
        """The caller's exception, which may come from a signal, is raised at once. Others' are kept for `wait`."""
        with suppress(IndexError):
            for _ in range(min(tuning.WAKES_PER_THREAD, len(self._waiting) - 1)):
                self._asleep.pop().put(self)
        while True:
            try:
                part = self._waiting.pop()
            except IndexError:
                return
            try:
                self._task(part)
            except Exception as error:
                if is_caller:
                    raise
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
        work.take_part(is_caller=False)
        del work


class Threads:
    """Serves one caller at a time, and starts its threads when they are first needed.

    Each has an inbox of its own, since threads that wait on one queue would wake one after the other.
    """

    def __init__(self) -> None:
        self._threads: list[tuple[threading.Thread, SimpleQueue[_Work | None]]] = []

    def run(self, task: Callable[[int], object], threads: int, parts: int) -> None:
        """Runs task(0) … task(parts - 1) on so many threads, of which this is one. After an exception, `close` this."""
        # Where no thread can start, as at exit, those that there are take more parts.
        with suppress(RuntimeError):
            while len(self._threads) < threads - 1:
                self._start_thread()
        work = _Work(task, parts, [inbox for _, inbox in self._threads[: threads - 1]])
        work.take_part(is_caller=True)
        work.wait()

    def _start_thread(self) -> None:
        inbox: SimpleQueue[_Work | None] = SimpleQueue()
        # An interrupt may drop a session before anything has closed it.
        weakref.finalize(self, inbox.put, None).atexit = False
        thread = threading.Thread(target=_serve, args=(inbox,), name="nfft-call", daemon=True)
        thread.start()
        self._threads.append((thread, inbox))

    def copy(self, target: NDArray[Any], source: Values) -> None:
        """Between arrays of one shape and any strides."""
        threads, parts = _threads_and_parts(target.nbytes)
        if isinstance(source, Columns):
            self._copy_rows(list(zip(target.T, source.vectors, strict=True)), threads, parts)
        elif parts == 1:
            target[...] = source
        elif target.flags.c_contiguous and source.flags.c_contiguous:
            self._copy_rows([(target.ravel(), source.ravel())], threads, parts)
        else:
            # The slowest axis that gives every part about the same.
            long_axes = (axis for axis, length in enumerate(target.shape) if length >= 4 * parts)
            axis = next(long_axes, int(np.argmax(target.shape)))
            self._copy_rows([(target.swapaxes(0, axis), source.swapaxes(0, axis))], threads, parts)

    def copy_in_order(self, target: NDArray[Any], source: NDArray[Any], on_copied: Callable[[int], None]) -> None:
        """Between flat arrays. Reports how many of the first bytes are copied, which may lag until the last report."""
        threads = max(1, min(math.isqrt(target.nbytes // tuning.BYTES_PER_SQUARED_THREAD), tuning.MOST_THREADS))
        parts = threads * max(1, min(target.nbytes // (threads * tuning.BYTES_PER_REPORT), tuning.REPORTS_PER_THREAD))
        # One more than there are parts, so that some entry is always false.
        is_copied = [False] * (parts + 1)

        def copy_part(part: int) -> None:
            share = share_of(len(target), part, parts)
            target[share] = source[share]
            is_copied[part] = True
            on_copied(share_of(len(target), is_copied.index(False), parts).start * target.itemsize)

        self.run(copy_part, threads, parts)
        on_copied(target.nbytes)

    def _copy_rows(self, pairs: list[tuple[NDArray[Any], NDArray[Any]]], threads: int, parts: int) -> None:
        def copy_part(part: int) -> None:
            for target, source in pairs:
                rows = share_of(len(target), part, parts)
                target[rows] = source[rows]

        self.run(copy_part, threads, parts)

    def touch(self, array: NDArray[Any]) -> None:
        """Has the system give a new array its pages."""
        # More bytes than pages, since NumPy keeps the GIL for fewer than 500 elements.
        samples = array.ravel().view(np.uint8)[::512]
        threads, parts = _threads_and_parts(array.nbytes)
        self.run(lambda part: np.copyto(samples[share_of(len(samples), part, parts)], np.uint8(0)), threads, parts)

    def close(self) -> None:
        """Returns once no thread touches an array."""
        while self._threads:
            thread, inbox = self._threads.pop()
            inbox.put(None)
            thread.join()
