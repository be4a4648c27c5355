"""Turns what a caller gives for a declared stream into an array for each slot.

An array of the field's own type is read where it lies, whatever its strides. Any other is converted, if every value
fits. Nothing is cut short or wrapped round, and only a FLOAT or a DOUBLE is ever rounded.
"""

import numbers
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import RqlArray
from ._messages import Error, did_you_mean, refusal
from ._schema import Field, Schema

Array = NDArray[Any]


class Records:
    """The arrays of one source, which stay alive as long as this does."""

    def __init__(self, schema: Schema, source: object) -> None:
        self._schema = schema
        self._kept: list[Array] = []
        self.slots = (RqlArray * sum(field.slots for field in schema.fields))()
        by_name = _column_names(source) is not None
        columns = self._by_name(source) if by_name else self._by_position(source)

        self.count = len(columns[0][0])
        # One array for fields of both kinds has to be of floats.
        takes_whole_floats = not by_name and any(field.dtype.kind == "f" for field in schema.fields)
        slot = 0
        for field, (values, nulls) in zip(schema.fields, columns, strict=True):
            if len(values) != self.count:
                first = schema.fields[0].name
                raise self._refusal(f"'{field.name}' has {len(values)} values, but '{first}' has {self.count}")
            try:
                values = _converted(values, nulls, field, takes_whole_floats)
            except _Unfit as unfit:
                raise self._refusal(
                    f"field '{field.name}' is {_spelt(field)}, {unfit.args[0]}", *unfit.args[1:]
                ) from None
            for element in range(field.slots):
                self.slots[slot + element] = RqlArray(*self._place(values, element), *self._place(nulls, element))
            slot += field.slots

    def _refusal(self, message: str, *help: str) -> Error:
        return refusal(f"the records for '{self._schema.name}' do not fit: {message}", *help)

    def _place(self, array: Array | None, element: int) -> tuple[int | None, int]:
        """The address and the stride of a column of a 2-D array."""
        if array is None:
            return None, 0
        self._kept.append(array)
        return array.__array_interface__["data"][0] + element * array.strides[1], array.strides[0]

    def _by_name(self, source: Any) -> list[tuple[Array, Array | None]]:
        names = _column_names(source) or []
        columns = []
        for field in self._schema.fields:
            if field.name not in names:
                raise self._refusal(f"there is no column '{field.name}'", did_you_mean(field.name, names))
            columns.append(self._table(source[field.name], field.slots, True, f"column '{field.name}'"))
        return columns

    def _by_position(self, source: object) -> list[tuple[Array, Array | None]]:
        fields = self._schema.fields
        values, nulls = self._table(source, len(self.slots), len(fields) == 1, "the array")
        columns, start = [], 0
        for field in fields:
            own = slice(start, start + field.slots)
            columns.append((values[:, own], None if nulls is None else nulls[:, own]))
            start = own.stop
        return columns

    def _table(self, source: object, slots: int, is_one_field: bool, what: str) -> tuple[Array, Array | None]:
        """Values and NULL marks, with a row for each record and a column for each slot."""
        try:
            values, nulls = _values_and_nulls(source)
        except (TypeError, ValueError) as error:
            raise self._refusal(f"{what} cannot be read ({error})") from None
        if values.ndim == 0:
            raise self._refusal(f"{what} is a single {type(source).__name__}", "give an array, a list or a DataFrame")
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
        return values.reshape(shape), None if nulls is None else nulls.reshape(shape)


class _Unfit(Exception):
    """Why values do not suit a field, and then any help."""


def _spelt(field: Field) -> str:
    return f"STRING[{field.bytes}]" if field.type == "STRING" else field.type


def _column_names(source: Any) -> list[Any] | None:
    """Those of a mapping, a DataFrame or a structured array."""
    if isinstance(source, np.ndarray):
        return list(source.dtype.names) if source.dtype.names else None
    if isinstance(source, Mapping):
        return list(source)
    return list(source.columns) if hasattr(type(source), "columns") else None


def _values_and_nulls(source: Any) -> tuple[Array, Array | None]:
    nulls = None
    if isinstance(source, list | tuple) and any(issubclass(kind, np.ma.MaskedArray) for kind in {*map(type, source)}):
        source = np.ma.stack(source)
    if isinstance(source, np.ma.MaskedArray):
        nulls = None if source.mask is np.ma.nomask else np.asarray(source.recordmask)
    elif hasattr(source, "null_count") and hasattr(source, "fill_null") and hasattr(source, "dtype"):
        # A Polars series, whose nulls NumPy would take for NaNs.
        source = source.to_list() if source.null_count() else source
    elif hasattr(source, "isna") and not isinstance(getattr(source, "dtype", np.dtype(object)), np.dtype):
        # One of pandas's own types, which mark what is missing.
        nulls = np.asarray(source.isna())
        source = source.to_numpy(getattr(source.dtype, "numpy_dtype", object), na_value=0)
    values = np.asarray(source)
    if values.dtype == object:
        missing = getattr(sys.modules.get("pandas"), "NA", None)
        nones = np.array([value is None or value is missing for value in values.flat], bool).reshape(values.shape)
        nulls = nones if nulls is None else nones | nulls
    return values, nulls


def _converted(values: Array, nulls: Array | None, field: Field, takes_whole_floats: bool) -> Array:
    if values.dtype == field.dtype:
        return values
    if nulls is not None:
        converted = np.zeros(values.shape, field.dtype)
        converted[~nulls] = _converted(values[~nulls], None, field, takes_whole_floats)
        return converted
    if values.size == 0:
        return np.empty(values.shape, field.dtype)
    if field.type == "STRING":
        return _strings(values, field)
    return (
        _floats(values, field.dtype) if field.dtype.kind == "f" else _integers(values, field.dtype, takes_whole_floats)
    )


def _require(values: Array, kinds: str, objects: Any, *help: str) -> None:
    """Requires one of NumPy's kinds of type, or else Python objects that are all of some classes."""
    if values.dtype == object:
        for value in values.flat:
            if not isinstance(value, objects):
                raise _Unfit(f"but it was given the {type(value).__name__} {repr(value)[:40]}", *help)
    elif values.dtype.kind not in kinds:
        raise _Unfit(f"but the array is of {values.dtype}", *help)


def _integers(values: Array, dtype: "np.dtype[Any]", takes_whole_floats: bool) -> Array:
    if takes_whole_floats and values.dtype.kind == "f":
        if (broken := values[values != np.trunc(values)]).size:
            raise _Unfit(f"but it was given {broken[0]}")
    else:
        _require(values, "biu", numbers.Integral, "convert it to integers, or declare the field as DOUBLE")
    if not np.can_cast(values.dtype, dtype):
        limits = np.iinfo(dtype)
        for extreme in np.array([values.min(), values.max()]).tolist():
            if not limits.min <= extreme <= limits.max:
                raise _Unfit(f"which goes from {limits.min} to {limits.max}, but it was given {extreme}")
    return values.astype(dtype)


def _floats(values: Array, dtype: "np.dtype[Any]") -> Array:
    _require(values, "biuf", numbers.Real)
    try:
        with np.errstate(over="raise"):
            converted = values.astype(dtype)
    except (FloatingPointError, OverflowError):
        raise _Unfit("and a value is too large for that") from None
    return converted


def _strings(values: Array, field: Field) -> Array:
    _require(values, "SUT", str | bytes)
    try:
        texts = [text if isinstance(text, bytes) else text.encode() for text in values.ravel().tolist()]
    except UnicodeError as error:
        raise _Unfit(f"but a text cannot be encoded ({error})") from None
    if len(longest := max(texts, key=len)) > field.bytes:
        raise _Unfit(f"but {longest.decode(errors='replace')[:40]!r} takes {len(longest)} bytes")
    return np.array(texts, field.dtype).reshape(values.shape)
