"""The sessions that no call is using."""

import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from . import tuning
from .session import Session


class SessionPool:
    """While it has sessions, a thread of its own closes those that stay unused."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # Each with the time when it was put here, oldest first.
        self._idle: list[tuple[Session, float]] = []
        self._is_closed = False
        self._closer: threading.Thread | None = None
        self._wake: SimpleQueue[None] = SimpleQueue()

    def take(self, worker: str) -> Session | None:
        """The one that was used last, so that those which a burst of threads has left can run out."""
        with self._lock:
            for index in range(len(self._idle) - 1, -1, -1):
                if self._idle[index][0].worker == worker:
                    return self._idle.pop(index)[0]
        return None

    def put(self, session: Session) -> None:
        with self._lock:
            self._idle.append((session, time.monotonic()))
            if not self._closer:
                closer = threading.Thread(target=self._close_unused, name="nfft-sessions", daemon=True)
                # No thread can start at exit, which closes the session anyway.
                with suppress(RuntimeError):
                    closer.start()
                    self._closer = closer

    def discard(self, worker: str) -> None:
        while session := self.take(worker):
            session.close()

    def close_soon(self) -> None:
        """Takes no lock, so the garbage collector may call it."""
        self._is_closed = True
        self._wake.put(None)

    def close(self) -> None:
        """A session that is in use is closed when it comes back."""
        closer = self._closer
        self.close_soon()
        if closer:
            closer.join()

    def _close_unused(self) -> None:
        while True:
            with self._lock:
                too_old = time.monotonic() - (0 if self._is_closed else tuning.IDLE_SECONDS)
                unused = [session for session, since in self._idle if since <= too_old]
                del self._idle[: len(unused)]
                if not unused and not self._idle:
                    self._closer = None
                    return
                seconds = 0 if unused else self._idle[0][1] - too_old
            for session in unused:
                session.close()
            with suppress(Empty):
                self._wake.get(timeout=seconds)
