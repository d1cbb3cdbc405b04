"""A table as the bytes that the service reads: a file as it is, or columns in memory as a structured .npy file.

Nothing here knows what a column means. The service alone chooses the columns, and leaves out rows with no measurement.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import ArrayValues
from .quantities import is_astropy, measure

_PIECE_BYTES = 2**22
# One more than the service takes for an id, so that a longer one is refused and not cut short.
_LONGEST_TEXT = 201
_NOT_READ = "(not read)"


class FileBytes(ArrayValues):
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self._size = file.seek(0, os.SEEK_END)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            for start in range(0, self._size, _PIECE_BYTES):
                wanted = min(_PIECE_BYTES, self._size - start)
                if len(piece := file.read(wanted)) < wanted:
                    raise ValueError(f"{self._path} became shorter while it was being sent")
                yield piece


class _Records(ArrayValues):
    """Columns, which are put side by side only in the pieces that send them."""

    def __init__(self, columns: Mapping[str, NDArray[Any]], rows: int) -> None:
        self._columns = columns
        self._rows = rows
        self.dtype = np.dtype([(name, column.dtype) for name, column in columns.items()])

    def __len__(self) -> int:
        return self._rows * self.dtype.itemsize

    def __iter__(self) -> Iterator[bytes]:
        step = max(1, _PIECE_BYTES // self.dtype.itemsize)
        for start in range(0, self._rows, step):
            records = np.empty(min(step, self._rows - start), self.dtype)
            for name, column in self._columns.items():
                records[name] = column[start : start + len(records)]
            yield records.tobytes()


@dataclass
class Column:
    """Numbers, dates or text, with NaN, NaT or empty text where a value is masked."""

    cells: NDArray[Any]
    unit: Any = None
    is_text: bool = False


def structured_npy(columns: Mapping[str, Column], most_rows: int | None = None) -> list[bytes | ArrayValues]:
    lengths = {name: len(column.cells) for name, column in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"expected columns of one length, got {lengths}")
    rows = min(*lengths.values(), most_rows or np.inf)
    records = _Records({name: column.cells for name, column in columns.items()}, int(rows))
    # Version 3, for names in UTF-8.
    header = f"{ {'descr': records.dtype.descr, 'fortran_order': False, 'shape': (int(rows),)} }\n".encode()
    return [b"\x93NUMPY\x03\x00" + len(header).to_bytes(4, "little") + header, records]


def _as_text(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "O":
        texts = (each.decode(errors="replace") if isinstance(each, bytes) else each for each in values)
        values = np.array([str(each)[:_LONGEST_TEXT] if np.ndim(each) == 0 else _NOT_READ for each in texts], str)
    if values.dtype.kind != "U":
        return values.astype(bytes)
    try:
        return values.astype(bytes)
    except UnicodeEncodeError:
        return values


def _sendable(present: NDArray[Any]) -> NDArray[Any]:
    """In one of the types that the service reads."""
    kind = present.dtype.kind
    if kind == "m":
        return np.asarray(present / np.timedelta64(1, "D"))
    if kind == "M" and np.datetime_data(present.dtype) not in [(unit, 1) for unit in ("s", "ms", "us", "ns")]:
        return present.astype("datetime64[us]")
    if kind == "f" and present.itemsize not in (4, 8):
        return present.astype(np.float64)
    if kind in "biufM":
        return present
    return _as_text(present if kind in "SU" else present.astype(object))


def _filled(present: NDArray[Any], mask: NDArray[np.bool_]) -> NDArray[Any]:
    if not mask.any():
        return present
    # An integer has no value that stands for none, and a float would round a 64-bit id.
    if present.dtype.kind in "biu":
        present = present.astype(bytes)
    cells = np.full(len(mask), {"f": np.nan, "M": "NaT"}.get(present.dtype.kind, ""), present.dtype)
    cells[~mask] = present
    return cells


def _present_of_series(series: Any) -> NDArray[Any]:
    """The values of a pandas Series that has no missing one, whatever its extension type."""
    if series.dtype.kind == "M" and series.dt.tz is not None:
        series = series.dt.tz_convert(None)
    if series.dtype.kind in "biufmM":
        return np.asarray(series)
    try:
        codes, uniques = series.factorize()
    except (TypeError, NotImplementedError):
        return np.full(len(series), _NOT_READ)
    return np.asarray(_sendable(np.asarray(uniques.infer_objects()))[codes])


def _without_masked(name: str, value: Any) -> tuple[NDArray[Any], NDArray[np.bool_], Any]:
    """The values that are there, the mask of those that are not, and whatever the column has for a unit."""
    if hasattr(value, "isna"):
        series = value if hasattr(value, "iloc") else value.to_series()
        mask = np.asarray(series.isna())
        return _present_of_series(series[~mask] if mask.any() else series), mask, None
    if hasattr(value, "drop_null"):
        # Arrow would make floats of integers that have a null among them.
        return np.asarray(value.drop_null()), np.asarray(value.is_null()), None
    if is_astropy(value, "time", "Time", "TimeDelta"):
        mask = np.broadcast_to(value.mask, value.shape)
        days = measure("times", value[~mask])
        return days.converted(), mask, days.unit
    if isinstance(value, list | tuple):
        mask = np.array([each is None or each is np.ma.masked for each in value], bool)
        present = [each for each, is_masked in zip(value, mask, strict=True) if not is_masked]
        if present and is_astropy(present[0], "units", "Quantity"):
            measured = measure(name, present)
            return measured.converted(), mask, measured.unit
        if present and is_astropy(present[0], "time", "Time"):
            days = measure("times", present)
            return days.converted(), mask, days.unit
        # NumPy would make floats of integers that need all 64 bits.
        return np.array(present, object if all(type(each) is int for each in present) else None), mask, None
    cells = np.asarray(getattr(value, "unmasked", value))
    if cells.ndim == 0:
        raise TypeError(f"{name}: expected a column, got one {type(value).__name__}")
    if cells.ndim > 1:
        return cells, np.zeros(len(cells), bool), None
    mask = np.broadcast_to(getattr(value, "mask", False), cells.shape)
    if cells.dtype.kind == "O":
        mask = mask | np.array([each is None for each in cells], bool)
    return cells[~mask] if mask.any() else cells, mask, getattr(value, "unit", None)


def column_of(name: str, value: Any) -> Column:
    present, mask, unit = _without_masked(name, value)
    if present.ndim > 1:
        present = np.full(len(present), _NOT_READ)
    if present.dtype.kind == "m":
        unit = measure("times", present[:0]).unit
    are_integers = present.dtype.kind == "O" and all(type(each) is int for each in present)
    sendable = _sendable(present)
    return Column(
        _filled(sendable, mask),
        unit if is_astropy(unit, "units", "UnitBase", "FunctionUnitBase") else None,
        is_text=sendable.dtype.kind in "SU" and not are_integers,
    )


def columns_of(table: Any) -> dict[str, Column]:
    """Of a DataFrame, an astropy or Arrow table, a structured array or a mapping."""
    if hasattr(table, "reset_index"):
        if table.index.dtype.kind in "mM" and table.index.name is None and "time" not in table:
            table = table.rename_axis("time")
        table = table.reset_index(drop=not any(table.index.names) or any(name in table for name in table.index.names))
        names = list(table.columns)
    elif isinstance(table, Mapping):
        names = list(table)
    else:
        listed = (getattr(table, each, None) for each in ("colnames", "column_names"))
        found = next(filter(None, listed), None) or getattr(getattr(table, "dtype", None), "names", None)
        if not found:
            raise TypeError(f"expected a path or a table with named columns, got {type(table).__name__}")
        names = list(found)
    if len({str(name) for name in names}) < len(names):
        raise ValueError("expected columns with different names")
    return {str(name): column_of(str(name), table[name]) for name in names}
