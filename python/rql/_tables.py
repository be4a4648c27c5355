"""Reads whatever a caller gives for a source as columns, and finds the times that a table has."""

import numbers
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Any, NamedTuple

import numpy as np

from . import _arrow, _pandas
from ._arguments import c_list
from ._column import Column, either
from ._library import library
from ._messages import text_from
from ._stream import Stream

_TIME_NAMES = ["clock", "datetime", "timestamp", "time", "t", "date"]
# From here on, a float no longer holds every integer.
_FIRST_INEXACT = 2**53


@dataclass(frozen=True)
class Table:
    """Columns by name."""

    names: list[Any]
    column: Callable[[Any], Column]
    dated: list[Any]
    """The names of those whose type is a date."""


def field_names(labels: Iterable[object]) -> list[str]:
    """The name of the field for each of a table's columns, as for a CSV file: 'Temp (C)' gives Temp_C."""
    return text_from(library.rql_python_field_names, c_list(map(str, labels), "a column's name")).split()


def opened(source: Any) -> Any:
    """A source that can be looked at more than once, which an Arrow stream cannot."""
    is_arrow = _arrow.is_arrow(source) and not _pandas.is_pandas(source) and not isinstance(source, Mapping)
    return _arrow.Data(source) if is_arrow else source


def table_of(source: Any) -> Table | None:
    """The columns of an opened source, or None if it is a bare array."""
    if isinstance(source, _arrow.Data):
        if source.formats is None:
            return None
        dated = [name for name, code in source.formats.items() if code.startswith(("ts", "td"))]
        return Table(list(source.formats), source.column, dated)
    if isinstance(source, np.ndarray):
        types = {name: source.dtype[name] for name in source.dtype.names or ()}
        if not types:
            return None
    elif isinstance(source, Mapping):
        types = {name: getattr(values, "dtype", None) for name, values in source.items()}
    elif hasattr(type(source), "columns"):
        types = dict(zip(source.columns, getattr(source, "dtypes", source.columns), strict=True))
    else:
        return None
    dated = [name for name, dtype in types.items() if getattr(dtype, "kind", None) == "M"]
    return Table(list(types), lambda name: column_of(opened(source[name])), dated)


def column_of(source: Any) -> Column:
    """An opened source as one column. Raises TypeError or ValueError if it is no array."""
    if isinstance(source, _arrow.Data):
        return source.column()
    if _pandas.is_pandas(source):
        return _pandas.column_of(source)
    # NumPy would make an array of its keys, as it does of a group in an HDF5 file.
    if isinstance(source, Mapping):
        raise TypeError("it is a table of its own, not an array")
    nulls = None
    if isinstance(source, list | tuple) and any(issubclass(kind, np.ma.MaskedArray) for kind in {*map(type, source)}):
        source = np.ma.stack(source)
    if isinstance(source, np.ma.MaskedArray):
        nulls = None if source.mask is np.ma.nomask else np.asarray(source.recordmask)
    values = np.asarray(source)
    # NumPy rounds the integers of a list that has floats too.
    if isinstance(source, list | tuple) and values.dtype.kind == "f":
        if (large := np.abs(values.astype(float, copy=False)) >= _FIRST_INEXACT).any():
            exact = np.array(source, object)
            values = exact if any(isinstance(each, numbers.Integral) for each in exact[large]) else values
    if values.dtype == object:
        missing = getattr(sys.modules.get("pandas"), "NA", None)
        nones = np.array([value is None or value is missing for value in values.flat], bool).reshape(values.shape)
        nulls = either(nulls, nones)
    return Column(values, nulls)


class Times(NamedTuple):
    what: str
    """What a message calls them."""
    column: Column
    labels: list[Any]
    """The columns of the table that they come from."""


def times_of(source: Any, table: Table | None, fields: Callable[[], set[str]]) -> Times | None:
    """The times of an opened source's rows. A column among the `fields` is only data."""
    if isinstance(source, Stream):
        name, times = [*source._times().items()][-1]
        return None if source.interval is None else Times(f"its {name}", times, [])
    found = [] if table is None else _time_columns(table, fields())
    holders = [source[name] for name in fields() if name in source] if isinstance(source, Mapping) else [source]
    indices = [index for holder in holders for index in _pandas.indices_of(holder) if _holds_times(index)]
    if any(not index.equals(indices[0]) for index in indices[1:]):
        raise ValueError("its columns have different times; join them in one DataFrame first")
    if indices:
        return Times("its index", as_dates(_pandas.column_of(indices[0])), [])
    return None if table is None or not found else times_in(table, found[0])


def times_in(table: Table, label: Any) -> Times:
    """A column of days is read with the times of day beside it."""
    times = as_dates(table.column(label))
    if times.values.dtype == "M8[D]":
        for other in table.names:
            if str(other).lower() == "time" and (hours := table.column(other)).values.dtype.kind == "m":
                whole = Column(times.values + hours.values, either(times.nulls, hours.nulls))
                return Times(f"column '{label}' with '{other}'", whole, [label, other])
    return Times(f"column '{label}'", times, [label])


def names_times(label: object) -> bool:
    return str(label).lower() in _TIME_NAMES


def _holds_times(index: Any) -> bool:
    return index.dtype.kind in "Mm" or names_times(index.name)


def _time_columns(table: Table, fields: set[str]) -> list[Any]:
    """The likeliest first: a date says more than a number, and a name decides between several."""

    def rank(name: Any) -> int:
        return _TIME_NAMES.index(word) if (word := str(name).lower()) in _TIME_NAMES else len(_TIME_NAMES)

    dated = sorted((name for name in table.dated if name not in fields), key=rank)
    if len(dated) > 1 and rank(dated[0]) == rank(dated[1]):
        raise ValueError(f"both '{dated[0]}' and '{dated[1]}' could be its times; drop one, or rename one to 'time'")
    return dated or sorted(
        (name for name in table.names if name not in fields and rank(name) < len(_TIME_NAMES)), key=rank
    )


def as_dates(column: Column) -> Column:
    """Turns Python's own dates, and text in ISO 8601, into NumPy's. Anything else stays as it is."""
    objects = column.values.tolist() if column.values.dtype.kind in "OSUT" and column.values.ndim == 1 else []
    if objects and all(isinstance(each, str | bytes) for each in objects):
        try:
            texts = (each.decode() if isinstance(each, bytes) else each for each in objects)
            objects = [datetime.fromisoformat(text.replace("Z", "+00:00")) for text in texts]
        except ValueError:
            return column
    if not objects or not all(isinstance(each, date) for each in objects):
        return column
    zones = [getattr(each, "tzinfo", None) for each in objects]
    if 0 < zones.count(None) < len(zones):
        raise ValueError("some of its times have a zone, and some have none")
    if zones[0] is not None:
        objects = [each.astimezone(timezone.utc).replace(tzinfo=None) for each in objects]
    return Column(np.array(objects, "M8[us]"), column.nulls, zones[0])
