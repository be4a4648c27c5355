"""Turns what a caller gives for a declared stream into matrices of its slots.

An array of the field's own type is read where it lies, whatever its strides. Any other is converted.
"""

import os
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import Any, TypeVar

import numpy as np

from ._clock import Misplaced, Timeline, place
from ._column import Column
from ._fitting import Unfit, fitted, type_name
from ._library import Array, RqlMatrix
from ._messages import Error, did_you_mean, refusal
from ._schema import Group, Schema
from ._tables import Table, column_of, field_names, opened, table_of, times_of

_T = TypeVar("_T")


def refuse_path(stream: str, given: object) -> None:
    if isinstance(given, str | os.PathLike):
        raise refusal(
            f"the records for '{stream}' are a single {type(given).__name__}, not an array or a table",
            f"to read a file, write files={{{stream!r}: {os.fspath(given)[:200]!r}}}",
        )


class Records:
    """The arrays of one source, which stay alive as long as this does.

    Attributes:
        size: The number of values.
        bad_values: How many did not fit, and were made NULL.
        timeline: Where its times have got to after these records, if it has any.
    """

    def __init__(self, schema: Schema, given: object, earlier: Timeline | None, nulls_bad_values: bool) -> None:
        refuse_path(schema.name, given)
        self._schema = schema
        self._nulls_bad_values = nulls_bad_values
        self.bad_values = 0
        source: object = self._read("the Arrow data", partial(opened, given))
        table = table_of(source)
        labels = [] if table is None else self._labels_in(table)
        groups = self._by_position(source) if table is None else self._by_name(table, labels)

        self.count = len(groups[0][1].values)
        for group, column in groups:
            if len(column.values) != self.count:
                first = groups[0][0].first.name
                raise self._refusal(
                    f"'{group.first.name}' has {len(column.values)} values, but '{first}' has {self.count}"
                )
        self._columns = [self._fitted(column, group) for group, column in groups]

        times = self._read("the table", lambda: times_of(source, table, lambda: {*labels}))
        self.has_times = times is not None
        self.timeline = self._place(times.what, times.column, earlier) if times is not None and self.count > 0 else None
        self.size = sum(column.values.size for column in self._columns)
        self.matrices = (RqlMatrix * len(self._columns))(*map(Column.matrix, self._columns))

    def _refusal(self, message: str, *help: str) -> Error:
        return refusal(f"the records for '{self._schema.name}' do not fit: {message}", *help)

    def _read(self, what: str, read: Callable[[], _T]) -> _T:
        try:
            return read()
        except (TypeError, ValueError) as error:
            raise self._refusal(f"{what} cannot be read ({error})") from None

    def _labels_in(self, table: Table) -> list[Any]:
        """The label of each field's column: its very name, or else the one from which `DECLARE *` makes that name."""
        labels = {label: label for label in table.names}
        if not all(field.name in labels for field in self._schema.fields):
            labels = dict(zip(field_names(table.names), table.names, strict=True)) | labels
        for field in self._schema.fields:
            if field.name not in labels:
                raise self._refusal(f"there is no column '{field.name}'", did_you_mean(field.name, table.names))
        return [labels[field.name] for field in self._schema.fields]

    def _by_name(self, table: Table, labels: list[Any]) -> list[tuple[Group, Column]]:
        groups = []
        for position, (field, label) in enumerate(zip(self._schema.fields, labels, strict=True)):
            what = f"column '{label}'"
            column = self._shaped(self._read(what, partial(table.column, label)), field.slots, True, what)
            groups.append((Group(field, range(position, position + 1), field.slots), column))
        return groups

    def _by_position(self, source: object) -> list[tuple[Group, Column]]:
        fields, groups = self._schema.fields, self._schema.fields.groups
        column = self._read("the array", lambda: column_of(source))
        column = self._shaped(column, fields.slots, len(fields) == 1, "the array")
        if len(groups) == 1:
            return [(groups[0], column)]
        # One array for fields of both kinds has to be of floats.
        if any(group.first.dtype.kind == "f" for group in groups):
            column = column._replace(floats_may_be_integers=True)
        ends = accumulate(group.slots for group in groups)
        return [(group, column.part(slice(end - group.slots, end))) for group, end in zip(groups, ends, strict=True)]

    def _shaped(self, column: Column, slots: int, is_one_field: bool, what: str) -> Column:
        """With a row for each record and a column for each slot."""
        values = column.values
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
        return column.reshaped(shape)

    def _fitted(self, column: Column, group: Group) -> Column:
        """In the type of the group's fields."""

        def on_unfit(unfit: Unfit, bad: Array) -> None:
            if unfit.where is None or not self._nulls_bad_values:
                name = self._schema.fields[group.positions[np.argmax(bad) % group.slots // group.first.slots]].name
                raise self._refusal(f"field '{name}' is {type_name(group.first)}, {unfit.args[0]}", *unfit.args[1:])
            self.bad_values += int(np.count_nonzero(bad))

        return fitted(column, group.first, on_unfit)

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
