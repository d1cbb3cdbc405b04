from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .jobs import Job


class _FromJob:
    job: Job

    @property
    def timings(self) -> dict[str, float]:
        """The server's ms for each step that ran."""
        return self.job.timings

    @property
    def report(self) -> dict[str, Any]:
        return self.job.report


class Result(_FromJob, np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array that also has its `job`, `timings` and `report`. Arithmetic on it gives plain arrays."""

    def __new__(cls, values: NDArray[Any], job: Job) -> Result:
        result = values.view(cls)
        result.job = job
        return result

    def __array_finalize__(self, source: Any, /) -> None:
        if hasattr(source, "job"):
            self.job = source.job

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        if array is self:
            return self
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> Any:
        # The job holds the API key, which does not belong in a saved result.
        return self.view(np.ndarray).__reduce_ex__(protocol)


@dataclass(frozen=True)
class Periodogram(_FromJob):
    """`peaks` is (curves, n, 2): frequency and power, highest first. `power` is (curves, count), on request."""

    peaks: NDArray[np.floating[Any]]
    power: NDArray[np.floating[Any]] | None
    job: Job

    @property
    def frequencies(self) -> NDArray[np.float64]:
        grid = self.report["frequencies"]
        return np.asarray(grid["start"] + grid["step"] * np.arange(grid["count"]), np.float64)

    @property
    def periods(self) -> NDArray[np.floating[Any]]:
        """Each curve's period at its highest peak."""
        return 1 / self.peaks[:, 0, 0]
