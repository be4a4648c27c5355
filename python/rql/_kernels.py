"""The loops, NULLs and windows round an author's arithmetic. Each class here is one instance of a form of function."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ._batches import Lender, Results, Rows, Types, any_of, arguments_of, masked, read_only
from ._function_abi import RqlBatch
from ._library import Array

Compute = Callable[..., Any]

# Windows overlap, so whatever NumPy makes of them is far larger than the batch. One call gets about so many values.
_MOST_VALUES = 1 << 18
_ALL = slice(None)


class RowByRow:
    """A scalar or a recurrence."""

    def __init__(self, compute: Compute, types: Types) -> None:
        self._compute, self._types, self._lender = compute, types, Lender()

    def run(self, batch: RqlBatch) -> None:
        types, count = self._types, batch.input_rows
        values, nulls = arguments_of(batch, types.takes)
        results = Results(batch, types, count, len(types.results) or 1)

        def compute_all(arrays: list[Array]) -> None:
            given = map(masked, arrays, nulls) if types.sees_nulls else arrays
            results.put(_ALL, count, self._compute(*given), types.results)

        if types.sees_nulls or (missing := any_of(nulls)) is None:
            self._lender.lend(values, compute_all)
        else:
            results.put_nulls(missing)
            if len(rows := np.flatnonzero(~missing)):
                results.put(rows, len(rows), self._compute(*(read_only(each[rows]) for each in values)), types.results)
        results.finish()


@dataclass(frozen=True)
class _Windows:
    """Some windows of one length, and the rows of their results. Their starts are a range if they are evenly spaced."""

    rows: Rows
    starts: range | Array
    length: int

    def of(self, array: Array) -> Array:
        """They are a view of the array if they can be. A row of the array may have several slots."""
        starts, (stride, *inner) = self.starts, array.strides
        if isinstance(starts, range) and array.dtype.kind != "O":
            shape, strides = (len(starts), self.length, *array.shape[1:]), (starts.step * stride, stride, *inner)
            return read_only(np.ndarray(shape, array.dtype, array, starts.start * stride, strides))
        return read_only(array[np.add.outer(starts, np.arange(self.length))])

    def masked(self, values: Array, nulls: Array | None) -> Array:
        return masked(self.of(values), None if nulls is None else self.of(nulls))


def _even_windows(first: int, step: int, count: int, length: int) -> Iterator[_Windows]:
    starts, most = range(first, first + step * count, step), max(_MOST_VALUES // length, 1)
    for row in range(0, count, most):
        yield _Windows(slice(row, row + most), starts[row : row + most], length)


def _uneven_windows(starts: Array, lengths: Array) -> Iterator[_Windows]:
    """Those of each length come together, and empty ones not at all."""
    order = np.argsort(lengths, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        if length := int(lengths[rows[0]]):
            most = max(_MOST_VALUES // length, 1)
            for some in (rows[at : at + most] for at in range(0, len(rows), most)):
                yield _Windows(some, starts[some], length)


class Aggregate:
    """The host gives each row once, so the rows that a later window needs are kept here."""

    def __init__(self, compute: Compute, types: Types, width: int, covers_blocks: bool) -> None:
        self._compute, self._types, self._width, self._covers_blocks = compute, types, width, covers_blocks
        # A long block comes in many batches, which are joined only once it is whole.
        self._pieces: list[tuple[list[Array], list[Array | None]]] = []

    def run(self, batch: RqlBatch) -> None:
        types, width, step = self._types, self._width, batch.step
        columns = len(types.results) or 1
        values, nulls = arguments_of(batch, types.takes)
        if (count := batch.rows // columns) == 0:
            self._pieces.append(([each.copy() for each in values], nulls))
            return
        self._pieces.append((values, nulls))
        values, nulls = self._joined()
        held = len(values[0])
        first = held - batch.input_rows + batch.first_result - batch.first_input + 1 - width
        needed = first + (count - 1) * step + width if self._covers_blocks else held - width + 1
        self._pieces = [([each[needed:] for each in values], [None if m is None else m[needed:] for m in nulls])]

        results = Results(batch, types, count, columns)
        windows = _even_windows(first, step, count, width)
        if not types.sees_nulls and (missing := any_of(nulls)) is not None:
            values = [each[~missing] for each in values]
            earlier = np.concatenate([[0], np.cumsum(~missing)])
            starts = first + step * np.arange(count)
            lengths = earlier[starts + width] - earlier[starts]
            results.put_nulls(lengths == 0)
            windows = _uneven_windows(earlier[starts], lengths)
        for some in windows:
            given = map(some.masked, values, nulls) if types.sees_nulls else map(some.of, values)
            results.put(some.rows, len(some.starts), self._compute(*given), types.results)
        results.finish()

    def _joined(self) -> tuple[list[Array], list[Array | None]]:
        all_values: list[Array] = []
        all_nulls: list[Array | None] = []
        for argument in range(len(self._types.takes)):
            parts = [(values[argument], nulls[argument]) for values, nulls in self._pieces]
            all_values.append(np.concatenate([values for values, _ in parts]))
            if any(nulls is not None and nulls.any() for _, nulls in parts):
                all_nulls.append(np.concatenate([np.zeros(len(v), bool) if n is None else n for v, n in parts]))
            else:
                all_nulls.append(None)
        return all_values, all_nulls


@dataclass(frozen=True)
class Operation:
    """What an operator has declared for one call: see RqlOperation."""

    stride: Fraction
    oldest: int
    newest: int
    # A name for each slot of its records, or none if it treats its operand's slots apart.
    slots: tuple[str, ...]
    arguments: int
    is_wide: bool
    wants_phase: bool


class Operator:
    def __init__(self, compute: Compute, types: Types, operation: Operation) -> None:
        self._compute, self._types, self._operation, self._lender = compute, types, operation, Lender()

    def run(self, batch: RqlBatch) -> None:
        operation = self._operation
        values, nulls = arguments_of(batch, self._types.takes * operation.arguments)
        results = Results(batch, self._types, batch.rows, len(operation.slots) or 1)
        shape = (-1, batch.slots) if operation.is_wide else (-1,)
        nulls = [None if each is None else each.reshape(shape) for each in nulls]

        def compute_all(arrays: list[Array]) -> None:
            arrays = [each.reshape(shape) for each in arrays]
            for some, phase in self._excerpts(batch, len(arrays[0])):
                given = map(some.masked, arrays, nulls) if self._types.sees_nulls else map(some.of, arrays)
                made = self._compute(*given, phase=phase()) if operation.wants_phase else self._compute(*given)
                count, slots = len(some.starts), len(operation.slots)
                if not slots or isinstance(made, tuple | dict):
                    results.put(some.rows, count, made, operation.slots)
                elif slots == 1 and np.ndim(made) == 1:
                    results.put(some.rows, count, made)
                else:
                    results.put_array(some.rows, (count, slots), made)

        self._lender.lend(values, compute_all)

    def _excerpts(self, batch: RqlBatch, held: int) -> Iterator[tuple[_Windows, Callable[[], Array]]]:
        """With each, a way to learn how many of the operand's records after its start each record's own time is."""
        operation = self._operation
        p, q = operation.stride.as_integer_ratio()
        # Times are in q-ths of the operand's interval, from its first row in the batch.
        time = batch.first_result * p - batch.first_input * q
        last = time + (batch.rows - 1) * p
        if q == 1 and time + operation.oldest >= 0 and last + operation.newest < held:
            windows = _even_windows(time + operation.oldest, p, batch.rows, operation.newest - operation.oldest + 1)
        else:
            times = time + p * np.arange(batch.rows)
            starts = np.maximum((times + operation.oldest) // q, 0)
            windows = _uneven_windows(starts, np.minimum((times + operation.newest) // q + 1, held) - starts)
        for some in windows:
            yield some, lambda s=some: (time + p * np.arange(batch.rows)[s.rows] - q * np.asarray(s.starts)) / q  # type: ignore[misc]
