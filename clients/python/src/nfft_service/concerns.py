"""What the caller must hear about a job that completed: curves that failed, a peak at the edge, steps that ran out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .errors import ConvergenceWarning, EdgePeakWarning, FailedCurvesWarning, ResultWarning, warn
from .results import Periodogram, Result

# With a penalty, the default steps end an ordinary scan at a residual of 1e-4 to 3e-3.
_ENOUGH_WITH_A_PENALTY = 1e-2


def _concerns(result: object) -> Iterator[ResultWarning]:
    if isinstance(result, Periodogram):
        curves = len(result.peaks)
        if failed := int(result.failed.sum()):
            first = result.report["curveErrors"][0]
            yield FailedCurvesWarning(
                f"{failed} of {curves} curves failed, and their rows are NaN; the result's `failed` marks them. "
                f"The first is curve {first['curve']}: {first['detail']}"
            )
        if len(at_edge := np.flatnonzero(result.at_edge)):
            which = "" if curves == 1 else f" of {len(at_edge)} of {curves} curves, first of curve {at_edge[0]},"
            yield EdgePeakWarning(
                f"The highest peak{which} is at an end of the frequency grid ({result.peaks[at_edge[0], 0, 0]:g}), "
                "so the power may rise further beyond it. Widen the grid, or remove a trend from the values."
            )
    elif isinstance(result, Result) and result.report.get("converged") is False and _fell_short(result):
        residuals = result.report["residuals"]
        reached = f", at a residual of {residuals[-1]:.2g}" if residuals else ""
        yield ConvergenceWarning(
            f"inverse has not converged after {result.report.get('steps', len(residuals))} steps{reached}. "
            "Raise `iterations`, add `weights` or `regularization`, or state the `residual` that is enough."
        )


def _fell_short(unconverged: Result) -> bool:
    spec, residuals = unconverged.job.fields["spec"], unconverged.report["residuals"]
    if "residual" in spec:
        # 0 asks for a number of steps, and sets no goal that could be missed.
        return bool(spec["residual"] != 0)
    return not ("penalty" in spec and residuals and residuals[-1] <= _ENOUGH_WITH_A_PENALTY)


def warn_of(result: object) -> None:
    for concern in _concerns(result):
        warn(concern)


def warn_of_batch(results: Sequence[Any]) -> None:
    """One warning of each kind, however many items it is about."""
    found: dict[type[ResultWarning], list[tuple[int, ResultWarning]]] = {}
    for item, result in enumerate(results):
        for concern in _concerns(result):
            found.setdefault(type(concern), []).append((item, concern))
    for kind, ((item, first), *others) in found.items():
        more = f" (and {len(others)} more of {len(results)})" if others else ""
        warn(kind(f"Item {item}{more}: {first}"))
