"""What is known of a stream without its records."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ._library import TYPE_NAMES, RqlStream

_DTYPES: dict[str, Any] = {
    "BYTE": "u1",
    "INTEGER": "<i4",
    "UINT": "<u4",
    "RATIONAL": [("numerator", "<i4"), ("denominator", "<i4")],
    "FLOAT": "<f4",
    "DOUBLE": "<f8",
}


@dataclass(frozen=True)
class Field:
    """A named part of a record."""

    name: str
    type: str
    """As in a DECLARE: "INTEGER", "DOUBLE", "STRING" and so on."""
    bytes: int
    """The size of one value, which for a STRING is its greatest length."""
    slots: int
    """The values in one record: above 1 for an array."""

    @cached_property
    def dtype(self) -> "np.dtype[Any]":
        """The form in which a value is stored. An input of this type is read without a copy."""
        return np.dtype(_DTYPES.get(self.type, f"S{self.bytes}"))


@dataclass(frozen=True)
class Schema:
    """A stream's name, fields and timing. Record n belongs to the time `n * interval`."""

    name: str
    fields: tuple[Field, ...]
    interval: Fraction | None
    """In seconds. None only for a stored stream whose files do not tell it."""
    origin: int
    """The index of the stream's first record."""
    axis: tuple[float, str] | None
    """If the fields stand for the steps of a scale, as a spectrum's do, that step and its unit."""


def schema_of(stream: RqlStream) -> Schema:
    fields = (field.contents for field in stream.fields[: stream.field_count])
    return Schema(
        stream.name.decode(errors="replace"),
        tuple(
            Field(each.name.decode(errors="replace"), TYPE_NAMES[each.type], each.bytes, each.slots) for each in fields
        ),
        Fraction(stream.interval.numerator, stream.interval.denominator) or None,
        stream.origin,
        (stream.axis_step, stream.axis_unit.decode()) if stream.axis_unit else None,
    )
