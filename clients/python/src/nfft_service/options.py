"""A spec's fields as keyword arguments. docs/api.md gives their meanings; here they are in snake case."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from .quantities import Measured
from .units import reconcile

Modes = int | Sequence[int]
Period = float | Sequence[float]

INPUT_NAMES = frozenset(
    {"nodes", "coefficients", "samples", "weights", "targets", "sensitivities", "times", "values", "errors", "offsets"}
)


class Window(TypedDict, total=False):
    kind: Literal["gaussian"]
    cut_off: int
    fast_gaussian: bool
    oversampling: float


class FrequencyGrid(TypedDict, total=False):
    start: float
    step: float
    count: int
    max: float


class JobOptions(TypedDict, total=False):
    backend: Literal["auto", "cuda", "cpu"]
    priority: int
    deadline_ms: int
    precision: Literal["single", "double"]


class AccuracyOptions(JobOptions, total=False):
    tolerance: float
    method: Literal["fast", "direct"]


class DensityOptions(JobOptions, total=False):
    units: Literal["cycles", "radians", "pixels"]
    period: Period
    iterations: int


class Type3Options(AccuracyOptions, total=False):
    units: Literal["cycles", "radians"]
    sign: Literal[-1, 1]
    verify: int


class GridOptions(AccuracyOptions, total=False):
    units: Literal["cycles", "radians", "pixels"]
    period: Period
    sign: Literal[-1, 1]
    mode_order: Literal["centered", "fft"]


class TransformOptions(GridOptions, total=False):
    window: Window
    verify: int


class SolverOptions(TypedDict, total=False):
    iterations: int
    regularization: float
    residual: float


class InverseOptions(GridOptions, SolverOptions, total=False):
    pass


class PeriodogramOptions(AccuracyOptions, total=False):
    max_frequency: float
    frequencies: FrequencyGrid
    normalization: Literal["standard", "model", "log", "psd"]
    peaks: int
    power: bool


def _camel_case(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        re.sub(r"_([a-z])", lambda match: match[1].upper(), name): (
            _camel_case(value) if isinstance(value, Mapping) else value
        )
        for name, value in fields.items()
        if value is not None
    }


def inputs_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in INPUT_NAMES and value is not None}


def split_arguments(operation: str, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Measured]]:
    """A spec that has no inputs yet, and the inputs, in units that agree. The server checks the fields."""
    spec = _camel_case({name: value for name, value in arguments.items() if name not in INPUT_NAMES})
    if "modes" in spec:
        spec["modes"] = np.atleast_1d(spec["modes"])
    if "maxFrequency" in spec:
        if "frequencies" in spec:
            raise TypeError("expected max_frequency or frequencies, got both")
        spec["frequencies"] = {"max": spec.pop("maxFrequency")}
    spec, inputs = reconcile(spec, inputs_among(arguments))
    return {"operation": operation, **spec}, inputs
