"""FINUFFT's options in the service's terms, for the FINUFFT and mri-nufft interfaces."""

from typing import Any

from .errors import warn
from .spec_generated import LOOSEST_TOLERANCE, TOLERANCE_FLOORS

# These steer how FINUFFT computes, not what.
_TUNING_OPTIONS = frozenset(
    "allow_tol_too_small chkbnds debug fftw maxbatchsize nthreads showwarn spread_debug spread_kerevalmeth "
    "spread_kerformula spread_kerpad spread_max_sp_size spread_nthr_atomic spread_sort spread_thread upsampfac".split()
)


def tolerance_for(eps: float, precision: str) -> float:
    floor = TOLERANCE_FLOORS[precision]
    if eps < floor:
        warn(UserWarning(f"eps={eps:g} is below the floor of {precision} precision, so {floor:g} is used"))
    return min(max(eps, floor), LOOSEST_TOLERANCE)


def sign_for(isign: int | None, default: int) -> int:
    return default if isign is None else (1 if isign >= 0 else -1)


def split_options(options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The order of the modes, and the options that are not FINUFFT's."""
    others = {name: value for name, value in options.items() if name not in _TUNING_OPTIONS}
    if others.pop("spreadinterponly", 0):
        raise NotImplementedError("spreadinterponly: the service does whole transforms only")
    return "fft" if others.pop("modeord", 0) else "centered", others
