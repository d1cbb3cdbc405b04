from __future__ import annotations

import dataclasses
import os
import threading
from contextlib import suppress
from multiprocessing.reduction import ForkingPickler
from typing import TYPE_CHECKING, Any

import numpy as np

from .arrays import Columns, StoredArray, Values
from .cleanup import cleanup
from .errors import ServiceError, UnreachableError

if TYPE_CHECKING:
    from .client import Client


class ResidentArray:
    """An array that goes to the server when it is first needed, and again whenever it is gone from there.

    What it has stored is deleted when it is released or collected. A copy, or a forked process, borrows the stored
    array for as long as that lasts, and never deletes it.
    """

    def __init__(self, client: Client, values: Values, borrowed: StoredArray | None = None) -> None:
        self._client = client
        # A copy, so that a later upload is the same array even if the caller has changed theirs.
        self.values = np.asarray(values) if isinstance(values, Columns) else values.copy()
        self._stored = borrowed and dataclasses.replace(borrowed)
        self._is_borrowed = borrowed is not None
        self._locks: dict[int, threading.Lock] = {}

    def __len__(self) -> int:
        return len(self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return ResidentArray, (self._client, self.values, self._stored)

    @property
    def _lock(self) -> threading.Lock:
        # A forked child may inherit a lock whose holder did not come with it.
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def stored(self) -> StoredArray:
        if stored := self._stored:
            return stored
        with self._lock:
            if self._stored is None:
                self._stored, self._is_borrowed = self._client.store(self.values), False
                cleanup.own(self._stored, self._client._transport)
            return self._stored

    def forget(self, gone: StoredArray) -> None:
        with self._lock:
            if self._stored == gone:
                self._stored = None

    def release(self) -> None:
        with self._lock:
            stored, self._stored, is_borrowed = self._stored, None, self._is_borrowed
        if stored and not is_borrowed:
            cleanup.delete(stored.id)


def _lend_to_process(resident: ResidentArray) -> tuple[Any, ...]:
    """A pool's workers share one upload, which their parent deletes: a pool often ends by killing them."""
    with suppress(ServiceError, UnreachableError):
        resident.stored()
    return resident.__reduce__()


ForkingPickler.register(ResidentArray, _lend_to_process)
