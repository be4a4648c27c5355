"""Records that come out of a run or a stored stream. Their arrays are the library's own memory, not copies."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import FilePath, Seconds, seconds_of, text_of, whole_number
from ._library import Owned, library
from ._messages import Error, Messages, did_you_mean, refusal
from ._schema import Schema, schema_of

_MARK = np.dtype(bool)
_INDEX = np.dtype(np.int64)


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
    are stored. `pandas.DataFrame(dict(stream), index=stream.time)` makes a table.
    """

    def __init__(self, schema: Schema, columns: list[NDArray[Any]], indices: range | NDArray[np.int64]) -> None:
        self.schema = schema
        self._indices = indices
        self._converted: dict[str, NDArray[Any]] = {}
        self._columns: dict[str, NDArray[Any]] = {}
        for field, column in zip(schema.fields, columns, strict=True):
            # A stored stream may have two fields of one name.
            name, repeats = field.name, 0
            while name in self._columns:
                repeats += 1
                name = f"{field.name}.{repeats}"
            self._columns[name] = column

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

    def raw(self, field: str) -> NDArray[Any]:
        """A field as it is stored: a RATIONAL as exact pairs, "numerator" and "denominator", and a STRING as bytes."""
        if field not in self._columns:
            raise _unknown_name(f"'{self.name}' has no field '{field}'", did_you_mean(field, self._columns))
        return self._columns[field]

    def __getitem__(self, field: str) -> NDArray[Any]:
        if field not in self._converted:
            self._converted[field] = _for_use(self.raw(field))
        return self._converted[field]

    def __contains__(self, field: object) -> bool:
        return field in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        """The number of fields, as for any mapping. That of records is `len(stream.index)`."""
        return len(self._columns)

    def __repr__(self) -> str:
        names = ", ".join(list(self)[:8] + ["..."] * (len(self) > 8))
        return f"<rql.Stream '{self.name}': {len(self._indices)} records of {names}; interval {self.interval}>"


class Result(dict[str, Stream]):
    """The streams of a run, or of one push, by name."""

    def __missing__(self, name: str) -> Stream:
        raise _unknown_name(
            f"the result has no stream '{name}'",
            did_you_mean(name, self),
            "to get a declared or VOLATILE stream, name it in streams=[...]",
        )


def _for_use(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind not in "SV":
        return column
    stored = np.asarray(column)
    if stored.dtype.kind == "S":
        texts = [text.partition(b"\0")[0].decode(errors="replace") for text in stored.ravel().tolist()]
        values = np.array(texts, dtype=str).reshape(stored.shape)
    else:
        with np.errstate(all="ignore"):
            values = stored["numerator"] / stored["denominator"]
    if not isinstance(column, np.ma.MaskedArray):
        return values
    return np.ma.MaskedArray(values, column.recordmask)


class _Memory:
    """Shows NumPy an array of a table, which it then keeps alive."""

    def __init__(self, table: Owned, address: int, shape: tuple[int, ...], dtype: "np.dtype[Any]") -> None:
        self.table = table
        self.__array_interface__ = {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype.str}


def _array(table: Owned, address: int, shape: tuple[int, ...], dtype: "np.dtype[Any]") -> NDArray[Any]:
    array = np.asarray(_Memory(table, address, shape, dtype))
    return array.view(dtype) if dtype.names else array


def stream_of(owned: Owned, schema: Schema, shift: int = 0) -> Stream:
    """Wraps a table of the library's, with `shift` added to its indices."""
    table = owned.pointer.contents
    columns = []
    for position, field in enumerate(schema.fields):
        shape = (table.count,) if field.slots == 1 else (table.count, field.slots)
        column = _array(owned, table.values[position], shape, field.dtype)
        if nulls := table.nulls[position]:
            column = np.ma.MaskedArray(column, _array(owned, nulls, shape, _MARK))
        columns.append(column)
    if table.indices:
        return Stream(schema, columns, _array(owned, table.indices, (table.count,), _INDEX) + shift)
    return Stream(schema, columns, range(table.first + shift, table.first + shift + table.count))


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
    stored = schema = schema_of(table.pointer.contents.stream.contents)
    if interval is not None:
        schema = replace(schema, interval=seconds_of(interval, "interval") or None)
    if origin is not None:
        schema = replace(schema, origin=whole_number(origin, "origin", 0))
    return stream_of(table, schema, schema.origin - stored.origin)
