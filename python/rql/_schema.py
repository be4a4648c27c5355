"""What is known of a stream without its records."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from ._library import TYPE_NAMES, Owned, RqlStream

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


def field_of(name: str, kind: str, length: int) -> Field:
    """A field of a single slot. Only a STRING has a length."""
    return Field(name, kind, length or np.dtype(_DTYPES[kind]).itemsize, 1)


class Group(NamedTuple):
    """One array field, or neighbouring fields of one type. Their values cross to and from the library as one matrix."""

    first: Field
    positions: range
    slots: int


class Fields(Sequence[Field]):
    """A stream's fields. Each is read when it is asked for, so a spectrum costs nothing for its thousands of bins."""

    def __init__(self, field_at: Callable[[int], Field], group_ends: list[int]) -> None:
        self._field_at = field_at
        self._group_ends = group_ends

    @cached_property
    def groups(self) -> list[Group]:
        spans = map(range, [0, *self._group_ends], self._group_ends)
        return [Group(first := self._field_at(span.start), span, len(span) * first.slots) for span in spans]

    @property
    def slots(self) -> int:
        """The values in one record."""
        return sum(group.slots for group in self.groups)

    @cached_property
    def _all(self) -> tuple[Field, ...]:
        return tuple(map(self._field_at, range(len(self))))

    def __getitem__(self, position: Any) -> Any:
        return self._all[position]

    def __len__(self) -> int:
        return self._group_ends[-1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._all == tuple(other)

    def __hash__(self) -> int:
        return hash(self._all)

    def __repr__(self) -> str:
        return repr(self._all)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fields, (partial(getitem, self._all), self._group_ends)


@dataclass(frozen=True)
class Schema:
    """A stream's name, fields and timing. Record n belongs to the time `n * interval`."""

    name: str
    fields: Fields
    interval: Fraction | None
    """In seconds. None only for a stored stream whose files do not tell it."""
    origin: int
    """The index of the stream's first record."""
    axis: tuple[float, str] | None
    """If the slots lie along an axis, as a spectrum's do, its step and its unit. An uneven one has NaN for a step."""
    positions: tuple[float, ...] = ()
    """Those of an uneven axis, or else only the first."""
    channels: tuple[str, ...] = ()
    """With an axis, the name of each channel, or else its number."""


def _field_at(_owner: Owned, stream: RqlStream, position: int) -> Field:
    field = stream.fields[position].contents
    return Field(field.name.decode(errors="replace"), TYPE_NAMES[field.type], field.bytes, field.slots)


def schema_of(owner: Owned, stream: RqlStream) -> Schema:
    """The schema keeps alive the query or the table that the stream belongs to."""
    schema = Schema(
        stream.name.decode(errors="replace"),
        Fields(partial(_field_at, owner, stream), stream.group_ends[: stream.group_count]),
        Fraction(stream.interval.numerator, stream.interval.denominator) or None,
        stream.origin,
        None,
    )
    if stream.axis_unit is None:
        return schema
    axis = stream.axis_unit, stream.axis_start, stream.axis_step, stream.axis_positions
    return with_axis(schema, *axis, stream.channel_count, stream.channel_names)


def with_axis(
    schema: Schema, unit: bytes, start: float, step: float, positions: Any, channels: int, names: Any
) -> Schema:
    """`positions` and `names` are C arrays, or null pointers."""
    length = schema.fields.slots // channels
    return replace(
        schema,
        axis=(math.nan if positions else step, unit.decode(errors="replace")),
        positions=tuple(positions[:length]) if positions else (start,),
        channels=tuple(names[k].decode(errors="replace") if names else str(k) for k in range(channels)),
    )
