"""Turns the astropy units of `image` and `predict` into the service's: metres, hertz and radians."""

from __future__ import annotations

from typing import Any

from .quantities import Measured, astropy_units, factor_between, measure

_INPUT_UNITS = {"uvw": "m", "channels": "Hz"}
_ANGLES = ("pixelSize", "center")


def _in_unit(values: Measured, unit: str) -> Measured:
    if values.unit is None:
        return values
    return values.scaled(factor_between(values.name, values.unit, getattr(astropy_units(), unit), f"'{unit}'"))


def convert_radio_units(fields: dict[str, Any], inputs: dict[str, Measured]) -> None:
    """Changes a spec's fields and its inputs in place."""
    for name, unit in _INPUT_UNITS.items():
        if name in inputs:
            inputs[name] = _in_unit(inputs[name], unit)
    for name in _ANGLES:
        if name in fields:
            fields[name] = _in_unit(measure(name, fields[name]), "rad").converted().tolist()
