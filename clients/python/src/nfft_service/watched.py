"""Keeps resident an array that belongs to someone else, who may replace it or change it in place at any time."""

from __future__ import annotations

import math
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .calls import tuning
from .calls.threads import share_of
from .resident import ResidentArray

if TYPE_CHECKING:
    from .client import Client

# Comparing so many bytes takes several times as long as starting a thread.
_BYTES_PER_THREAD = 8 * 2**20


class WatchedArray:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._last: ResidentArray | None = None

    def resident(self, values: NDArray[Any]) -> ResidentArray:
        """The same object as the last time, if the values are the same. The server's copy of older ones is freed."""
        last = self._last
        if last is None or not is_same(last.values, values):
            last = self._last = ResidentArray(self._client, values)
        return last


def is_same(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Whether they have one shape and type, and the same bits."""
    if first.shape != second.shape or first.dtype != second.dtype:
        return False
    # As integers, which NumPy compares faster than complex numbers, and among which NaN equals itself.
    flats = [each.ravel().view(f"u{math.gcd(each.itemsize, 8)}") for each in (first, second)]
    parts = min(first.nbytes // _BYTES_PER_THREAD, tuning.MOST_THREADS)
    if parts < 2:
        return np.array_equal(flats[0], flats[1])
    with ThreadPoolExecutor(parts) as pool:
        shares = [share_of(len(flats[0]), part, parts) for part in range(parts)]
        return all(pool.map(lambda share: np.array_equal(flats[0][share], flats[1][share]), shares))
