"""The keywords that give a periodogram's `frequencies`."""

from typing import Any, TypedDict

_FIELDS = {
    "maxFrequency": "max",
    "minFrequency": "min",
    "minPeriod": "minPeriod",
    "maxPeriod": "maxPeriod",
    "samplesPerPeak": "samplesPerPeak",
    "perCurve": "perCurve",
}


class RangeOptions(TypedDict, total=False):
    """A range of frequencies or of periods. Each end is a number in the unit of the times, or a Quantity."""

    max_frequency: Any
    min_frequency: Any
    min_period: Any
    max_period: Any
    samples_per_peak: float
    per_curve: bool


def gather_range(spec: dict[str, Any]) -> None:
    """Moves those keywords, already in camel case, into the field `frequencies`."""
    if not (given := {field: spec.pop(keyword) for keyword, field in _FIELDS.items() if keyword in spec}):
        return
    if "frequencies" in spec:
        raise TypeError("expected frequencies, or a range such as max_frequency or min_period, got both")
    ends = given.keys() - {"samplesPerPeak", "perCurve"}
    if ends not in ({"max"}, {"max", "min"}, {"minPeriod"}, {"minPeriod", "maxPeriod"}):
        raise TypeError("expected max_frequency and perhaps min_frequency, or min_period and perhaps max_period")
    spec["frequencies"] = given
