from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from .errors import ServiceError

if TYPE_CHECKING:
    from .jobs import Job

Via = Literal["shared", "streams", "inline", "relay", "job"]


class _FromJob:
    job: Job

    @property
    def via(self) -> Via:
        """The way that it came: by one of a call's, or as a job."""
        return self.job.via

    @property
    def timings(self) -> dict[str, float]:
        """The server's ms for each step that ran."""
        return self.job.timings

    @property
    def report(self) -> dict[str, Any]:
        return self.job.report


class Result(_FromJob, np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array that also has its `job`, `timings`, `report` and `via`. Arithmetic on it gives plain arrays."""

    # The job's further outputs.
    _others: Mapping[str, NDArray[Any]]

    def __new__(cls, values: NDArray[Any], job: Job, others: Mapping[str, NDArray[Any]] | None = None) -> Result:
        result = values.view(cls)
        result.job, result._others = job, others or {}
        return result

    @property
    def residuals(self) -> NDArray[np.float64]:
        """An inverse's residual after every step."""
        return self._for_each_step("residuals")

    @property
    def objectives(self) -> NDArray[np.float64]:
        """What an inverse minimises, summed over the batch, after every step."""
        return self._for_each_step("objectives")

    def _for_each_step(self, name: str) -> NDArray[np.float64]:
        # The report has only the last steps of a long run.
        if name in self._others:
            return np.asarray(self._others[name][: self.report["steps"]], np.float64)
        return np.array(self.report.get(name, []), np.float64)

    def __array_finalize__(self, source: Any, /) -> None:
        if isinstance(source, Result) and hasattr(source, "job"):
            self.job, self._others = source.job, source._others

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        if array is self:
            return self
        return array[()] if array.ndim == 0 else array.view(np.ndarray)

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> Any:
        # A saved result is a plain array, which loads without this package.
        return self.view(np.ndarray).__reduce_ex__(protocol)


@dataclass(frozen=True)
class Periodogram(_FromJob):
    """`peaks` is (curves, n, 2): frequency and power, highest first. `power` is (curves, count), on request.

    `failures` is the output of that name, which a job has if its report could not list all of its curves.
    """

    peaks: NDArray[np.floating[Any]]
    power: NDArray[np.floating[Any]] | None
    job: Job
    failures: NDArray[Any] | None = None
    window_function: NDArray[np.floating[Any]] | None = None
    # The output `periods`, which a job of an earlier release lacks.
    _best: NDArray[np.float64] | None = field(default=None, repr=False)

    @property
    def frequencies(self) -> NDArray[np.float64]:
        grid = self.report["frequencies"]
        return np.asarray(grid["start"] + grid["step"] * np.arange(grid["count"]), np.float64)

    @property
    def periods(self) -> NDArray[np.floating[Any]]:
        """Each curve's period at its highest peak, refined between the grid's points."""
        return 1 / self.peaks[:, 0, 0] if self._best is None else self._best[:, 0]

    @property
    def false_alarm(self) -> NDArray[np.float64]:
        """For each curve, the probability that noise alone gives so high a peak."""
        return np.full(len(self.peaks), np.nan) if self._best is None else self._best[:, 2]

    @property
    def failed(self) -> NDArray[np.bool_]:
        """For each curve, whether it failed."""
        if self.failures is not None:
            return np.asarray(self.failures != 0)
        return np.isin(np.arange(len(self.peaks)), [error["curve"] for error in self.report.get("curveErrors", [])])

    @property
    def at_edge(self) -> NDArray[np.bool_]:
        """For each curve, whether its highest peak is at an end of the grid, beyond which the power may rise."""
        if self.report.get("perCurve"):
            # Each has a grid of its own, so only the report can tell, and it lists the first 100.
            listed = [each["curve"] for each in self.report.get("edgePeaks", []) if each["peak"] == 0]
            return np.isin(np.arange(len(self.peaks)), listed)
        grid = self.report["frequencies"]
        steps = np.rint((self.peaks[:, :1, 0].astype(np.float64) - grid["start"]) / grid["step"])
        return np.asarray(np.isin(steps, [0, grid["count"] - 1]).any(axis=1))


def check_out(out: object) -> None:
    """What can be said of `out` before the result is known."""
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out: expected a NumPy array, got {type(out).__name__}")
    if not out.flags.writeable:
        raise ValueError("out: expected an array that can be written, got a read-only one")


def result_of(job: Job, outputs: dict[str, NDArray[Any]], out: NDArray[Any] | None = None) -> Result | Periodogram:
    """With `out`, the result is a view of it. The first output is copied there, unless it is `out` already."""
    if "peaks" in outputs:
        if len(outputs["peaks"]) == 1 and (errors := job.report.get("curveErrors")):
            raise ServiceError({**errors[0], "status": 422, "jobId": job.id or None})
        others = map(outputs.get, ("failures", "windowFunction", "periods"))
        return Periodogram(outputs["peaks"], outputs.get("power"), job, *others)
    (_, values), *rest = outputs.items()
    if out is not None and values is not out:
        if out.shape != values.shape:
            raise ValueError(f"out: expected the shape {values.shape}, got {out.shape}")
        if out.dtype != values.dtype:
            raise TypeError(f"out: expected the type {values.dtype}, got {out.dtype}")
        out[...] = values
    return Result(values if out is None else out, job, dict(rest))
