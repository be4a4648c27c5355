"""Values with their NULLs: the one form into which every kind of table is read, and from which every kind is made."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from ._library import Array, RqlMatrix, address_of


class Column(NamedTuple):
    values: Array
    """A row for each record. Several slots make it 2-D."""
    nulls: Array | None = None
    """Of the same shape, and true for a NULL. None if there is none."""
    zone: tzinfo | None = None
    """Of dates whose zone is known. The values are then in UTC."""
    floats_may_be_integers: bool = False
    """Whether integers may have become floats only to make room for something else, such as a NaN."""

    def mask(self) -> Array:
        """Its `nulls`, even if there is none."""
        return np.zeros(self.values.shape, bool) if self.nulls is None else self.nulls

    def part(self, slots: int | slice) -> "Column":
        """Some slots of a 2-D column."""
        nulls = None if self.nulls is None or not self.nulls[:, slots].any() else self.nulls[:, slots]
        return self._replace(values=self.values[:, slots], nulls=nulls)

    def rows(self, rows: slice | Array) -> "Column":
        return self._replace(values=self.values[rows], nulls=None if self.nulls is None else self.nulls[rows])

    def reshaped(self, shape: tuple[int, ...]) -> "Column":
        nulls = None if self.nulls is None else self.nulls.reshape(shape)
        return Column(self.values.reshape(shape), nulls, self.zone, self.floats_may_be_integers)

    def matrix(self) -> RqlMatrix:
        """The library's view of a 2-D column, which must outlive it."""
        marks = () if self.nulls is None else (address_of(self.nulls), *self.nulls.strides)
        return RqlMatrix(self.values.shape[1], address_of(self.values), *self.values.strides, *marks)


def joined(parts: Sequence[Column], axis: int = 0, dtype: type | None = None) -> Column:
    """A copy, even of a single part."""
    has_nulls = any(part.nulls is not None and part.nulls.any() for part in parts)
    nulls = np.concatenate([part.mask() for part in parts], axis) if has_nulls else None
    return Column(np.concatenate([part.values for part in parts], axis, dtype=dtype), nulls, parts[0].zone)


def either(nulls: Array | None, more: Array | None) -> Array | None:
    return nulls if more is None else more if nulls is None else nulls | more
