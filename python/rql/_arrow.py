"""Columns from and to Arrow, through its C data interface and PyCapsules, so that no Arrow library is needed.

The structs and the format strings are those of Arrow's specification, "The Arrow C data interface".
"""

import ctypes
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_void_p, py_object
from dataclasses import dataclass
from datetime import datetime, timezone, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from ._column import Column, either, joined
from ._library import Array, ArrowColumn, address_of, array_at, library
from ._messages import Messages

_NUMBERS = dict(zip("cCsSiIlLefg", "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split(), strict=True))
_FORMATS = {np.dtype(dtype): code for code, dtype in _NUMBERS.items()}
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_RELEASE = CFUNCTYPE(None, c_void_p)
_STREAM_CAPSULE = b"arrow_array_stream"

_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


class _Schema(ctypes.Structure):
    pass


class _Array(ctypes.Structure):
    pass


_Schema._fields_ = [
    ("format", c_char_p),
    ("name", c_char_p),
    ("metadata", c_void_p),
    ("flags", c_int64),
    ("n_children", c_int64),
    ("children", POINTER(POINTER(_Schema))),
    ("dictionary", POINTER(_Schema)),
    ("release", _RELEASE),
    ("private_data", c_void_p),
]
_Array._fields_ = [
    ("length", c_int64),
    ("null_count", c_int64),
    ("offset", c_int64),
    ("n_buffers", c_int64),
    ("n_children", c_int64),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(_Array))),
    ("dictionary", POINTER(_Array)),
    ("release", _RELEASE),
    ("private_data", c_void_p),
]


class _Stream(ctypes.Structure):
    _fields_ = [
        ("get_schema", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("get_last_error", CFUNCTYPE(c_char_p, c_void_p)),
        ("release", _RELEASE),
        ("private_data", c_void_p),
    ]


class _Received:
    """A schema or an array that a stream has filled in, and that is ours to release."""

    def __init__(self, struct: Any) -> None:
        self.struct = struct

    def __del__(self) -> None:
        if self.struct.release:
            self.struct.release(byref(self.struct))


class _Chunk(NamedTuple):
    """One array, and whatever keeps it and its schema alive."""

    schema: _Schema
    array: _Array
    owner: object

    def child(self, position: int) -> "_Chunk":
        return _Chunk(self.schema.children[position].contents, self.array.children[position].contents, self.owner)

    def buffer(self, position: int, dtype: Any, start: int, count: int) -> Array:
        address = (self.array.buffers[position] or 0) + start * np.dtype(dtype).itemsize
        return array_at(self.owner, address, dtype, (count,))

    def values(self, dtype: Any, more: int = 0) -> Array:
        """The buffer that has an element for each row. One of offsets has one more."""
        return self.buffer(1, dtype, self.array.offset, self.array.length + more)

    def bits(self, position: int) -> Array:
        end = self.array.offset + self.array.length
        return np.unpackbits(self.buffer(position, "u1", 0, (end + 7) // 8), bitorder="little")[self.array.offset : end]

    def nulls(self) -> Array | None:
        return None if self.array.null_count == 0 or not self.array.buffers[0] else self.bits(0) == 0


def is_arrow(source: object) -> bool:
    return hasattr(type(source), "__arrow_c_stream__") or hasattr(type(source), "__arrow_c_array__")


class Data:
    """All that an Arrow stream or array holds. A stream is read once, and a column is decoded only if it is wanted.

    Attributes:
        formats: The format string of each column by name, if the data is a table; otherwise None.
    """

    def __init__(self, source: Any) -> None:
        if hasattr(type(source), "__arrow_c_array__"):
            capsules = source.__arrow_c_array__()
            schema = _Schema.from_address(_capsule_pointer(capsules[0], b"arrow_schema"))
            self._chunks = [
                _Chunk(schema, _Array.from_address(_capsule_pointer(capsules[1], b"arrow_array")), capsules)
            ]
        else:
            received, self._chunks = _read_stream(source.__arrow_c_stream__())
            schema = received.struct
        self.formats: dict[str, str] | None = None
        if schema.format == b"+s":
            fields = [child.contents for child in schema.children[: schema.n_children]]
            self._names = [(field.name or b"").decode() for field in fields]
            self.formats = {name: field.format.decode() for name, field in zip(self._names, fields, strict=True)}

    def column(self, name: str | None = None) -> Column:
        """A column of a table, or all of what is no table. Numbers that came in one chunk are not copied."""
        if name is not None and self._names.count(name) > 1:
            raise ValueError("two columns have that name")
        parts = [
            _decode(chunk) if name is None else _member(chunk, self._names.index(name))
            for chunk in self._chunks
            if chunk.array.length > 0
        ]
        if len(parts) <= 1:
            return parts[0] if parts else Column(np.empty(0))
        return joined(parts)


def _read_stream(capsule: object) -> tuple[_Received, list[_Chunk]]:
    stream = _Stream.from_address(_capsule_pointer(capsule, _STREAM_CAPSULE))

    def receive(function: Any, struct: Any) -> _Received:
        if function(byref(stream), byref(struct)) != 0:
            raise ValueError((stream.get_last_error(byref(stream)) or b"its stream failed").decode(errors="replace"))
        return _Received(struct)

    schema, chunks = receive(stream.get_schema, _Schema()), []
    while (array := receive(stream.get_next, _Array())).struct.release:
        chunks.append(_Chunk(schema.struct, array.struct, (schema, array)))
    return schema, chunks


def _rows(column: Column, rows: slice | Array, nulls: Array | None) -> Column:
    """Some rows of a child, of which its parent may make more NULL."""
    values = column.values[rows]
    if nulls is not None:
        nulls = np.broadcast_to(nulls.reshape(-1, *[1] * (values.ndim - 1)), values.shape)
    return Column(values, either(None if column.nulls is None else column.nulls[rows], nulls), column.zone)


def _member(struct: _Chunk, position: int) -> Column:
    rows = slice(struct.array.offset, struct.array.offset + struct.array.length)
    return _rows(_decode(struct.child(position)), rows, struct.nulls())


def _decode(chunk: _Chunk) -> Column:
    code, count = chunk.schema.format.decode(), chunk.array.length
    if code == "n" or count == 0:
        return Column(np.zeros(count), np.ones(count, bool))
    nulls = chunk.nulls()
    if chunk.schema.dictionary:
        words = _decode(_Chunk(chunk.schema.dictionary.contents, chunk.array.dictionary.contents, chunk.owner))
        if len(words.values) == 0:
            return Column(np.full(count, None), np.ones(count, bool))
        keys = chunk.values(_NUMBERS[code])
        return _rows(words, keys if nulls is None else np.where(nulls, 0, keys), nulls)
    if code in ("+l", "+L") or code.startswith("+w:"):
        return _lists(chunk, code, nulls)
    if code.startswith("ts"):
        return Column(chunk.values(f"M8[{_UNITS[code[2]]}]"), nulls, _zone(code[4:]))
    return Column(_scalars(chunk, code, nulls), nulls)


def _scalars(chunk: _Chunk, code: str, nulls: Array | None) -> Array:
    if code in _NUMBERS:
        return chunk.values(_NUMBERS[code])
    if code == "b":
        return chunk.bits(1).view(bool)
    if code in ("u", "U", "z", "Z"):
        return _texts(chunk, chunk.values("i4" if code.islower() else "i8", more=1))
    if code in ("vu", "vz"):
        return _text_views(chunk, nulls)
    if code.startswith("w:"):
        return chunk.values(f"S{code[2:]}")
    if code.startswith("d:"):
        _, scale, bits = map(int, f"{code[2:]},128".split(",")[:3])
        digits = (int.from_bytes(each, "little", signed=True) for each in chunk.values(f"V{bits // 8}").tolist())
        return np.array([each if scale == 0 else Decimal(f"{each}e{-scale}") for each in digits], object)
    if code in ("tdD", "tdm"):
        return chunk.values("i4").astype("M8[D]") if code == "tdD" else chunk.values("M8[ms]")
    if code[:2] in ("tD", "tt"):
        return chunk.values("i4" if code in ("tts", "ttm") else "i8").astype(f"m8[{_UNITS[code[2]]}]")
    raise TypeError(f"its Arrow type, '{code}', is no number, text, time or list of them")


def _texts(chunk: _Chunk, offsets: Array) -> Array:
    data, lengths = chunk.buffer(2, "u1", 0, int(offsets[-1])), np.diff(offsets)
    width = int(lengths.max(initial=1))
    # Padding them all to one long text would take too much room, and a zero byte must not pass for padding.
    if width > 64 + 4 * lengths.mean() or not data[offsets[0] :].all():
        return np.array([each.tobytes() for each in np.split(data, offsets)[1:-1]], object)
    grid = np.zeros((len(lengths), width), "u1")
    grid[np.arange(width) < lengths[:, None]] = data[offsets[0] :]
    return grid.view(f"S{width}")[:, 0]


def _text_views(chunk: _Chunk, nulls: Array | None) -> Array:
    """A view is a length, and then either the text itself or, past 12 bytes, a prefix, a buffer and an offset."""
    views = chunk.values("V16")
    texts = np.full(len(views), b"", object)
    places = views.view("<i4").reshape(-1, 4).tolist()
    for row, (view, (size, _, buffer, start)) in enumerate(zip(views.tolist(), places, strict=True)):
        if nulls is None or not nulls[row]:
            texts[row] = view[4 : 4 + size] if size <= 12 else chunk.buffer(2 + buffer, "u1", start, size).tobytes()
    return texts


def _lists(chunk: _Chunk, code: str, nulls: Array | None) -> Column:
    """Lists of one length are the slots of an array field."""
    items, first, count = _decode(chunk.child(0)), chunk.array.offset, chunk.array.length
    if code.startswith("+w:"):
        width = int(code[3:])
        own = _rows(items, slice(first * width, (first + count) * width), None)
        return _rows(own.reshaped((count, width, *own.values.shape[1:])), slice(None), nulls)
    offsets = chunk.values("i4" if code == "+l" else "i8", more=1)
    present: Any = slice(None) if nulls is None else ~nulls
    widths = np.unique(np.diff(offsets)[present])
    if len(widths) == 0:
        return Column(np.zeros(count), nulls)
    if len(widths) > 1:
        raise ValueError("its lists have no one length")
    starts = offsets[:-1] if nulls is None else np.where(nulls, offsets[:-1][present][0], offsets[:-1])
    return _rows(items, starts[:, None] + np.arange(widths[0]), nulls)


def _zone(name: str) -> tzinfo | None:
    if name.startswith(("+", "-")):
        return datetime.strptime(name, "%z").tzinfo
    return None if not name else timezone.utc if name == "UTC" else ZoneInfo(name)


@dataclass(frozen=True)
class Table:
    """Columns of one slot each, for any library that reads Arrow's C stream."""

    columns: dict[str, Column]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        described, kept = (ArrowColumn * len(self.columns))(), []
        for entry, (name, column) in zip(described, self.columns.items(), strict=True):
            code, buffers = _encode(column)
            entry.name, entry.format, entry.buffer_count = name.encode(), code.encode(), 1 + len(buffers)
            entry.null_count = 0 if column.nulls is None else np.count_nonzero(column.nulls)
            valid = np.packbits(np.empty(0, bool) if column.nulls is None else ~column.nulls, bitorder="little")
            for position, buffer in enumerate([valid, *buffers]):
                entry.buffers[position], entry.sizes[position] = address_of(buffer), buffer.nbytes
                kept.append(buffer)
        messages, count = Messages(), len(next(iter(self.columns.values())).values)
        stream = library.rql_python_arrow_stream(count, described, len(described), messages)
        messages.check(stream)
        return _new_capsule(stream, _STREAM_CAPSULE, ctypes.cast(library.rql_python_free_arrow_capsule, c_void_p))


def _encode(column: Column) -> tuple[str, list[Array]]:
    """A column's format, and its buffers after the validity bitmap."""
    if column.values.dtype.kind == "U":
        texts = [text.encode() for text in column.values.tolist()]
        return "U", [np.cumsum([0, *map(len, texts)], dtype=np.int64), np.frombuffer(b"".join(texts), "u1")]
    values = np.ascontiguousarray(column.values)
    if values.dtype.kind == "M":
        return "tsn:" if column.zone is None else "tsn:UTC", [values]
    return _FORMATS[values.dtype], [values]
