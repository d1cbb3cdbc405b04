"""Keyword arguments as a spec's fields."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from . import spec_generated
from .quantities import Measured
from .ranges import RangeOptions, gather_range
from .spec_generated import INPUT_NAMES
from .units import reconcile

Modes = int | Sequence[int]
# The adjoint has the same.
TransformOptions = spec_generated.ForwardOptions


class PeriodogramOptions(spec_generated.PeriodogramOptions, RangeOptions, total=False):
    pass


class SolverOptions(TypedDict, total=False):
    """Those of an inverse's options that a plan does not fix."""

    iterations: int
    regularization: float
    residual: float
    penalty: spec_generated.Penalty


def _camel_case(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        re.sub(r"_([a-z])", lambda match: match[1].upper(), name): (
            _camel_case(value) if isinstance(value, Mapping) else value
        )
        for name, value in fields.items()
        if value is not None
    }


def options_among(options: Mapping[str, Any], known: Any) -> dict[str, Any]:
    """A transform's options, less those that the TypedDict `known` lacks. A misspelt one stays, and is refused."""
    others = TransformOptions.__optional_keys__ - known.__optional_keys__
    return {name: value for name, value in options.items() if name not in others}


def inputs_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in INPUT_NAMES and value is not None}


def split_arguments(operation: str, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Measured]]:
    """A spec that has no inputs yet, and the inputs, in units that agree. The server checks the fields."""
    spec = _camel_case({name: value for name, value in arguments.items() if name not in INPUT_NAMES})
    if "modes" in spec:
        spec["modes"] = np.atleast_1d(spec["modes"])
    gather_range(spec)
    spec, inputs = reconcile(spec, inputs_among(arguments))
    return {"operation": operation, **spec}, inputs
