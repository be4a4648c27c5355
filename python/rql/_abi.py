"""What every kind of plugin shares of <rql/abi/*.h>."""

import ctypes
import inspect
import os
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

TABLE_VERSION = VOCABULARY_LEVEL = 3
OK, STOP = 0, 1
VALUE_NONE, VALUE_INTEGER, VALUE_REAL, VALUE_FRACTION, VALUE_TEXT, VALUE_NODE, VALUE_FLAG, VALUE_PATH = range(8)
DTYPES: dict[int, np.dtype[Any]] = {1: np.dtype("u1"), 2: np.dtype("i4"), 3: np.dtype("u4")}
DTYPES |= {5: np.dtype("f4"), 6: np.dtype("f8")}


class RqlText(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t)]

    def __str__(self) -> str:
        return ctypes.string_at(self.data, self.size).decode(errors="surrogateescape") if self.size else ""


class RqlFraction(ctypes.Structure):
    _fields_ = [("numerator", c_int32), ("denominator", c_int32)]


class _RqlValueAs(ctypes.Union):
    _fields_ = [
        ("integer", c_int64),
        ("real", c_double),
        ("fraction", RqlFraction),
        ("text", RqlText),
        ("node", ctypes.c_uint64),
    ]


class RqlValue(ctypes.Structure):
    """The members of its union are its own, as in `value.integer`."""

    _anonymous_ = ("as_",)
    _fields_ = [("type", c_uint32), ("as_", _RqlValueAs)]


class RqlOption(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("type", c_uint32),
        ("fallback", c_char_p),
        ("summary", c_char_p),
    ]


class RqlNumbers(ctypes.Structure):
    _fields_ = [("data", POINTER(c_double)), ("size", c_size_t)]


class RqlAxis(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("unit", c_char_p),
        ("start", c_double),
        ("step", c_double),
        ("positions", RqlNumbers),
        ("channels", c_size_t),
        ("channel_names", POINTER(c_char_p)),
    ]


class RqlPlugin(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("table_version", c_uint32),
        ("vocabulary_level", c_uint32),
        ("failure", c_char_p),
        ("one_pass", c_void_p),
        ("functions", POINTER(c_void_p)),
        ("one_source", c_void_p),
        ("one_writer", c_void_p),
        ("version", c_char_p),
        ("passes", POINTER(c_void_p)),
        ("sources", POINTER(c_void_p)),
        ("writers", POINTER(c_void_p)),
    ]


def text(words: str) -> RqlText:
    """The result owns its bytes. A copy of it within another struct does not, so keep the original alive."""
    encoded = words.encode(errors="backslashreplace")
    made = RqlText(ctypes.cast(c_char_p(encoded), c_void_p), len(encoded))
    made.encoded = encoded
    return made


def numbers(values: Any) -> RqlNumbers:
    flat = np.asarray(values, np.float64).ravel().tolist()
    return RqlNumbers((c_double * len(flat))(*flat), len(flat))


def null_ended(items: Iterable[str | ctypes.Structure]) -> "ctypes.Array[c_void_p]":
    """A list of pointers, which keeps what they point to."""
    targets = [ctypes.create_string_buffer(each.encode()) if isinstance(each, str) else each for each in items]
    pointers = (c_void_p * (len(targets) + 1))(*map(ctypes.addressof, targets))
    vars(pointers)["targets"] = targets
    return pointers


def value_of(value: RqlValue) -> Any:
    if value.type == VALUE_FRACTION:
        return Fraction(value.fraction.numerator, value.fraction.denominator)
    if value.type in (VALUE_TEXT, VALUE_PATH):
        return str(value.text)
    if value.type == VALUE_FLAG:
        return bool(value.integer)
    member = {VALUE_INTEGER: "integer", VALUE_REAL: "real", VALUE_NODE: "node"}.get(value.type)
    return getattr(value, member) if member else None


# A bool is an int too, so it comes first.
_OPTION_TYPES = {
    bool: VALUE_FLAG,
    int: VALUE_INTEGER,
    float: VALUE_REAL,
    Fraction: VALUE_FRACTION,
    str: VALUE_TEXT,
    Path: VALUE_PATH,
}


def annotated_kind(parameter: inspect.Parameter) -> type | None:
    """The type of option that its annotation names, even as text or with `| None`."""
    spelt = getattr(parameter.annotation, "__name__", None)
    if spelt in (None, "Optional", "Union"):
        spelt = str(parameter.annotation).removeprefix("typing.Optional[").removesuffix("]").removesuffix(" | None")
    return next((kind for kind in _OPTION_TYPES if kind.__name__ == str(spelt).rpartition(".")[2]), None)


def option(name: str, default: Any, summary: str = "", kind: type | None = None) -> RqlOption:
    """With the default None it may be left out, and with `inspect.Parameter.empty` it must be given."""
    has_value = default is not None and default is not inspect.Parameter.empty
    kind = kind or (next((each for each in _OPTION_TYPES if isinstance(default, each)), None) if has_value else str)
    if kind not in _OPTION_TYPES:
        raise TypeError(f"the option '{name}' must be a bool, an int, a float, a Fraction, a str or a Path")
    spelt = "" if default is None else str(default).lower() if isinstance(default, bool) else str(default)
    fallback = None if default is inspect.Parameter.empty else os.fsencode(spelt)
    return RqlOption(ctypes.sizeof(RqlOption), name.encode(), _OPTION_TYPES[kind], fallback, summary.encode())


def options_of(target: Callable[..., Any]) -> list[RqlOption]:
    """One for each keyword-only parameter."""
    parameters = inspect.signature(target).parameters.values()
    return [option(p.name, p.default, kind=annotated_kind(p)) for p in parameters if p.kind is p.KEYWORD_ONLY]
