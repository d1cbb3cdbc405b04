"""From a survey's table to a table of periods, with one row for each object."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .arrays import ArrayValues
from .bodies import Body, form_of
from .concerns import warn_of
from .errors import ServiceError
from .jobs import WATCHING_SECONDS, Job
from .options import PeriodogramOptions, split_arguments
from .progress import Listener
from .quantities import Measured, astropy_units, has_astropy
from .results import Result, result_of
from .tables import Column, FileBytes, column_of, columns_of, structured_npy
from .transport import Transport
from .units import has_unit

_INPUTS = ("times", "values", "errors", "ids", "bands")
# As many as the service looks at to choose the columns.
_FIRST_ROWS = 1000


class PeriodsOptions(PeriodogramOptions, total=False):
    """With a table, each input is a column's name, or several, or False to do without. Otherwise it is an array."""

    times: Any
    values: Any
    errors: Any
    ids: Any
    bands: Any
    where: str | Sequence[str]
    missing: float | Sequence[float]


class PeriodTable(Result):
    """A structured array with the fields id, period, power, false_alarm and points, which pandas and astropy take.

    A curve that failed has NaN, and `report["curveErrors"]` says why.
    """

    @property
    def columns_used(self) -> dict[str, list[str]]:
        """The table's columns that each input came from."""
        return {name: each["columns"] for name, each in self.job.fields["inputs"].items() if "columns" in each}

    @property
    def rows(self) -> dict[str, int]:
        """How many of the table's rows were `read`, and of those `used`, `unmeasured` and `unchosen`."""
        return dict(self.job.fields["inputs"]["times"]["table"]["rows"])

    @property
    def layout(self) -> str | None:
        """The survey whose layout the table has."""
        return cast("str | None", self.job.fields["inputs"]["times"]["table"].get("layout"))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _ids_of(padded: NDArray[np.uint8], *, are_text: bool) -> NDArray[Any]:
    """Integers where that loses nothing, such as a leading zero."""
    ids = np.ascontiguousarray(padded).view(f"S{padded.shape[1]}")[:, 0]
    for dtype in () if are_text else (np.int64, np.uint64):
        with suppress(ValueError, OverflowError):
            if ((numbers := ids.astype(dtype)).astype(bytes) == ids).all():
                return numbers
    return np.char.decode(ids, "utf-8")


class PeriodSearch:
    """One job on one table."""

    def __init__(self, transport: Transport, table: Any, arguments: Mapping[str, Any]) -> None:
        self._transport = transport
        self._options = {name: value for name, value in arguments.items() if value is not None}
        inputs = {name: self._options.pop(name) for name in _INPUTS if name in self._options}
        self._path = Path(table).expanduser() if isinstance(table, str | os.PathLike) else None
        self._columns: dict[str, Column] = {}
        if table is None:
            if not {"times", "values"} <= inputs.keys():
                raise TypeError("expected a table, or the arrays times and values")
            self._columns = {name: column_of(name, value) for name, value in inputs.items() if value is not False}
            inputs = {name: name for name in self._columns}
        elif self._path is None:
            self._columns = columns_of(table)
        picks = [self._pick(name, value) for name, value in inputs.items()]
        if "missing" in self._options:
            picks.append(f"missing={':'.join(map(str, _listed(self._options.pop('missing'))))}")
        self._query = {"pick": ",".join(picks), "where": ",".join(_listed(self._options.pop("where", [])))}

    def _pick(self, name: str, columns: Any) -> str:
        if columns is False:
            return "curves=1" if name == "ids" else f"{name}="
        if not all(isinstance(each, str | int) for each in _listed(columns)):
            raise TypeError(f"{name}: beside a table, expected a column's name, got {type(columns).__name__}")
        names = list(self._columns)
        # A name with a comma or a colon in it goes by its number.
        written = (
            names.index(each) + 1 if each in names and {",", ":"} & set(each) else each for each in _listed(columns)
        )
        return f"{name}={':'.join(map(str, written))}"

    def _content(self, most_rows: int | None = None) -> list[bytes | ArrayValues]:
        return [FileBytes(self._path)] if self._path else structured_npy(self._columns, most_rows)

    def _spec(self) -> dict[str, Any]:
        """In the unit of the times. Only the service knows which column has them, so it is asked if there are units."""
        options = {"peaks": 1, **self._options}
        if not has_unit(options) and all(column.unit is None for column in self._columns.values()):
            return split_arguments("periodogram", options)[0]
        body = Body("application/octet-stream", self._content(_FIRST_ROWS))
        summary = self._transport.call("POST", "/v1/files/inspect", body, query=self._query)
        if "curve" not in summary:
            detail = summary.get("refusal", {}).get("detail", f"expected a table, got a .{summary['format']} file")
            raise ServiceError({"code": "invalid_array", "status": 400, "detail": detail})
        used = {name: self._columns.get(names[0]) for name, names in summary["curve"]["columns"].items()}
        units = {name: column.unit if column else None for name, column in used.items() if name in _INPUTS[:3]}
        if units["times"] is None and "unit" in summary["curve"] and has_astropy():
            units["times"] = astropy_units().Unit(summary["curve"]["unit"], parse_strict="silent")
        stand_ins = {name: Measured(name, np.empty(0), unit) for name, unit in units.items()}
        spec, measured = split_arguments("periodogram", options | stand_ins)
        if (errors := used.get("errors")) and measured["errors"].factor != 1:
            errors.cells = errors.cells * measured["errors"].factor
        return spec

    def submit(self, listener: Listener) -> Job:
        spec = self._spec()
        body = form_of(spec, {"data": self._content()}, file_name=self._path.name if self._path else None)
        call = self._transport.call
        return Job(
            self._transport, call("POST", "/v1/jobs", body, query=self._query, wait=WATCHING_SECONDS, listener=listener)
        )

    def result(self, job: Job, listener: Listener) -> PeriodTable:
        outputs = job.wait(progress=listener)._download(listener)
        warn_of(result_of(job, outputs))
        period, power, false_alarm, points = outputs["periods"].T
        ids: NDArray[Any] = np.arange(len(period))
        if source := job.fields["inputs"].get("ids"):
            are_text = any(self._columns[name].is_text for name in source["columns"] if name in self._columns)
            ids = _ids_of(self._transport.download(source["id"], listener), are_text=are_text)
        fields = {"id": ids, "period": period, "power": power, "false_alarm": false_alarm, "points": points.astype(int)}
        rows = np.empty(len(ids), [(name, column.dtype) for name, column in fields.items()])
        for name, column in fields.items():
            rows[name] = column
        return PeriodTable(rows, job)
