"""Deletes from the server the arrays that this process has stored for a plan and no longer refers to.

The garbage collector may run in any thread, between any two steps, even inside a request that holds the connection
pool's lock. So a finalizer takes no lock and sends nothing: it notes the array, and starts a thread to delete it.
"""

import _thread
import os
import threading
import weakref
from collections import deque
from contextlib import suppress
from multiprocessing.util import Finalize

from .arrays import StoredArray
from .errors import ServiceError, UnreachableError
from .transport import Transport


class _Cleanup:
    def __init__(self) -> None:
        self._start_afresh()
        if hasattr(os, "register_at_fork"):
            # A fork waits for the request in flight, so that the child inherits no lock of the libraries under it.
            os.register_at_fork(
                before=lambda: self._requesting.acquire(),
                after_in_parent=lambda: self._requesting.release(),
                after_in_child=self._start_afresh,
            )

    def _start_afresh(self) -> None:
        """A forked child owns none of its parent's arrays."""
        self._owned: dict[str, Transport] = {}
        self._dropped: deque[str] = deque()
        self._undeleted: set[str] = set()
        self._draining = threading.Lock()
        self._requesting = threading.RLock()
        self._at_exit: object = None

    def own(self, array: StoredArray, transport: Transport) -> None:
        """Deletes the array once this very object is collected, or else at exit. An equal copy owns nothing."""
        self._owned[array.id] = transport.impatient
        weakref.finalize(array, self._drop, array.id).atexit = False
        # Unlike atexit, this also runs in the children of multiprocessing. Below 0 is after they have been joined.
        self._at_exit = self._at_exit or Finalize(None, self._delete_all, exitpriority=-1)
        for array_id in self._undeleted.copy():
            if (owner := self._owned.get(array_id)) and owner.url == transport.url:
                self._drop(array_id)

    def delete(self, array_id: str) -> bool:
        """Tries once, if the array is this process's. After a failure, the next upload or the exit tries again."""
        with self._requesting:
            if transport := self._owned.get(array_id):
                try:
                    transport.remove(f"/v1/arrays/{array_id}")
                except (ServiceError, UnreachableError):
                    self._undeleted.add(array_id)
                    return False
                del self._owned[array_id]
                self._undeleted.discard(array_id)
            return True

    def _drop(self, array_id: str) -> None:
        if array_id in self._owned:
            self._dropped.append(array_id)
            # threading.Thread.start takes locks. Where no thread can start, the exit deletes the array.
            with suppress(RuntimeError):
                _thread.start_new_thread(self._drain, ())

    def _drain(self) -> None:
        while self._dropped and self._draining.acquire(blocking=False):
            try:
                self._delete_each([self._dropped.popleft() for _ in range(len(self._dropped))])
            finally:
                self._draining.release()

    def _delete_all(self) -> None:
        self._delete_each(list(self._owned.copy()))

    def _delete_each(self, array_ids: list[str]) -> None:
        """A service that is down costs one timeout, however many arrays it has."""
        down: set[str] = set()
        for array_id in array_ids:
            if transport := self._owned.get(array_id):
                if transport.url in down:
                    self._undeleted.add(array_id)
                elif not self.delete(array_id):
                    down.add(transport.url)


cleanup = _Cleanup()
