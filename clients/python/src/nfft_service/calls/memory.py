"""A worker's memory, mapped into this process. Only Linux has it, and only for the worker's own user."""

import mmap
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class SharedMemory:
    """It is unmapped when this and all of its arrays are dropped."""

    def __init__(self, memory: Mapping[str, Any]) -> None:
        """Raises `OSError` unless the path leads to that very memory: on another machine it may be any file."""
        self.name: str = memory["name"]
        path, link = memory["path"], f"/memfd:{self.name} (deleted)"
        if not re.fullmatch(r"/proc/\d+/fd/\d+", path) or os.readlink(path) != link:
            raise FileNotFoundError(f"{path} is not the worker's memory")
        descriptor = os.open(path, os.O_RDWR)
        try:
            if os.readlink(f"/proc/self/fd/{descriptor}") != link or os.fstat(descriptor).st_size < memory["bytes"]:
                raise FileNotFoundError(f"{path} is no longer the worker's memory")
            self._mapping = mmap.mmap(descriptor, memory["bytes"]) if memory["bytes"] else bytearray()
        finally:
            os.close(descriptor)

    def array(self, offset: int, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        return np.ndarray(shape, dtype, self._mapping, offset)
