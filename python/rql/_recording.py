"""Turns the tables that a reader in Python gives into the records of a declaration.

A table means what it would as a source of `rql.run`, but is taken a batch at a time. Columns match fields as in a CSV
file: by name if any name matches, and otherwise by position. The first batch settles that, and the start.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ._callbacks import Refusal
from ._clock import Misplaced, Timeline, check_order, interval_of, place, timeline_from
from ._column import Column, joined
from ._fitting import Unfit, best_type, common_type, fitted, type_name
from ._formats import Packed, packed
from ._library import Array, RqlStretch, RqlTime
from ._messages import did_you_mean
from ._schema import Field, field_of
from ._tables import Table, Times, as_dates, column_of, field_names, opened, table_of, times_in, times_of

# A batch may be a whole file that is mapped into memory, so only this many of its values are converted at once.
_VALUES_AT_ONCE = 1 << 20
_TIMES_FOR_AN_INTERVAL = 1 << 20
_TIME_UNITS = {"s": "s", "ms": "ms", "us": "us", "ns": "ns", "min": "m", "h": "h", "d": "D"}
_TIME_ADVICE = "WITH (time = 'NAME') chooses the column of times, and false for the name takes the rows by position"


@dataclass(frozen=True)
class Header:
    """What a file says of itself. A reader may yield one before its first batch.

    Attributes:
        interval: The seconds between records: a Fraction, text such as "1/360", a timedelta, or a float, which stands
            for the simplest fraction that rounds to it.
        start: When the first record was taken: a datetime, text in ISO 8601, a Unix time, or plain seconds.
        time: The column of times, if its type or its name does not show that.
        index: A column that holds each row's index. It places the rows instead of their times.
        origin: The index of the first record. By default it is 0, or that of the first row.
        pauses: For each pause in the recording, the index of the record after it, and that one's time.
        fields: The columns that `DECLARE *` takes, each with a type such as "INTEGER" or "STRING[8]", or None
            for the one that `rql.run` would give it. By default it takes all but the times.
    """

    interval: Any = None
    start: Any = None
    time: str | None = None
    index: str | None = None
    origin: int | None = None
    pauses: Sequence[tuple[int, Any]] = ()
    fields: Mapping[str, str | None] | None = None


@dataclass(frozen=True)
class Request:
    """A reader's function, given its path and options, and what the host wants of it."""

    call: Callable[..., object]
    takes_columns: bool
    fields: list[Field]
    """One for each declared slot. There are none if the host only wants to write a declaration."""
    elements: list[int]
    """For each, its position in its array, or -1."""
    interval: tuple[int, int]
    bad_value: Callable[..., None]
    note: Callable[..., None]
    time: str | None = None
    time_unit: str | None = None


class _Batch(NamedTuple):
    source: Any
    table: Table


class _Slot(NamedTuple):
    """An element of one of a file's columns, and the name of the field that it would give."""

    label: Any
    element: int
    name: str


class _Piece(NamedTuple):
    """Some rows in their declared types, and the records that they are spread over."""

    columns: list[Column]
    records: int
    positions: Array | None
    """Of each row among those records. None if they are the same."""


class Recording:
    """An open file.

    Attributes:
        fields: The declared slots, or if there are none, those that suit the file.
        interval: The one that the file has, or 0.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self._header = Header()
        self._batches = self._batches_from(request.call)
        self.fields = request.fields
        self.start = RqlTime()
        self.stretches: list[RqlStretch] = []
        try:
            first = next(self._batches, None)
            self.interval = _interval_in(self._header.interval)
            self.origin = int(self._header.origin or 0)
            self._pieces: Iterator[_Piece] = iter(())
            if first is None and not self.fields:
                raise Refusal("the file has no records, so its fields cannot be known")
            if first is not None:
                self._prepare(first) if self.fields else self._describe(first)
        except BaseException:
            self.close()
            raise
        self.record_bytes = sum(field.bytes for field in self.fields)
        self._piece, self._taken = _Piece([], 0, None), 0

    def close(self) -> None:
        self._batches.close()

    def _batches_from(self, call: Callable[[], Any]) -> Generator[_Batch, None, None]:
        given = call()
        if given is None:
            raise Refusal("it gave nothing", "return a table, or yield one for each batch of rows")
        has_header = isinstance(given, tuple) and any(isinstance(each, Header) for each in given)
        items = given if isinstance(given, Iterator) or has_header else [given]
        labels = None
        with contextlib.closing(given) if isinstance(given, Generator) else contextlib.nullcontext():
            for item in items:
                if isinstance(item, Header):
                    if labels is not None:
                        raise Refusal("its header comes after a batch", "give the header first")
                    self._header = item
                    continue
                with _reading("a batch"):
                    batch = _batch_of(item)
                if labels is not None and (odd := labels ^ {*batch.table.names}):
                    raise Refusal(f"the column '{min(map(str, odd))}' is in some of its batches, but not in all")
                labels = {*batch.table.names}
                yield batch

    # Which columns are what.

    def _times(self, batch: _Batch, fields: set[str]) -> Times | None:
        chosen, unit = self._request.time or self._header.time, self._request.time_unit
        if chosen == "false":
            return None
        if chosen is not None and chosen not in batch.table.names:
            raise Refusal(f"there is no column '{chosen}' for the times", did_you_mean(chosen, batch.table.names))
        with _reading("its times", _TIME_ADVICE):
            times = (
                times_of(batch.source, batch.table, lambda: fields) if chosen is None else times_in(batch.table, chosen)
            )
        return times if times is None or unit is None else times._replace(column=_in_unit(times.column, unit))

    @property
    def _index(self) -> str | None:
        """The option `time` overrules a column of indices too."""
        return self._header.index if self._request.time is None else None

    def _survey(self, batch: _Batch) -> tuple[list[_Slot], dict[Any, str]]:
        """The file's slots, and for each column that can fill none, the reason."""
        found: list[tuple[Any, int, str]] = []
        self._widths: dict[Any, int] = {}
        unusable = {}
        for label in batch.table.names:
            try:
                values = batch.table.column(label).values
            except (TypeError, ValueError) as error:
                unusable[label] = str(error)
                continue
            if values.ndim == 0:
                raise Refusal(f"its column '{label}' is a single {type(values.item()).__name__}, not an array")
            if values.dtype.kind not in "biufOSUT":
                unusable[label] = f"it is of {values.dtype}, which no field can hold"
                continue
            width = self._widths[label] = math.prod(values.shape[1:])
            found += [(label, each, f"{label}_{each}" if width > 1 else str(label)) for each in range(width)]
        names = field_names(each[2] for each in found)
        return [_Slot(*each[:2], name) for each, name in zip(found, names, strict=True)], unusable

    def _data_among(self, slots: list[_Slot], times: Times | None) -> list[_Slot]:
        if self._header.fields is not None:
            return [slot for slot in slots if slot.label in self._header.fields]
        others = {self._index, *(times.labels if times else ())}
        return [slot for slot in slots if slot.label not in others]

    def _match(self, batch: _Batch) -> list[_Slot]:
        """The file's slot for each declared one."""
        slots, unusable = self._survey(batch)
        by_name = {slot.name.lower(): slot for slot in slots}
        # Names that differ only in case have been given numbers, but each still answers to its exact label.
        exact = {slot.label: slot for slot in slots if self._widths[slot.label] == 1}
        matches = [exact.get(field.name) or by_name.get(field.name.lower()) for field in self.fields]
        for field, match in zip(self.fields, matches, strict=True):
            if match is None and field.name in unusable:
                raise Refusal(f"its column '{field.name}' cannot be read: {unusable[field.name]}")
            if match is None and any(matches):
                raise Refusal(f"there is no column '{field.name}'", did_you_mean(field.name, (s.name for s in slots)))
        if all(matches):
            matched = [match for match in matches if match is not None]
            self._check_arrays_are_whole(matched)
            return matched
        data = self._data_among(slots, self._times(batch, set()))
        if len(data) != len(self.fields):
            raise Refusal(
                f"no column has the name of a field, and there are {len(data)} of them for {len(self.fields)} slots",
                did_you_mean(self.fields[0].name, (slot.name for slot in data)),
            )
        return data

    def _check_arrays_are_whole(self, matched: list[_Slot]) -> None:
        elements = self._request.elements
        for slot, element, following in zip(matched, elements, [*elements[1:], -1], strict=True):
            width = self._widths[slot.label]
            if following <= element == slot.element < width - 1:
                raise Refusal(f"the rows of '{slot.label}' have {width} values, but its field has {element + 1}")

    # For a declaration.

    def _describe(self, first: _Batch) -> None:
        slots, unusable = self._survey(first)
        times = self._times(first, set())
        for label, reason in unusable.items():
            if times is None or label not in times.labels:
                self._request.note(f"the column '{label}' is left out: {reason}")
        slots = self._data_among(slots, times)
        if not slots:
            raise Refusal("the file has no column that a field could hold")
        stated = {label: _type_in(spelling) for label, spelling in (self._header.fields or {}).items() if spelling}
        types, pending = dict(stated), {slot.label for slot in slots} - {*stated}
        seen: list[Column] = []
        wants_times = times is not None and not self.interval
        # The type of a column that has shown no value yet, in case it never does.
        fallbacks: dict[Any, tuple[str, int]] = {}
        # Only the whole file tells how long its texts are, and whether its wide integers fit an INTEGER.
        for batch in itertools.chain([first], self._batches):
            for label in [*pending]:
                with _reading(f"its column '{label}'"):
                    column = batch.table.column(label)
                kind, dtype = best_type(column), column.values.dtype
                if len(column.values) == 0 or (column.nulls is not None and column.nulls.all()):
                    fallbacks[label] = kind
                    continue
                types[label] = common_type(kind, types.get(label, kind))
                if types[label][0] != "STRING" and (dtype.kind == "f" or np.can_cast(dtype, np.int32)):
                    pending.remove(label)
            if wants_times and (more := self._times(batch, set())) and len(more.column.values) > 0:
                seen.append(more.column.rows(np.arange(min(len(more.column.values), _TIMES_FOR_AN_INTERVAL))))
                wants_times = sum(len(each.values) for each in seen) < _TIMES_FOR_AN_INTERVAL
            if not pending and not wants_times:
                break
        types = fallbacks | types
        self.fields = [field_of(slot.name, *types[slot.label]) for slot in slots]
        if times is not None and seen:
            self.interval = self._interval_of(times.what, joined(seen))

    def _interval_of(self, what: str, times: Column) -> Fraction:
        with _placing(what):
            check_order(times)
        try:
            return interval_of(times)
        except Misplaced as problem:
            self._request.note(f"{what} gives no interval: {problem.args[0]}")
            return Fraction(0)

    # For a run.

    def _prepare(self, first: _Batch) -> None:
        self._slots = slots = self._match(first)
        self._groups = packed(self.fields, lambda at: slots[at][:2] == (slots[at - 1].label, slots[at - 1].element + 1))
        self._labels = {slot.label for slot in slots}
        times = self._times(first, self._labels)
        needed = {*self._labels, self._index, *(times.labels if times else ())}
        if self._request.takes_columns and not needed >= {*first.table.names}:
            self.close()
            columns = [label for label in first.table.names if label in needed]
            self._batches = self._batches_from(functools.partial(self._request.call, columns=columns))
            batches: Iterator[_Batch] = self._batches
        else:
            batches = itertools.chain([first], self._batches)
        batches = (batch for batch in batches if self._length(batch) > 0)
        if (first_rows := next(batches, None)) is not None:
            self._find_start(first_rows)
            self._pieces = self._pieces_of(itertools.chain([first_rows], batches))

    def _length(self, batch: _Batch) -> int:
        with _reading(f"its column '{self._slots[0].label}'"):
            return len(batch.table.column(self._slots[0].label).values)

    def _find_start(self, batch: _Batch) -> None:
        header, lead = self._header, 0
        if self._index is not None:
            index = int(self._indices(batch)[0])
            self.origin = index if header.origin is None else min(self.origin, index)
            lead = index - self.origin
        times = self._times(batch, self._labels)
        if header.start is not None:
            line = _timeline_at(header.start)
        elif times is not None:
            with _placing(times.what):
                line = timeline_from(times.column)
            line = replace(line, first=line.first - lead * Fraction(*self._request.interval))
        else:
            return
        self.start = line.start
        for index, time in header.pauses:
            if index > self.origin + lead:
                self.stretches.append(RqlStretch(index, replace(line, first=_timeline_at(time).first).start))

    def _indices(self, batch: _Batch) -> Array:
        with _reading(f"its column '{self._index}'"):
            column = batch.table.column(self._index)
        if column.values.dtype.kind not in "iu" or (column.nulls is not None and column.nulls.any()):
            raise Refusal(f"its column '{self._index}' does not hold an index for each row", _TIME_ADVICE)
        return column.values.astype(np.int64, copy=False)

    def _pieces_of(self, batches: Iterator[_Batch]) -> Iterator[_Piece]:
        interval, at_once = Fraction(*self._request.interval), _VALUES_AT_ONCE // len(self.fields) + 1
        line: Timeline | None = None
        row, end = 0, self.origin
        for batch in batches:
            count = self._length(batch)
            columns = {label: self._matrix(batch, label, count) for label in self._labels}
            positions = None
            if self._index is not None:
                positions = self._indices(batch) - end
                if (back := np.flatnonzero(np.diff(positions, prepend=-1) < 1)).size:
                    raise Refusal(
                        f"its column '{self._index}' does not go forward at row {row + back[0]}", _TIME_ADVICE
                    )
            elif (times := self._times(batch, self._labels)) is not None:
                with _placing(times.what):
                    if len(times.column.values) != count:
                        raise Misplaced(f"does not have {count} times")
                    line, positions = place(times.column, interval, line, row)
            covered = 0
            for first in range(0, count, at_once):
                rows = slice(first, min(first + at_once, count))
                typed = self._typed({label: column.rows(rows) for label, column in columns.items()}, row + first)
                own = None if positions is None else positions[rows] - covered
                records = rows.stop - first if own is None else int(own[-1]) + 1
                yield _Piece(typed, records, own if records > rows.stop - first else None)
                covered += records
            row, end = row + count, end + covered

    def _matrix(self, batch: _Batch, label: Any, count: int) -> Column:
        """A column as rows by elements."""
        with _reading(f"its column '{label}'"):
            column = batch.table.column(label)
        values, nulls, shape = column.values, column.nulls, (count, self._widths[label])
        if values.shape[:1] != (count,):
            raise Refusal(f"in one batch '{label}' has {len(values)} rows, but '{self._slots[0].label}' has {count}")
        if nulls is not None and nulls.all():
            return Column(np.zeros(shape), np.ones(shape, bool))
        if values.size != math.prod(shape):
            raise Refusal(f"the rows of '{label}' have {shape[1]} values at first, and later {values.size // count}")
        return column.reshaped(shape)._replace(floats_may_be_integers=True)

    def _typed(self, columns: dict[Any, Column], first_row: int) -> list[Column]:
        """Converts some rows to their declared types, and gives a column for each group of slots."""
        faults: list[tuple[int, int, str, tuple[str, ...]]] = []

        def on_unfit(group: Packed, unfit: Unfit, bad: Array) -> None:
            row, element = divmod(int(np.argmax(bad)), bad.shape[1])
            fault = (
                f"field '{self.fields[group.slots.start + element].name}' is {type_name(group.field)}, {unfit.args[0]}"
            )
            if unfit.where is None:
                raise Refusal(fault, *unfit.args[1:])
            faults.append((first_row + row, int(np.count_nonzero(bad)), fault, unfit.args[1:]))

        typed = []
        for group in self._groups:
            slot, width = self._slots[group.slots.start], group.slots.stop - group.slots.start
            column = columns[slot.label].part(slice(slot.element, slot.element + width))
            typed.append(fitted(column, group.field, functools.partial(on_unfit, group)))
        # The host shows the first, and only counts the others.
        for row, count, fault, advice in sorted(faults):
            for _ in range(count):
                self._request.bad_value(f"in row {row}, {fault}", *advice)
        return typed

    def read(self, records: Array, valid: Array) -> int:
        """Fills some of the rows of packed bytes, which are all zero, and marks the NULLs. Gives their number."""
        if self._taken == self._piece.records:
            self._piece, self._taken = next(self._pieces, _Piece([], 0, None)), 0
        piece, first = self._piece, self._taken
        count = min(len(records), piece.records - first)
        self._taken += count
        rows = slice(first, first + count)
        places: slice | Array = slice(count)
        if piece.positions is not None:
            rows = slice(*np.searchsorted(piece.positions, [first, first + count]))
            places = piece.positions[rows] - first
            valid[:count] = False
            valid[places] = True
        for group, column in zip(self._groups if count else (), piece.columns, strict=True):
            values = column.values[rows]
            if column.nulls is not None:
                valid[places, group.slots] = ~column.nulls[rows]
                values = np.where(column.nulls[rows], np.zeros((), values.dtype), values)
            group.view(records)[places] = values
        return count


@contextlib.contextmanager
def _reading(what: str, *advice: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise Refusal(f"{what} cannot be read: {error}", *advice) from None


@contextlib.contextmanager
def _placing(what: str) -> Iterator[None]:
    try:
        yield
    except Misplaced as problem:
        raise Refusal(f"{what} {problem.args[0]}", *problem.args[1:], _TIME_ADVICE) from None


def _batch_of(item: object) -> _Batch:
    """Each column is decoded once, however often it is asked for."""
    source = opened(item)
    table = table_of(source) or Table(["value"], lambda _: column_of(source), [])
    return _Batch(source, replace(table, column=functools.cache(table.column)))


def _interval_in(given: Any) -> Fraction:
    if given is None:
        return Fraction(0)
    try:
        if isinstance(given, timedelta | np.timedelta64):
            exact = Fraction(int(np.timedelta64(given, "ns").astype(np.int64)), 10**9)
        elif isinstance(given, float | np.floating):
            near = (Fraction(float(given)).limit_denominator(10**digits) for digits in range(10))
            exact = next(
                (each for each in near if abs(float(each) - given) <= np.spacing(given)), Fraction(float(given))
            )
        else:
            exact = Fraction(str(given))
    except (ValueError, ZeroDivisionError, OverflowError):
        exact = Fraction(0)
    if exact <= 0 or max(exact.as_integer_ratio()) >= 2**31:
        raise Refusal(f"its interval, {given!r}, is no positive fraction of seconds with terms that fit 32 bits")
    return exact


def _timeline_at(time: Any) -> Timeline:
    try:
        return timeline_from(as_dates(Column(np.array([time]))))
    except Misplaced:
        advice = "give a datetime, text in ISO 8601, or seconds"
        raise Refusal(f"its header has {time!r} for a time", advice) from None


def _in_unit(times: Column, unit: str) -> Column:
    if unit not in _TIME_UNITS:
        raise Refusal(f"there is no time_unit '{unit}'", did_you_mean(unit, _TIME_UNITS))
    if times.values.dtype.kind not in "iuf":
        return times
    step = np.ones((), f"m8[{_TIME_UNITS[unit]}]")
    if times.values.dtype.kind == "f":
        return times._replace(values=times.values * (step / np.timedelta64(1, "s")))
    return times._replace(values=times.values.astype(np.int64) * step)


def _type_in(spelling: str) -> tuple[str, int]:
    kind, _, length = spelling.rstrip("]").partition("[")
    if kind not in ("BYTE", "INTEGER", "UINT", "FLOAT", "DOUBLE", "STRING") or length.isdigit() != (kind == "STRING"):
        raise Refusal(f"its header has the type '{spelling}'", "a type is written as in 'INTEGER' or 'STRING[8]'")
    return kind, int(length or 0)
