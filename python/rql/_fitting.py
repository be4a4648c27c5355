"""Puts a column into the type of a field, if its values fit. Nothing is cut short or wrapped round, and no integer is
rounded."""

import math
import numbers
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from ._column import Column, either
from ._library import Array
from ._schema import Field


def best_type(column: Column) -> tuple[str, int]:
    """What `DECLARE *` makes of a column, with the bytes of a STRING.

    As in a CSV file, integers are INTEGER if they all fit, and otherwise DOUBLE.
    """
    values = column.values
    if values.dtype.kind == "S":
        return "STRING", int(np.char.str_len(values).max(initial=1))
    objects = values.ravel().tolist() if values.dtype.kind in "OUT" else []
    if texts := [each for each in objects if isinstance(each, str | bytes)]:
        return "STRING", max(1, *(len(text.encode() if isinstance(text, str) else text) for text in texts))
    if values.dtype.kind in "iuO" and _fit_integer(values if column.nulls is None else values[~column.nulls]):
        return "INTEGER", 0
    return "FLOAT" if values.dtype == np.float32 else "DOUBLE", 0


def _fit_integer(values: Array) -> bool:
    if values.size == 0:
        return values.dtype != object
    if values.dtype == object and not all(isinstance(v, int | np.integer) and type(v) is not bool for v in values.flat):
        return False
    limits = np.iinfo(np.int32)
    return limits.min <= int(values.min()) and int(values.max()) <= limits.max


def common_type(one: tuple[str, int], other: tuple[str, int]) -> tuple[str, int]:
    """The type for a column of which two parts have these best types."""
    if length := max(one[1], other[1]):
        return "STRING", length
    return one if one == other else ("DOUBLE", 0)


def fitted(column: Column, field: Field, on_unfit: Callable[["Unfit", Array], None]) -> Column:
    """`on_unfit` is told of each fault, with a mask of the bad values. Unless it raises, those become NULL.

    It must raise if the fault is the type of the values.
    """
    values, nulls = column.values, column.nulls
    while values.dtype != field.dtype:
        try:
            if nulls is None:
                return Column(_converted(values, field, column.floats_may_be_integers))
            converted = np.zeros(values.shape, field.dtype)
            converted[~nulls] = _converted(values[~nulls], field, column.floats_may_be_integers)
            return Column(converted, nulls)
        except Unfit as error:
            unfit = error
        bad = np.zeros(values.shape, bool)
        if unfit.where is not None:
            bad[... if nulls is None else ~nulls] = unfit.where
        on_unfit(unfit, bad)
        nulls = either(nulls, bad)
    return column


class Unfit(Exception):
    """Why values do not suit a field, and then any help. `where` marks the bad ones, unless their type is at fault."""

    def __init__(self, *words: str, where: Array | None = None) -> None:
        super().__init__(*words)
        self.where = where


def type_name(field: Field) -> str:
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
                raise Unfit(f"but it was given the {type(value).__name__} {repr(value)[:40]}", *help)
    elif values.dtype.kind not in kinds:
        raise Unfit(f"but the array is of {values.dtype}", *help)


def _refuse_any(bad: Array, values: Array, reason: str, *help: str) -> None:
    """The reason has a place for the first bad value."""
    if bad.any():
        raise Unfit(reason.format(values[bad][0]), *help, where=bad)


def _each(test: Callable[..., bool], *arrays: Array) -> Array:
    return np.array([*map(test, *(array.ravel().tolist() for array in arrays))], bool).reshape(arrays[0].shape)


def _integers(values: Array, dtype: "np.dtype[Any]", takes_whole_floats: bool) -> Array:
    if takes_whole_floats and values.dtype.kind == "f":
        _refuse_any(values != np.trunc(values), values, "but it was given {}")
    elif takes_whole_floats and values.dtype == object:
        _require(values, "", numbers.Real | Decimal)
        _refuse_any(
            _each(lambda value: not math.isfinite(value) or value != int(value), values), values, "but it was given {}"
        )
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
        raise Unfit("and a value is too large for that", where=bad if bad.any() else None) from None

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
    if values.dtype.kind == "S":
        lengths = np.char.str_len(values)
        has_zero = np.count_nonzero(np.ascontiguousarray(values).view("u1")) != lengths.sum()
        if lengths.max() <= field.bytes and not has_zero:
            return values.astype(field.dtype)
    try:
        texts = np.array(
            [text if isinstance(text, bytes) else text.encode() for text in values.ravel().tolist()], object
        )
    except UnicodeError as error:
        raise Unfit(f"but a text cannot be encoded ({error})") from None
    texts = texts.reshape(values.shape)
    # A zero byte ends a stored text, so one in the middle would cut it.
    if (bad := _each(lambda text: len(text) > field.bytes or b"\0" in text.rstrip(b"\0"), texts)).any():
        text = texts[bad][0]
        fault = f"takes {len(text)} bytes" if len(text) > field.bytes else "holds a zero byte"
        raise Unfit(f"but {text.decode(errors='replace')[:40]!r} {fault}", where=bad)
    return texts.astype(field.dtype)
