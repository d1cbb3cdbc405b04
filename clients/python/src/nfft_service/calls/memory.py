"""A worker's memory, mapped into this process. Only Linux has it, and only for the worker's own user.

Python's own `mmap` will not do: it keeps a descriptor for as long as it lives, and cannot replace a mapping in place.
"""

import ctypes
import functools
import mmap
import os
import re
import threading
import weakref
from collections.abc import Mapping
from typing import Any

_MAP_FIXED = 0x10
_MAP_FAILED = ctypes.c_void_p(-1).value

# An array of ctypes, which NumPy takes as a buffer, though its annotations leave that out.
Buffer = Any


@functools.cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
    libc.mmap.restype = ctypes.c_void_p
    libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
    return libc


def _map(descriptor: int, size: int, flags: int, address: int | None = None) -> int:
    mapped: int = _libc().mmap(address, size, mmap.PROT_READ | mmap.PROT_WRITE, flags, descriptor, 0)
    if mapped == _MAP_FAILED:
        raise OSError(ctypes.get_errno(), "the worker's memory could not be mapped")
    return mapped


class SharedMemory:
    """It is unmapped when this and all of its buffers are dropped."""

    def __init__(self, memory: Mapping[str, Any]) -> None:
        """Raises `OSError` unless the path leads to that very memory: on another machine it may be any file."""
        self.name: str = memory["name"]
        self.size: int = memory["bytes"]
        path, link = memory["path"], f"/memfd:{self.name} (deleted)"
        if not re.fullmatch(r"/proc/\d+/fd/\d+", path) or os.readlink(path) != link:
            raise FileNotFoundError(f"{path} is not the worker's memory")
        self._descriptor = os.open(path, os.O_RDWR)
        self._close_descriptor = weakref.finalize(self, os.close, self._descriptor)
        self._close_descriptor.atexit = False
        try:
            opened = os.readlink(f"/proc/self/fd/{self._descriptor}")
            if opened != link or os.fstat(self._descriptor).st_size < self.size:
                raise FileNotFoundError(f"{path} is no longer the worker's memory")
            self._address = _map(self._descriptor, self.size, mmap.MAP_SHARED)
        except BaseException:
            self._close_descriptor()
            raise
        # Not at exit, when other threads and exit handlers may still read results.
        weakref.finalize(self, _libc().munmap, self._address, self.size).atexit = False
        self._buffer_type = ctypes.c_char * self.size

    def buffer(self) -> Buffer:
        """A new object for arrays to be views of, which lives exactly as long as the last of them."""
        buffer = self._buffer_type.from_address(self._address)
        vars(buffer)["memory"] = self
        return buffer


class OutputMemory(SharedMemory):
    """A memory that can be lent to the program, as the place where a result stays.

    A forked child must share no writes with its parent. So a lent memory becomes private before a fork, and when its
    session lets go of the descriptor that this takes. A private mapping still shows what the worker writes to a page
    that this process has not written, so from then on the memory counts as held for good: a child may be reading it.
    """

    def __init__(self, memory: Mapping[str, Any]) -> None:
        super().__init__(memory)
        self._lent: weakref.ref[Buffer] | None = None
        self._is_private = False
        with _fork_lock:
            _output_memories.add(self)

    @property
    def is_held(self) -> bool:
        """Whether the worker must leave it alone."""
        # In this order, since it only becomes private while it is lent.
        return (self._lent is not None and self._lent() is not None) or self._is_private

    def lend(self) -> Buffer:
        """It is held until the buffer is collected, which runs no code of ours."""
        buffer = self.buffer()
        with _fork_lock:
            self._lent = weakref.ref(buffer)
        return buffer

    def close(self) -> None:
        """A result that lies in it stays as it is."""
        with _fork_lock:
            self._make_private_if_lent()
            self._close_descriptor()

    def _make_private_if_lent(self) -> None:
        buffer = self._lent and self._lent()
        if buffer is None or self._is_private:
            return
        self._is_private = True
        # One step with no copy, so that no write is lost that another thread makes meanwhile.
        _map(self._descriptor, self.size, mmap.MAP_PRIVATE | _MAP_FIXED, self._address)
        self._close_descriptor()


_output_memories: weakref.WeakSet[OutputMemory] = weakref.WeakSet()
# Held throughout a fork, so that no other thread lends a memory that is still shared when the child begins.
_fork_lock = threading.RLock()


def _before_fork() -> None:
    _fork_lock.acquire()
    for memory in list(_output_memories):
        memory._make_private_if_lent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_fork_lock.release, after_in_child=_fork_lock.release)
