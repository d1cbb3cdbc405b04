"""Brings a job's astropy units into agreement, since the service takes plain numbers.

The times, the values and the nodes set the units. What is measured against them (the frequencies, the errors, the
period and the targets) is converted if it has a unit, and is taken to be in theirs if it has none.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from .arrays import StoredArray
from .quantities import Measured, astropy_units, factor_between, measure, plain_numbers, unit_name
from .radio_units import convert_radio_units

_PHASE_UNITS = {"cycles": "cycle", "radians": "rad"}


def reconcile(fields: Mapping[str, Any], inputs: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Measured]]:
    """A spec's fields as plain numbers, and its inputs, each with the factor that converts it."""
    fields = dict(fields)
    measured = {name: measure(name, value) for name, value in inputs.items()}
    convert_radio_units(fields, measured)
    if "values" in measured and "errors" in measured:
        measured["errors"] = _errors_against(measured["errors"], measured["values"])
    if "times" in measured and isinstance(grid := fields.get("frequencies"), Mapping):
        fields["frequencies"] = {
            name: _in_unit_of_times(name, value, measured["times"]) for name, value in grid.items()
        }
    if "nodes" in measured and "targets" in measured:
        measured["nodes"], measured["targets"] = type3_points(
            measured["nodes"], measured["targets"], fields.get("units")
        )
    elif "nodes" in measured:
        measured["nodes"], periodicity = _periodic_nodes(measured["nodes"], fields.get("units"), fields.get("period"))
        if periodicity:
            fields.pop("units", None)
        if "period" in fields:
            fields["period"] = _period("period", fields["period"], measured["nodes"])
        fields |= periodicity
    return {name: _without_unit(name, value) for name, value in fields.items()}, measured


def in_radians(points: Measured) -> NDArray[Any]:
    """For the interfaces whose points are always radians."""
    target = astropy_units().rad if _is_a(points.unit, "rad") else None
    return points.scaled(factor_between(points.name, points.unit, target, "radians")).converted()


def type3_points(nodes: Measured, targets: Measured, units: str | None) -> tuple[Measured, Measured]:
    """Points whose product is the phase, in the spec's `units`."""
    if nodes.unit is None and targets.unit is None:
        return nodes, targets
    if targets.unit is None and not _is_a(nodes.unit, "rad", "one"):
        return nodes, targets
    factors = [points.unit for points in (nodes, targets)]
    if units != "radians" and any(_is_a(unit, "rad") and unit != astropy_units().cycle for unit in factors):
        # A direction on the sky times a baseline in wavelengths is a number of cycles, though its unit is an angle.
        if any(unit is None or _is_a(unit, "one") for unit in factors):
            raise ValueError(
                'nodes, targets: an angle times a plain number is ambiguous. Pass units="radians" if it is the '
                "phase, or the angles as plain numbers in radians if the others are baselines in wavelengths."
            )
    factor = _phase_factor(targets, nodes, units or "cycles")
    if isinstance(targets.numbers, StoredArray):
        return nodes.scaled(factor), targets
    return nodes, targets.scaled(factor)


def _is_a(unit: Any, *kinds: str) -> bool:
    return unit is not None and any(unit.is_equivalent(getattr(astropy_units(), kind)) for kind in kinds)


def has_unit(value: Any) -> bool:
    if isinstance(value, Mapping):
        return has_unit(list(value.values()))
    if isinstance(value, list | tuple):
        return any(map(has_unit, value))
    # A TimeDelta has no `unit`.
    return hasattr(value, "unit") or hasattr(value, "to_value")


def _without_unit(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_unit(f"{name}.{key}", each) for key, each in value.items()}
    return plain_numbers(name, value) if has_unit(value) else value


def _errors_against(errors: Measured, values: Measured) -> Measured:
    # The error of an AB magnitude is a difference of two, which is in plain magnitudes.
    unit, target = (getattr(each.unit, "function_unit", each.unit) for each in (errors, values))
    return errors.scaled(factor_between("errors", unit, target, f"that of the values ({unit_name(values.unit)})"))


def _phase_factor(frequencies: Measured, places: Measured, units: str) -> float:
    """What turns frequencies times places into a phase in `units`, which a product that is no angle is in already."""
    astropy = astropy_units()
    meaning = f"a frequency for the {places.name} ({unit_name(places.unit)})"
    try:
        first, second = (astropy.one if each.unit is None else each.unit for each in (frequencies, places))
        product = first * second
        is_angle = product.is_equivalent(astropy.rad)
        return float(product.to(getattr(astropy, _PHASE_UNITS.get(units, "cycle")) if is_angle else astropy.one))
    except (ValueError, TypeError):
        raise ValueError(f"{frequencies.name}: cannot convert {unit_name(frequencies.unit)} to {meaning}") from None


def _frequency(name: str, value: Any, times: Measured) -> Any:
    if not has_unit(value) or (frequency := measure(name, value)).unit is None:
        return value
    return frequency.scaled(_phase_factor(frequency, times, "cycles")).converted()


def _period(name: str, value: Any, places: Measured) -> Any:
    if not has_unit(value):
        return value
    period = measure(name, value)
    meaning = f"that of the {places.name} ({unit_name(places.unit)})"
    return period.scaled(factor_between(name, period.unit, places.unit, meaning)).converted()


def _in_unit_of_times(name: str, value: Any, times: Measured) -> Any:
    """A member of a periodogram's `frequencies`."""
    if name in ("minPeriod", "maxPeriod"):
        return _period(f"frequencies.{name}", value, times)
    return _frequency(f"frequencies.{name}", value, times) if name in ("start", "step", "min", "max") else value


def _periodic_nodes(nodes: Measured, units: str | None, period: Any) -> tuple[Measured, dict[str, Any]]:
    """The nodes, and the field that takes the place of `units` if their own unit says what the period is."""
    if nodes.unit is None or period is not None:
        return nodes, {}
    astropy = astropy_units()
    if _is_a(nodes.unit, "rad") and units in (None, *_PHASE_UNITS):
        # Stating the turn in the nodes' own unit leaves them as they are, which also serves stored ones.
        if nodes.unit == astropy.rad:
            return nodes, {"units": "radians"}
        return nodes, {"period": astropy.cycle.to(nodes.unit)}
    if nodes.unit == astropy.pix and units in (None, "pixels"):
        return nodes, {"units": "pixels"}
    meaning = f"{units or 'cycles'}; pass `period`, the length after which the modes repeat"
    return nodes.scaled(factor_between("nodes", nodes.unit, None, meaning)), {}
