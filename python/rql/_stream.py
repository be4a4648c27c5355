"""Records that come out of a run or a stored stream. Their arrays are the library's own memory, not copies."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrow, _pandas
from ._arguments import FilePath, Seconds, seconds_of, text_of, whole_number
from ._clock import Clock, clock_of
from ._column import Column, joined
from ._library import Array, Owned, array_at, library
from ._messages import Error, Messages, did_you_mean, refusal
from ._report import Report
from ._schema import Schema, schema_of


class UnknownName(Error, KeyError):
    """A name that a result or a stream lacks. It is a KeyError too, as a mapping's must be."""

    def __str__(self) -> str:
        return str(self.args[0])


def _unknown_name(message: str, *help: str) -> UnknownName:
    error = refusal(message, *help)
    return UnknownName(str(error), error.diagnostics)


class Stream(Mapping[str, NDArray[Any]]):
    """Records of one stream, as a mapping from each field's name to a NumPy array.

    A field that has NULLs gives a masked array. A RATIONAL gives float64 and a STRING gives str; `raw` has them as they
    are stored.
    """

    def __init__(
        self, schema: Schema, matrices: list[Column], indices: range | NDArray[np.int64], clock: Clock | None
    ) -> None:
        self.schema = schema
        self._matrices = matrices
        self._indices = indices
        self._clock = clock
        self._converted: dict[str, Array] = {}

    @cached_property
    def _places(self) -> dict[str, tuple[int, int | slice]]:
        """By the name of a field: its matrix, and its column there."""
        places: dict[str, tuple[int, int | slice]] = {}
        for matrix, group in enumerate(self.schema.fields.groups):
            for column, position in enumerate(group.positions):
                # A stored stream may have two fields of one name.
                field = self.schema.fields[position]
                name, repeats = field.name, 0
                while name in places:
                    repeats += 1
                    name = f"{field.name}.{repeats}"
                places[name] = matrix, column if field.slots == 1 else slice(None)
        return places

    @property
    def name(self) -> str:
        return self.schema.name

    @property
    def interval(self) -> Fraction | None:
        """The seconds from one record to the next. None only for a stored stream whose files do not tell it."""
        return self.schema.interval

    @property
    def origin(self) -> int:
        """The index of the stream's first record, which a chunk or a part need not hold."""
        return self.schema.origin

    @cached_property
    def index(self) -> NDArray[np.int64]:
        """The index of each record."""
        if isinstance(self._indices, range):
            return np.arange(self._indices.start, self._indices.stop, dtype=np.int64)
        return self._indices

    @cached_property
    def time(self) -> NDArray[np.float64]:
        """The time of each record in seconds: its index times the interval."""
        if self.interval is None:
            raise refusal(
                f"the files of '{self.name}' do not tell its interval",
                "give it, as in rql.load(path, interval='1/360')",
            )
        return self.index * float(self.interval.numerator) / self.interval.denominator

    @cached_property
    def clock(self) -> Any:
        """The date and time of each record, in UTC if its zone is known; or None if the stream has no date."""
        return None if self._clock is None else self._clock.dates(self.index)

    @cached_property
    def axis(self) -> Any:
        """What each slot of a channel stands for, such as a frequency, or None. `schema.axis` has the unit."""
        if self.schema.axis is None:
            return None
        length = self.schema.fields.slots // len(self.schema.channels)
        if len(self.schema.positions) == length:
            return np.array(self.schema.positions)
        # These are the very numbers that axis() gives in a query.
        start, step = self.schema.positions[0], self.schema.axis[0]
        rate = round(1 / step) if step > 1e-300 else 0
        if rate > 1 and 1 / rate == step and round(start * rate) * step == start:
            return (round(start * rate) + np.arange(length)) / rate
        return start + np.arange(length) * step

    @cached_property
    def array(self) -> Array:
        """All the values, masked if there are NULLs. If they have one type, it is not a copy.

        It is records by slots, or with several channels along an axis, records by channels by positions.
        """
        values, channels = self._records_by_slots(), len(self.schema.channels)
        return values.reshape(len(values), channels, values.shape[1] // channels) if channels > 1 else values

    def _records_by_slots(self) -> Array:
        matrices = [decoded(matrix) for matrix in self._matrices]
        if len(matrices) == 1:
            return _masked(matrices[0])
        kinds = {matrix.values.dtype.kind for matrix in matrices}
        dtype = object if "U" in kinds and len(kinds) > 1 else None
        whole = joined(matrices, 1, dtype)
        with_nans(whole.values, whole.nulls)
        return _masked(whole)

    def raw(self, field: str) -> Array:
        """A field as it is stored: a RATIONAL as exact pairs, "numerator" and "denominator", and a STRING as bytes."""
        return _masked(self._column(field))

    def to_pandas(self) -> Any:
        """A DataFrame with a column for each slot. Its index is the clock if there is one, and otherwise the time."""
        name, times = [*self._times().items()][-1]
        return _pandas.frame(dict(self._slots()), name, times)

    def to_polars(self) -> Any:
        """A Polars DataFrame with the columns of the Arrow stream."""
        import polars

        return polars.DataFrame(_arrow.Table(self._table()))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A copy in Arrow's form: `time`, then `clock` if there is one, then a column for each slot."""
        return _arrow.Table(self._table()).__arrow_c_stream__()

    def _column(self, field: str) -> Column:
        if field not in self._places:
            raise _unknown_name(f"'{self.name}' has no field '{field}'", did_you_mean(field, self._places))
        matrix, column = self._places[field]
        return self._matrices[matrix].part(column)

    def _times(self) -> dict[str, Column]:
        """The columns that place the records. The last is the best index for a table."""
        if self.interval is None:
            return {"index": Column(self.index)}
        times = {"time": Column(self.time)}
        if self._clock is not None and self.clock is not None:
            times["clock"] = Column(self.clock, zone=self._clock.zone)
        return times

    def _slots(self) -> Iterator[tuple[str, Column]]:
        for name in self:
            column = decoded(self._column(name))
            if column.values.ndim == 1:
                yield name, column
            else:
                yield from ((f"{name}[{slot}]", column.part(slot)) for slot in range(column.values.shape[1]))

    def _table(self) -> dict[str, Column]:
        return {name: times for name, times in self._times().items() if name not in self} | dict(self._slots())

    def __getitem__(self, field: str) -> Array:
        if field not in self._converted:
            self._converted[field] = _masked(decoded(self._column(field)))
        return self._converted[field]

    def __contains__(self, field: object) -> bool:
        return field in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        """The number of fields, as for any mapping. That of records is `len(stream.index)`."""
        return len(self.schema.fields)

    def __repr__(self) -> str:
        names = ", ".join(list(self)[:8] + ["..."] * (len(self) > 8))
        return f"<rql.Stream '{self.name}': {len(self._indices)} records of {names}; interval {self.interval}>"

    def _repr_html_(self) -> str:
        from ._notebook import stream_html

        return stream_html(self)


class Result(dict[str, Stream]):
    """The streams of a run, or of one push, by name.

    Attributes:
        profile: Where the time went, if the run was asked for that.
    """

    profile: Report | None = None

    def _repr_html_(self) -> str:
        from ._notebook import result_html

        return result_html(self)

    def __missing__(self, name: str) -> Stream:
        raise _unknown_name(
            f"the result has no stream '{name}'",
            did_you_mean(name, self),
            "to get a declared or VOLATILE stream, name it in streams=[...]",
        )


def with_nans(values: Array, nulls: Array | None) -> Array:
    """Puts NaN under the mask of floats, so that whatever drops the mask does not take a NULL for 0."""
    if nulls is None or values.dtype.kind != "f":
        return values
    if values.flags.c_contiguous:
        values.put(np.flatnonzero(nulls), np.nan)
    else:
        np.copyto(values, np.nan, where=nulls)
    return values


def _masked(column: Column) -> Array:
    return column.values if column.nulls is None else np.ma.MaskedArray(column.values, column.nulls)


def decoded(column: Column) -> Column:
    """With str for the bytes of a STRING, and float64 for the two terms of a RATIONAL."""
    stored = column.values
    if stored.dtype.kind == "S":
        texts = [text.partition(b"\0")[0].decode(errors="replace") for text in stored.ravel().tolist()]
        return Column(np.array(texts, dtype=str).reshape(stored.shape), column.nulls)
    if stored.dtype.kind == "V":
        with np.errstate(all="ignore"):
            return Column(with_nans(stored["numerator"] / stored["denominator"], column.nulls), column.nulls)
    return column


def stream_of(owned: Owned, schema: Schema, shift: int = 0) -> Stream:
    """Wraps a table of the library's, with `shift` added to its indices."""
    table = owned.pointer.contents
    if table.origin + shift != schema.origin:
        schema = replace(schema, origin=table.origin + shift)
    matrices = []
    for group, matrix in zip(schema.fields.groups, table.matrices[: table.matrix_count], strict=True):
        shape, nulls = (table.count, matrix.slots), None
        if matrix.nulls:
            nulls = array_at(owned, matrix.nulls, bool, shape, (matrix.nulls_record_stride, matrix.nulls_slot_stride))
        values = array_at(owned, matrix.values, group.first.dtype, shape, (matrix.record_stride, matrix.slot_stride))
        matrices.append(Column(with_nans(values, nulls), nulls))
    clock = clock_of(table.stretches[: table.stretch_count], schema.interval, shift)
    if table.indices:
        indices = array_at(owned, table.indices, np.int64, (table.count,))
        return Stream(schema, matrices, indices + shift if shift else indices, clock)
    return Stream(schema, matrices, range(table.first + shift, table.first + shift + table.count), clock)


def load(
    path: FilePath, *, data: FilePath | None = None, interval: Seconds | None = None, origin: int | None = None
) -> Stream:
    """Reads a stream that `rql`, `xretractor` or RetractorDB has stored, with its NULLs, segments and corrections.

    Args:
        path: The stream, as in "out/smooth", or an archive or a dump of it, as in "out/smooth.old0".
        data: Another data file to read with the stream's schema.
        interval: The seconds between records, for files that do not tell it.
        origin: The index of the stream's first record, likewise.
    """
    messages = Messages()
    data_path = None if data is None else text_of(data, "data")
    table = Owned(library.rql_load(text_of(path, "the path"), data_path, messages), library.rql_table_free)
    messages.check(table.pointer)
    stored = schema = schema_of(table, table.pointer.contents.stream.contents)
    if interval is not None:
        schema = replace(schema, interval=seconds_of(interval, "interval") or None)
    if origin is not None:
        schema = replace(schema, origin=whole_number(origin, "origin", 0))
    return stream_of(table, schema, schema.origin - stored.origin)
