"""Non-uniform FFTs on an nfft-service, with NumPy in and out."""

from .arrays import StoredArray
from .client import Client, default_client, set_default_client
from .errors import (
    ConvergenceWarning,
    EdgePeakWarning,
    FailedCurvesWarning,
    ResultWarning,
    ServiceError,
    UnreachableError,
)
from .jobs import Batch, Job
from .periods import PeriodTable
from .plan import Plan
from .progress import Progress
from .radio import Observation
from .results import Periodogram, Result

__all__ = [
    "Batch",
    "Client",
    "ConvergenceWarning",
    "EdgePeakWarning",
    "FailedCurvesWarning",
    "Job",
    "Observation",
    "PeriodTable",
    "Periodogram",
    "Plan",
    "Progress",
    "Result",
    "ResultWarning",
    "ServiceError",
    "StoredArray",
    "UnreachableError",
    "default_client",
    "set_default_client",
]
