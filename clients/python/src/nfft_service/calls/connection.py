"""A TCP connection to a worker's port."""

import json
import socket
import struct
import sys
from contextlib import suppress
from typing import NoReturn

from . import tuning
from .frames import Frame, FrameReader, LostError, framed

PROTOCOL_VERSION = 1

_WAIT_FOR_ALL = 0 if sys.platform == "win32" else socket.MSG_WAITALL
# macOS refuses 2 GiB in one system call.
_MOST_BYTES_AT_ONCE = 2**30


class Connection(FrameReader):
    """Every failure, a long silence included, is a `LostError`."""

    def __init__(self, address: tuple[str, int], worker: str, read_ahead_bytes: int = 256) -> None:
        """Returns once that very worker has greeted, so that nobody else is sent a ticket."""
        try:
            self._socket = socket.create_connection(address, tuning.CONNECT_SECONDS)
        except OSError as cause:
            raise LostError(f"no connection to {address}") from cause
        self._buffer = memoryview(bytearray(read_ahead_bytes))
        self._start = self._end = 0
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            greeting = self.read_frame()
            if (greeting.get("protocol"), greeting.get("worker")) != (PROTOCOL_VERSION, worker):
                raise LostError("the port is not the worker's")
            self._limit_silence(tuning.SILENCE_SECONDS)
        except BaseException:
            self._socket.close()
            raise

    def _limit_silence(self, seconds: float) -> None:
        if sys.platform == "win32":
            self._socket.settimeout(seconds)
            return
        # Python's own timeout would poll before each system call, and leave MSG_WAITALL without effect.
        self._socket.settimeout(None)
        timeval = struct.pack("ll", int(seconds), int(seconds % 1 * 1e6))
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self._socket.setsockopt(socket.SOL_SOCKET, option, timeval)

    def ask(self, message: Frame) -> Frame:
        self.send(framed(json.dumps(message).encode()))
        while "progress" in (reply := self.read_frame()):
            pass
        return reply

    def send(self, *pieces: bytes | memoryview) -> None:
        """Several pieces, which must be small, leave in one system call."""
        try:
            sent = self._socket.sendmsg(pieces) if len(pieces) > 1 and sys.platform != "win32" else 0
            for piece in pieces:
                for start in range(sent, len(piece), _MOST_BYTES_AT_ONCE):
                    self._socket.sendall(piece[start : start + _MOST_BYTES_AT_ONCE])
                sent = max(0, sent - len(piece))
        except OSError as cause:
            self._fail(cause)

    def read(self, count: int) -> memoryview:
        if self._end - self._start < count:
            self._fill(count)
        self._start += count
        return self._buffer[self._start - count : self._start]

    def _fill(self, count: int) -> None:
        """Reads ahead, so that a small answer and its values take one system call."""
        unread = self._buffer[self._start : self._end]
        if count > len(self._buffer):
            self._buffer = memoryview(bytearray(count))
        self._start, self._end = 0, len(unread)
        self._buffer[: self._end] = unread
        while self._end < count:
            self._end += self._receive(self._buffer[self._end :], 0)

    def read_into(self, target: memoryview) -> None:
        filled = min(len(target), self._end - self._start)
        target[:filled] = self.read(filled)
        while filled < len(target):
            filled += self._receive(target[filled : filled + _MOST_BYTES_AT_ONCE], _WAIT_FOR_ALL)

    def _receive(self, target: memoryview, flags: int) -> int:
        try:
            if count := self._socket.recv_into(target, 0, flags):
                return count
        except OSError as cause:
            self._fail(cause)
        raise LostError("the worker closed the connection")

    def _fail(self, cause: OSError) -> NoReturn:
        # A program may limit a call's time by a signal handler that raises TimeoutError, and must then see it.
        if cause.errno is None and self._socket.gettimeout() is None:
            raise cause
        raise LostError("the connection broke, or fell silent") from cause

    def hang_up(self) -> None:
        """Wakes the threads that wait on it, and ends it even if a forked child still has a copy."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._socket.close()
