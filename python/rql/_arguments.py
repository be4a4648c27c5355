"""Checks on what callers pass, and its conversion for C. ctypes alone would cut a long number or a text short."""

import numbers
import os
from collections.abc import Iterable, Mapping
from ctypes import Array, c_char_p
from fractions import Fraction
from typing import Any

import numpy as np

from ._messages import refusal

FilePath = str | os.PathLike[str]
Seconds = int | float | Fraction | str


def text_of(value: object, what: str) -> bytes:
    """A name or a path."""
    if not isinstance(value, str | os.PathLike):
        raise refusal(f"{what} must be text, not {type(value).__name__}")
    try:
        encoded = os.fsencode(value)
    except UnicodeError as error:
        raise refusal(f"{what} cannot be encoded: {error}") from None
    if b"\0" in encoded:
        raise refusal(f"{what} holds a zero byte")
    return encoded


def absolute(path: bytes) -> bytes:
    """The path as it leads now, wherever the process goes later. An empty one is left for the library to refuse."""
    return path if not path or os.path.isabs(path) else os.path.join(os.getcwdb(), path)


def items_of(value: Any, what: str) -> list[Any]:
    """A list, for which a single name or path may stand."""
    if isinstance(value, tuple | list):
        return [*value]
    if isinstance(value, str | os.PathLike):
        return [value]
    if not isinstance(value, Iterable):
        raise refusal(f"{what} must be a list, not {type(value).__name__}")
    return list(value)


def mapping_of(value: Any, what: str, example: str) -> Mapping[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise refusal(f"{what} must be a dictionary, not {type(value).__name__}", f"write it as in {example}")
    return value or {}


def c_list(values: Iterable[object], what: str) -> "Array[c_char_p]":
    texts = [text_of(value, what) for value in values]
    return (c_char_p * (len(texts) + 1))(*texts)


def whole_number(value: Any, what: str, least: int) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) < 2**62:
        raise refusal(f"{what} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def seconds_of(value: object, what: str) -> Fraction:
    """A float counts as the decimal that it is written as, so 0.1 is 1/10."""
    try:
        exact = Fraction(str(value))
    except (ValueError, ZeroDivisionError):
        exact = Fraction(-1)
    if exact < 0 or max(exact.numerator, exact.denominator) >= 2**62:
        raise refusal(f"{what} must be a number of seconds, not {value!r}", "write it as in 10, 0.5 or '1/360'")
    return exact


def literal_of(value: object, name: object) -> str:
    """The value of a LET, as a query would spell it."""
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real | str):
        return str(value)
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "iuf" or array.ndim > 2 or np.ma.is_masked(value):
        advice = "give a number, an array of numbers, or text such as '20ms'"
        raise refusal(f"cannot set '{name}' to a {type(value).__name__}", advice)
    return str(array.tolist())
