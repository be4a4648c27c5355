"""A batch's arguments as arrays, and the checks on what a function gives for them."""

import ctypes
import functools
import gc
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._abi import DTYPES, RqlText
from ._callbacks import Refusal, Stop
from ._column import either
from ._function_abi import STRING, RqlBatch
from ._library import TYPE_NAMES, Array

# Some rows of a batch: a slice, a mask or their positions.
Rows = slice | Array

_memory_at = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
_READ, _WRITE = 0x100, 0x200
_BYTE = np.dtype(np.uint8)


@dataclass(frozen=True)
class Types:
    """What a function takes and gives, by the numbers of RqlType."""

    takes: tuple[int, ...]
    gives: int
    # The names of its results, if it has several.
    results: tuple[str, ...]
    # The most bytes in a STRING result.
    length: int
    # Whether it is given its NULLs, in masked arrays.
    sees_nulls: bool


def _view(address: int, dtype: np.dtype[Any], count: int, access: int = _READ) -> Array:
    return np.frombuffer(_memory_at(address, count * dtype.itemsize, access), dtype)


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def arguments_of(batch: RqlBatch, types: tuple[int, ...]) -> tuple[list[Array], list[Array | None]]:
    """Each argument's values, where they lie; and which of them are NULL, if any is."""
    count, arguments = batch.input_rows, batch.arguments
    values: list[Array] = []
    nulls: list[Array | None] = []
    for position, kind in enumerate(types):
        column = arguments[position]
        if kind == STRING:
            texts = (RqlText * count).from_address(column.values)
            values.append(read_only(np.array([*map(str, texts)], object)))
        else:
            values.append(_view(column.values, DTYPES[kind], count))
        mask = _view(column.valid, _BYTE, count) == 0 if column.valid else None
        nulls.append(mask if mask is not None and mask.any() else None)
    return values, nulls


def combined_nulls(masks: list[Array | None]) -> Array | None:
    """The rows in which any argument is NULL, or None if there is no such row."""
    return functools.reduce(either, masks, None)


def masked(values: Array, nulls: Array | None) -> Array:
    return np.ma.MaskedArray(values, np.zeros(values.shape, bool) if nulls is None else nulls)


class Lender:
    """Lends the host's memory to a function, unless that function keeps what it is given.

    The host reuses the memory after the call, so `self.last = x[-1:]` would change behind the function's back. Every
    view keeps the array that it was cut from alive, which a weak reference shows. So the first batch is a copy, and if
    the function keeps that, all later ones are. If it begins to keep them only later, the run fails.
    """

    def __init__(self) -> None:
        self._is_trusted = self._keeps = False

    def lend(self, arrays: list[Array], use: Callable[[list[Array]], None]) -> None:
        """Calls `use` on the arrays, or on copies. The list must hold the only references, and is left empty."""
        is_trusted = self._is_trusted
        if not is_trusted:
            arrays[:] = [read_only(each.copy()) for each in arrays]
        # Texts are always copies.
        loans = [weakref.ref(each) for each in arrays if each.dtype.kind != "O"]
        try:
            use(arrays)
        finally:
            arrays.clear()
        if all(loan() is None for loan in loans):
            self._is_trusted = not self._keeps
            return
        self._is_trusted, self._keeps = False, True
        if not is_trusted:
            return
        gc.collect()
        if any(loan() is not None for loan in loans):
            raise Refusal(
                "it has begun to keep a view of its argument, whose memory is reused after the call",
                "keep a copy, as in x[-1:].copy(); what it has kept is no longer valid",
            )


def _array_and_nulls(given: Any) -> tuple[Array, Array | None]:
    """A masked value is NULL, and so is None, and what is missing from a column of pandas, Polars or Arrow."""
    if isinstance(given, np.ma.MaskedArray):
        return np.asarray(given), np.ma.getmaskarray(given)
    if hasattr(given, "isna"):
        return np.asarray(given.fillna(0)), np.asarray(given.isna())
    if hasattr(given, "is_null"):
        given = given.to_pylist() if hasattr(given, "to_pylist") else given.to_list()
    if isinstance(given, list) and any(each is np.ma.masked for each in given):
        given = [None if each is np.ma.masked else each for each in given]
    array = np.asarray(given)
    if array.dtype.kind != "O" or array.ndim == 0:
        return array, None
    items = array.ravel().tolist()
    filler = "" if any(isinstance(each, str) for each in items) else 0
    filled = np.array([filler if each is None else each for each in items], object if filler == "" else None)
    return filled.reshape(array.shape + filled.shape[1:]), np.array([each is None for each in items]).reshape(
        array.shape
    )


def _converted(array: Array, kind: int) -> Array:
    """Converts a result to its declared type. Only a float may be rounded, and only to a floating type."""
    dtype = DTYPES[kind]
    if array.dtype.kind not in "biuf":
        advice = "take .real or np.abs() of it" if array.dtype.kind == "c" else "for text, say returns=str"
        raise Refusal(f"it gave values of the type {array.dtype}, not {TYPE_NAMES[kind]}", advice)
    if array.dtype == dtype or array.dtype.kind == "b":
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
        if array.dtype.kind == dtype.kind == "f":
            changed = np.isinf(converted) != np.isinf(array)
        else:
            changed = (converted != array) | (converted.astype(array.dtype) != array)
    if changed.any():
        advice = (
            "if that may change it, convert it yourself" if dtype.kind == "f" else "round it, or mask it to give NULL"
        )
        raise Refusal(f"it gave {array[changed][0]}, which {TYPE_NAMES[kind]} cannot hold", advice)
    return converted


class Results:
    """The room for a batch's results: a row for each, with a column for each named result or slot."""

    def __init__(self, batch: RqlBatch, types: Types, rows: int, columns: int) -> None:
        self._batch, self._types = batch, types
        self._valid: Array | None = None
        if types.gives == STRING:
            self._values = np.full((rows, columns), "", object)
        else:
            self._values = _view(batch.values, DTYPES[types.gives], rows * columns, _WRITE).reshape(rows, columns)

    def put(self, rows: Rows, count: int, given: Any, names: tuple[str, ...] = ()) -> None:
        """Takes what a function gave for `count` rows: one array, or one for each of the names."""
        if not names:
            self.put_array(rows, (count,), given, 0)
            return
        if isinstance(given, Mapping) and {*given} == {*names}:
            given = tuple(given[name] for name in names)
        elif getattr(given, "_fields", None) and {*given._fields} == {*names}:
            given = tuple(getattr(given, name) for name in names)
        # A list or a matrix could as well have a row for each record, and a square one would hide the difference.
        if not isinstance(given, tuple) or len(given) != len(names):
            found = f"{len(given)} results" if isinstance(given, tuple) else f"one {type(given).__name__}"
            raise Refusal(
                f"it gave {found}, not a tuple of {len(names)} arrays",
                f"end it with 'return {', '.join(names[:4])}{', ...' if len(names) > 4 else ''}'; "
                "the columns of a matrix m are tuple(m.T)",
            )
        for column, each in enumerate(given):
            self.put_array(rows, (count,), each, column)

    def put_array(self, rows: Rows, shape: tuple[int, ...], given: Any, columns: int | slice = slice(None)) -> None:
        # NumPy picks rows far faster from a single column than by a pair of indices.
        room = self._values[:, columns]
        if type(given) is np.ndarray and given.shape == shape and given.dtype == room.dtype != object:
            room[rows] = given
            return
        array, nulls = _array_and_nulls(given)
        if array.shape != shape:
            self._refuse_shape(given, array.shape, shape)
        if nulls is not None and nulls.any():
            self._marks()[:, columns][rows] = ~nulls
            # The host clears what lies under a NULL, but a conversion would stumble on it.
            if array.dtype != room.dtype or self._types.gives == STRING:
                array = np.where(nulls, "" if self._types.gives == STRING else array.dtype.type(0), array)
        room[rows] = array if self._types.gives == STRING else _converted(array, self._types.gives)

    def put_nulls(self, rows: Rows) -> None:
        self._marks()[rows] = 0
        self._values[rows] = "" if self._types.gives == STRING else 0

    def finish(self) -> None:
        if self._types.gives != STRING:
            return
        texts = (RqlText * len(self._values)).from_address(self._batch.values)
        encoded = [*map(self._encoded, self._values[:, 0])]
        joined = b"".join(encoded)
        if not (address := self._batch.allocate(ctypes.addressof(self._batch), len(joined) + 1)):
            raise Stop
        ctypes.memmove(address, joined, len(joined))
        for text, each in zip(texts, encoded, strict=True):
            text.data, text.size = address, len(each)
            address += len(each)

    def _encoded(self, value: object) -> bytes:
        if not isinstance(value, str) or "\0" in value:
            raise Refusal(f"it gave {value!r}, which STRING cannot hold")
        if len(encoded := value.encode(errors="surrogateescape")) > self._types.length:
            raise Refusal(f"it gave a text of {len(encoded)} bytes", f"raise its length={self._types.length}")
        return encoded

    def _marks(self) -> Array:
        if self._valid is None:
            self._valid = _view(self._batch.valid, _BYTE, self._values.size, _WRITE).reshape(self._values.shape)
            self._valid[:] = self._batch.wrote_valid = 1
        return self._valid

    @staticmethod
    def _refuse_shape(given: object, shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
        found = "None" if given is None else f"an array of the shape {shape}" if shape else "a single value"
        if given is None:
            advice = "does it lack a 'return'?"
        elif isinstance(given, tuple):
            advice = "several results need names, as in results=('low', 'high')"
        else:
            advice = "it is given many rows at once, and gives a result for each; a window is reduced with axis=1"
        raise Refusal(f"it gave {found}, but the shape must be {wanted}", advice)
