import sys
import warnings
from collections.abc import Mapping
from typing import Any


class ServiceError(RuntimeError):
    """The service refused a request, or a job failed. The message is the server's, and `code` is stable."""

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(problem)
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.status: int | None = problem.get("status")
        self.field: str | None = problem.get("field")
        self.job_id: str | None = problem.get("jobId")

    def __str__(self) -> str:
        return self.detail


class UnreachableError(ConnectionError):
    """No nfft-service answered at the client's URL."""

    # The HTTP status, if something else answered.
    status: int | None = None


class ResultWarning(UserWarning):
    """A job completed, but its result may not be what was wanted."""


class ConvergenceWarning(ResultWarning):
    """An `inverse` stopped before it reached its `residual`."""


class FailedCurvesWarning(ResultWarning):
    """Some curves of a periodogram have rows of NaN."""


class EdgePeakWarning(ResultWarning):
    """A curve's highest peak is at the first or last frequency of the grid."""


def warn(warning: Warning) -> None:
    """Points at the first line outside this package, however deep the call."""
    frame, level = sys._getframe(), 1
    while frame.f_back and (frame.f_globals.get("__package__") or "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
