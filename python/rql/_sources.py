"""Turns what a caller gives for a declared stream into matrices of its slots.

An array of the field's own type is read where it lies, whatever its strides. Any other is converted, if every value
fits. Nothing is cut short or wrapped round, and no integer is rounded.
"""

import math
import numbers
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from ._clock import Misplaced, Timeline, place
from ._column import Column, either
from ._library import Array, RqlMatrix, address_of
from ._messages import Error, did_you_mean, refusal
from ._schema import Field, Group, Schema
from ._tables import Table, column_of, opened, table_of, times_of

_T = TypeVar("_T")


class Records:
    """The arrays of one source, which stay alive as long as this does.

    Attributes:
        size: The number of values.
        bad_values: How many did not fit, and were made NULL.
        timeline: Where its times have got to after these records, if it has any.
    """

    def __init__(self, schema: Schema, given: object, earlier: Timeline | None, nulls_bad_values: bool) -> None:
        self._schema = schema
        self._nulls_bad_values = nulls_bad_values
        self.bad_values = 0
        source: object = self._read("the Arrow data", partial(opened, given))
        table = table_of(source)
        groups = self._by_position(source) if table is None else self._by_name(table)

        self.count = len(groups[0][1].values)
        for group, column in groups:
            if len(column.values) != self.count:
                first = groups[0][0].first.name
                raise self._refusal(
                    f"'{group.first.name}' has {len(column.values)} values, but '{first}' has {self.count}"
                )
        self._columns = [self._fitted(column, group) for group, column in groups]

        times = self._read(
            "the table", lambda: times_of(source, table, lambda: {field.name for field in schema.fields})
        )
        self.has_times = times is not None
        self.timeline = self._place(*times, earlier) if times is not None and self.count > 0 else None
        self.size = sum(column.values.size for column in self._columns)
        self.matrices = (RqlMatrix * len(self._columns))(*map(_matrix, self._columns))

    def _refusal(self, message: str, *help: str) -> Error:
        return refusal(f"the records for '{self._schema.name}' do not fit: {message}", *help)

    def _read(self, what: str, read: Callable[[], _T]) -> _T:
        try:
            return read()
        except (TypeError, ValueError) as error:
            raise self._refusal(f"{what} cannot be read ({error})") from None

    def _by_name(self, table: Table) -> list[tuple[Group, Column]]:
        names, groups = {*table.names}, []
        for position, field in enumerate(self._schema.fields):
            if field.name not in names:
                raise self._refusal(f"there is no column '{field.name}'", did_you_mean(field.name, table.names))
            what = f"column '{field.name}'"
            column = self._shaped(self._read(what, partial(table.column, field.name)), field.slots, True, what)
            groups.append((Group(field, range(position, position + 1), field.slots), column))
        return groups

    def _by_position(self, source: object) -> list[tuple[Group, Column]]:
        groups = self._schema.fields.groups
        column = self._read("the array", lambda: column_of(source))
        column = self._shaped(column, sum(group.slots for group in groups), len(self._schema.fields) == 1, "the array")
        if len(groups) == 1:
            return [(groups[0], column)]
        # One array for fields of both kinds has to be of floats.
        if any(group.first.dtype.kind == "f" for group in groups):
            column = column._replace(floats_may_be_integers=True)
        ends = accumulate(group.slots for group in groups)
        return [(group, column.part(slice(end - group.slots, end))) for group, end in zip(groups, ends, strict=True)]

    def _shaped(self, column: Column, slots: int, is_one_field: bool, what: str) -> Column:
        """With a row for each record and a column for each slot."""
        values, nulls = column.values, column.nulls
        if values.ndim == 0:
            kind = type(values.item()).__name__
            raise self._refusal(f"{what} is a single {kind}", "give an array, a list or a DataFrame")
        # A filter's taps are one record of one field, which anyone would write as a 1-D array.
        if values.ndim == 1 and (slots == 1 or len(values) == 0 or (is_one_field and len(values) == slots)):
            shape = (len(values) // slots, slots)
        elif values.ndim == 2 and values.shape[1] == slots:
            shape = (len(values), slots)
        else:
            wanted = "(N,) or (N, 1)" if slots == 1 else f"(N, {slots})"
            raise self._refusal(
                f"{what} has the shape {values.shape}, not {wanted}",
                "it needs a row for each record and a column for each slot",
            )
        return column._replace(values=values.reshape(shape), nulls=None if nulls is None else nulls.reshape(shape))

    def _fitted(self, column: Column, group: Group) -> Column:
        """In the type of the group's fields."""
        field, values, nulls = group.first, column.values, column.nulls
        while values.dtype != field.dtype:
            try:
                if nulls is None:
                    return Column(_converted(values, field, column.floats_may_be_integers))
                converted = np.zeros(values.shape, field.dtype)
                converted[~nulls] = _converted(values[~nulls], field, column.floats_may_be_integers)
                return Column(converted, nulls)
            except _Unfit as unfit:
                bad, slot = np.zeros(values.shape, bool), 0
                if unfit.where is not None:
                    bad[... if nulls is None else ~nulls] = unfit.where
                    slot = int(np.argmax(bad)) % group.slots
                if unfit.where is None or not self._nulls_bad_values:
                    name = self._schema.fields[group.positions[slot // field.slots]].name
                    raise self._refusal(
                        f"field '{name}' is {_spelt(field)}, {unfit.args[0]}", *unfit.args[1:]
                    ) from None
                self.bad_values += int(np.count_nonzero(bad))
                nulls = either(nulls, bad)
        return column

    def _place(self, what: str, times: Column, earlier: Timeline | None) -> Timeline:
        """Puts each row at the index of its time, with NULL records where there is no row."""
        try:
            if times.values.shape[:1] != (self.count,):
                raise Misplaced(f"does not have {self.count} times")
            timeline, indices = place(times, self._schema.interval or Fraction(1), earlier)
        except Misplaced as problem:
            help = [*problem.args[1:], "to take the rows by position, leave the times out"]
            raise self._refusal(f"{what} {problem.args[0]}", *help) from None
        if indices is not None:
            self.count = int(indices[-1]) + 1
            self._columns = [_spread(column, indices, self.count) for column in self._columns]
        return timeline


def _spread(column: Column, indices: Array, count: int) -> Column:
    shape = (count, column.values.shape[1])
    values, nulls = np.zeros(shape, column.values.dtype), np.ones(shape, bool)
    values[indices], nulls[indices] = column.values, False if column.nulls is None else column.nulls
    return Column(values, nulls)


def _matrix(column: Column) -> RqlMatrix:
    values, nulls = column.values, column.nulls
    marks = () if nulls is None else (address_of(nulls), *nulls.strides)
    return RqlMatrix(values.shape[1], address_of(values), *values.strides, *marks)


class _Unfit(Exception):
    """Why values do not suit a field, and then any help. `where` marks the bad ones, unless their type is at fault."""

    def __init__(self, *words: str, where: Array | None = None) -> None:
        super().__init__(*words)
        self.where = where


def _spelt(field: Field) -> str:
    return f"STRING[{field.bytes}]" if field.type == "STRING" else field.type


def _converted(values: Array, field: Field, takes_whole_floats: bool) -> Array:
    if values.size == 0:
        return np.empty(values.shape, field.dtype)
    if field.type == "STRING":
        return _strings(values, field)
    if field.dtype.kind == "f":
        return _floats(values, field.dtype)
    return _integers(values, field.dtype, takes_whole_floats)


def _require(values: Array, kinds: str, objects: Any, *help: str) -> None:
    """Requires one of NumPy's kinds of type, or else Python objects that are all of some classes."""
    if values.dtype == object:
        for value in values.flat:
            if not isinstance(value, objects):
                raise _Unfit(f"but it was given the {type(value).__name__} {repr(value)[:40]}", *help)
    elif values.dtype.kind not in kinds:
        raise _Unfit(f"but the array is of {values.dtype}", *help)


def _refuse_any(bad: Array, values: Array, reason: str, *help: str) -> None:
    """The reason has a place for the first bad value."""
    if bad.any():
        raise _Unfit(reason.format(values[bad][0]), *help, where=bad)


def _each(test: Callable[..., bool], *arrays: Array) -> Array:
    return np.array([*map(test, *(array.ravel().tolist() for array in arrays))], bool).reshape(arrays[0].shape)


def _integers(values: Array, dtype: "np.dtype[Any]", takes_whole_floats: bool) -> Array:
    if takes_whole_floats and values.dtype.kind == "f":
        _refuse_any(values != np.trunc(values), values, "but it was given {}")
    else:
        _require(values, "biu", numbers.Integral, "convert it to integers, or declare the field as DOUBLE")
    if not np.can_cast(values.dtype, dtype):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        if not all(low <= extreme <= high for extreme in np.array([values.min(), values.max()]).tolist()):
            bad = _each(lambda value: not low <= value <= high, values)
            _refuse_any(bad, values, f"which goes from {low} to {high}, but it was given {{}}")
    return values.astype(dtype)


def _floats(values: Array, dtype: "np.dtype[Any]") -> Array:
    _require(values, "biuf", numbers.Real | Decimal)
    try:
        with np.errstate(over="raise"):
            converted = values.astype(dtype)
    except (FloatingPointError, OverflowError):
        most = float(np.finfo(dtype).max)
        bad = _each(lambda value: bool(most < abs(value) < math.inf), values)
        raise _Unfit("and a value is too large for that", where=bad if bad.any() else None) from None

    exact_up_to = 2 ** (np.finfo(dtype).nmant + 1)
    if values.dtype == object:
        rounded = _each(
            lambda given, held: isinstance(given, numbers.Integral) and int(given) != held, values, converted
        )
    elif values.dtype.kind in "iu" and max(-int(values.min()), int(values.max())) > exact_up_to:
        # A long double holds every 64-bit integer.
        rounded = values.astype(np.longdouble) != converted
    else:
        return converted
    _refuse_any(
        rounded,
        values,
        "which cannot hold the integer {} exactly",
        f"subtract the first value from all, or round them with astype({dtype.name!r})",
    )
    return converted


def _strings(values: Array, field: Field) -> Array:
    _require(values, "SUT", str | bytes)
    try:
        texts = np.array(
            [text if isinstance(text, bytes) else text.encode() for text in values.ravel().tolist()], object
        )
    except UnicodeError as error:
        raise _Unfit(f"but a text cannot be encoded ({error})") from None
    texts = texts.reshape(values.shape)
    # A zero byte ends a stored text, so one in the middle would cut it.
    if (bad := _each(lambda text: len(text) > field.bytes or b"\0" in text.rstrip(b"\0"), texts)).any():
        text = texts[bad][0]
        fault = f"takes {len(text)} bytes" if len(text) > field.bytes else "holds a zero byte"
        raise _Unfit(f"but {text.decode(errors='replace')[:40]!r} {fault}", where=bad)
    return texts.astype(field.dtype)
