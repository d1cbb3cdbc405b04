"""Reads what a caller passes as plain numbers and an astropy unit. Only the caller ever imports astropy."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import StoredArray
from .results import Result

_SCALARS = (int, float, complex, np.generic)
_PLAIN_ARRAYS = (np.ndarray, Result)
_NUMBER_KINDS = "biufc"


def astropy_units() -> Any:
    """The module, which is loaded wherever there is a unit."""
    return sys.modules["astropy.units"]


def has_astropy() -> bool:
    return "astropy.units" in sys.modules


def is_astropy(value: object, module: str, *classes: str) -> bool:
    loaded = sys.modules.get(f"astropy.{module}")
    return isinstance(value, tuple(getattr(loaded, name) for name in classes if hasattr(loaded, name)))


@dataclass(frozen=True, eq=False)
class Measured:
    """Numbers in a `unit`, which is None for plain ones. They are to be multiplied by `factor` before they are sent."""

    name: str
    numbers: NDArray[Any] | StoredArray
    unit: Any = None
    factor: float = 1

    def scaled(self, factor: float) -> Measured:
        if factor != 1 and isinstance(self.numbers, StoredArray):
            raise ValueError(
                f"{self.name}: a stored array cannot be converted; multiply it by {factor:g} before you store it"
            )
        return replace(self, factor=self.factor * factor)

    def ready(self) -> NDArray[Any] | StoredArray:
        """As the service takes it."""
        return self.numbers if isinstance(self.numbers, StoredArray) else self.converted()

    def converted(self) -> NDArray[Any]:
        if isinstance(self.numbers, StoredArray):
            raise TypeError(f"{self.name}: expected the numbers themselves, got a stored array")
        if self.factor == 1:
            return self.numbers
        # In double precision, so that converting float32 nodes does not move them.
        return np.asarray(np.multiply(self.numbers, self.factor, dtype=np.result_type(self.numbers.dtype, "f8")))


def factor_between(name: str, unit: Any, target: Any, meaning: str) -> float:
    """What turns numbers in `unit` into numbers in `target`, where None is no unit. `meaning` describes the target."""
    if unit is None or unit is target:
        return 1
    target = astropy_units().one if target is None else target
    if unit == target:
        return 1
    try:
        zero, one = unit.to(target, 0.0), unit.to(target, 1.0)
    except (ValueError, TypeError):
        zero = one = None
    # Magnitudes and fluxes convert into each other, but not by a factor.
    if zero != 0:
        raise ValueError(f"{name}: cannot convert {unit_name(unit)} to {meaning}")
    return float(one)


def unit_name(unit: Any) -> str:
    return f"'{unit}'" if unit is not None and str(unit) else "no unit"


def measure(name: str, value: Any) -> Measured:
    """Refuses masked values, and whatever is not numbers."""
    if isinstance(value, Measured):
        return value
    if isinstance(value, StoredArray):
        return Measured(name, value, value.unit)
    if is_astropy(value, "time", "Time", "TimeDelta"):
        return _measure_time(name, value)
    # NumPy would drop the masks and units of the items of a list.
    if isinstance(value, list | tuple) and not _is_plain(value):
        return _measure_items(name, value)
    array = np.asanyarray(value)
    if name == "times" and array.dtype.kind in "mM":
        return _measure_dates(array)
    if array.dtype.kind not in _NUMBER_KINDS:
        raise TypeError(f"{name}: expected an array of numbers, got the type {array.dtype}")
    _refuse_mask(name, np.ma.getmask(array))
    unit = getattr(value, "unit", None)
    has_unit = unit is not None and is_astropy(unit, "units", "UnitBase", "FunctionUnitBase")
    return Measured(name, np.asarray(array), unit if has_unit else None)


def array_of(name: str, value: Any) -> NDArray[Any]:
    """For an input whose unit does not matter. An array that is plain already costs next to nothing."""
    if type(value) in _PLAIN_ARRAYS and value.dtype.kind in _NUMBER_KINDS:
        return np.asarray(value)
    return measure(name, value).converted()


def plain_numbers(name: str, value: Any) -> NDArray[Any]:
    measured = measure(name, value)
    return measured.scaled(factor_between(name, measured.unit, None, "a plain number")).converted()


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(issubclass(kind, _SCALARS) for kind in set(map(type, value))) or all(map(_is_plain, value))
    return isinstance(value, _SCALARS) or type(value) is np.ndarray or not hasattr(value, "shape")


def _refuse_mask(name: str, mask: Any) -> None:
    if np.any(mask):
        also = ", or call `periods`, which leaves their rows out" if name in ("times", "values", "errors") else ""
        raise ValueError(f"{name}: a mask cannot be sent; drop or fill the masked values{also}")


def _measure_items(name: str, values: list[Any] | tuple[Any, ...]) -> Measured:
    if any(is_astropy(value, "time", "Time") for value in values):
        return _measure_time(name, sys.modules["astropy.time"].Time(values))
    items = [measure(name, value) for value in values]
    if len({item.unit is None for item in items}) > 1:
        raise ValueError(f"{name}: some items have a unit, and some have none")
    unit = items[0].unit
    meaning = f"{unit_name(unit)}, the unit of the first item"
    arrays = [item.scaled(factor_between(name, item.unit, unit, meaning)).converted() for item in items]
    return Measured(name, measure(name, np.array(arrays)).numbers, unit)


def _measure_dates(dates: NDArray[Any]) -> Measured:
    """NumPy's dates and durations, in days. Only a caller that has loaded astropy can have a use for the unit."""
    _refuse_mask("times", np.ma.getmask(dates) | np.isnat(np.asarray(dates)))
    elapsed = dates - dates.min() if dates.dtype.kind == "M" and dates.size else dates
    day = astropy_units().day if has_astropy() else None
    return Measured("times", np.asarray(elapsed / np.timedelta64(1, "D")), day)


def _measure_time(name: str, time: Any) -> Measured:
    _refuse_mask(name, time.mask)
    if is_astropy(time, "time", "Time"):
        # Only a periodogram's result does not depend on the epoch.
        if name != "times":
            raise TypeError(f"{name}: a Time has no zero; subtract the epoch that you want")
        # astropy subtracts in two doubles, which keeps digits that a Julian date in one would lose.
        time = time - (time.min() if time.size else time)
    return Measured(name, np.asarray(time.to_value("day")), astropy_units().day)
