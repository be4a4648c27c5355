"""Cuts a batch into the rows or windows that a plugin's function gets. There is a class for each form of function."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ._batches import Lender, Results, Rows, Types, arguments_of, combined_nulls, masked, read_only
from ._column import Column, joined
from ._function_abi import RqlBatch
from ._library import Array

Compute = Callable[..., Any]

# Windows overlap, so whatever NumPy makes of them is far larger than the batch. One call gets about so many values.
_MOST_VALUES = 1 << 18
# Copying a batch of fewer values costs less than a second call of the function.
_FEW_VALUES = 1 << 12
_ALL = slice(None)


class RowByRow:
    """A scalar or a recurrence."""

    def __init__(self, compute: Compute, types: Types, lender: Lender) -> None:
        self._compute, self._types, self._lender = compute, types, lender

    def run(self, batch: RqlBatch) -> None:
        types, count = self._types, batch.input_rows
        values, nulls = arguments_of(batch, types.takes)
        results = Results(batch, types, count, len(types.results) or 1)

        def compute_all(arrays: list[Array]) -> None:
            given = map(masked, arrays, nulls) if types.sees_nulls else arrays
            results.put(_ALL, count, self._compute(*given), types.results)

        if types.sees_nulls or (missing := combined_nulls(nulls)) is None:
            self._lender.lend(values, compute_all)
        else:
            # The host marks the NULLs of a single result itself.
            if types.results:
                results.put_nulls(missing)
            if count := count - int(np.count_nonzero(missing)):
                # A mask is quicker while it has long runs, and positions otherwise.
                rows = ~missing if 16 * count > 15 * len(missing) else np.flatnonzero(~missing)
                results.put(rows, count, self._compute(*(read_only(each[rows]) for each in values)), types.results)
        results.finish()


@dataclass(slots=True)
class _Windows:
    """Some windows of one length, and the rows of their results. Their starts are a range if they are evenly spaced."""

    rows: Rows
    starts: range | Array
    length: int

    def of(self, array: Array) -> Array:
        """The windows of an array, as a view of it if possible. A row of the array may have several slots."""
        starts, (stride, *inner) = self.starts, array.strides
        if isinstance(starts, range) and array.dtype.kind != "O":
            shape, strides = (len(starts), self.length, *array.shape[1:]), (starts.step * stride, stride, *inner)
            return read_only(np.ndarray(shape, array.dtype, array, starts.start * stride, strides))
        return read_only(array[np.add.outer(_positions(starts), np.arange(self.length))])

    def masked(self, values: Array, nulls: Array | None) -> Array:
        return masked(self.of(values), None if nulls is None else self.of(nulls))


def _positions(given: slice | range | Array) -> Array:
    return np.arange(given.start, given.stop, given.step) if isinstance(given, slice | range) else given


def _even_windows(rows: range, first: int, step: int, length: int) -> Iterator[_Windows]:
    starts, most = range(first, first + step * len(rows), step), max(_MOST_VALUES // length, 1)
    for at in range(0, len(rows), most):
        some = rows[at : at + most]
        yield _Windows(slice(some.start, some.stop), starts[at : at + most], length)


def _uneven_windows(rows: range, starts: Array, lengths: Array) -> Iterator[_Windows]:
    """Groups windows by length, since each call takes a rectangular array. Empty windows are left out."""
    order = np.argsort(lengths, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        if length := int(lengths[alike[0]]):
            most = max(_MOST_VALUES // length, 1)
            for some in (alike[at : at + most] for at in range(0, len(alike), most)):
                yield _Windows(rows.start + some, starts[some], length)


@dataclass(slots=True)
class _Arguments:
    """Consecutive rows of all arguments."""

    values: list[Array]
    nulls: list[Array | None]

    def __len__(self) -> int:
        return len(self.values[0])

    def __getitem__(self, rows: slice) -> "_Arguments":
        return _Arguments([each[rows] for each in self.values], [m if m is None else m[rows] for m in self.nulls])

    @staticmethod
    def joined(parts: list["_Arguments"]) -> "_Arguments":
        """Concatenates parts. Even a single one is copied, so the result outlives the host's batch."""
        each = range(len(parts[0].values))
        columns = [joined([Column(part.values[k], part.nulls[k]) for part in parts]) for k in each]
        return _Arguments([column.values for column in columns], [column.nulls for column in columns])


class Aggregate:
    """The host gives each row once, so the rows that a later window needs are kept here.

    Windows that lie within a batch are views of it. Only those that begin earlier need a copy.
    """

    def __init__(self, compute: Compute, types: Types, lender: Lender, width: int, covers_blocks: bool) -> None:
        self._compute, self._types, self._lender = compute, types, lender
        self._width, self._covers_blocks = width, covers_blocks
        # A long block comes in many batches, which are joined only once it is whole.
        self._earlier: list[_Arguments] = []

    def run(self, batch: RqlBatch) -> None:
        width, step, size = self._width, batch.step, batch.input_rows
        columns = len(self._types.results) or 1
        values, nulls = arguments_of(batch, self._types.takes)
        if (count := batch.rows // columns) == 0:
            self._earlier.append(_Arguments.joined([_Arguments(values, nulls)]))
            return
        results = Results(batch, self._types, count, columns)
        # Rows count from the batch's first, so the earlier ones are negative.
        first = batch.first_result - batch.first_input + 1 - width
        starts, held = range(first, first + count * step, step), sum(map(len, self._earlier))
        needed = starts[-1] + width if self._covers_blocks else size - width + 1
        # Blocks do not overlap, so however long they are, only the one that began in an earlier batch needs a copy.
        if size < max(_FEW_VALUES, 0 if self._covers_blocks else 2 * width) or combined_nulls(nulls) is not None:
            whole = _Arguments.joined([*self._earlier, _Arguments(values, nulls)])
            self._summarise(whole, held + first, step, range(count), results)
            self._earlier = [whole[held + needed :]]
        else:
            early = len(range(first, min(starts.stop, 0), step))
            if early:
                whole = _Arguments.joined([*self._earlier, _Arguments(values, nulls)[: starts[early - 1] + width]])
                self._summarise(whole, held + first, step, range(early), results)
            self._earlier = [_Arguments.joined([_Arguments(values, nulls)[needed:]])] if needed < size else []
            first, rows = first + early * step, range(early, count)
            if rows:
                self._lender.lend(
                    values, lambda lent: self._summarise(_Arguments(lent, nulls), first, step, rows, results)
                )
        results.finish()

    def _summarise(self, arguments: _Arguments, first: int, step: int, rows: range, results: Results) -> None:
        """Gives those rows of the results, whose windows begin at `first` in the arguments."""
        types, values = self._types, arguments.values
        windows = _even_windows(rows, first, step, self._width)
        if not types.sees_nulls and (missing := combined_nulls(arguments.nulls)) is not None:
            values = [each[~missing] for each in values]
            before = np.concatenate([[0], np.cumsum(~missing)])
            starts = first + step * np.arange(len(rows))
            lengths = before[starts + self._width] - before[starts]
            results.put_nulls(rows.start + np.flatnonzero(lengths == 0))
            windows = _uneven_windows(rows, before[starts], lengths)
        for some in windows:
            given = map(some.masked, values, arguments.nulls) if types.sees_nulls else map(some.of, values)
            results.put(some.rows, len(some.starts), self._compute(*given), types.results)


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
    def __init__(self, compute: Compute, types: Types, lender: Lender, operation: Operation) -> None:
        self._compute, self._types, self._operation, self._lender = compute, types, operation, lender

    def run(self, batch: RqlBatch) -> None:
        operation = self._operation
        values, nulls = arguments_of(batch, self._types.takes * operation.arguments)
        results = Results(batch, self._types, batch.rows, len(operation.slots) or 1)
        shape = (-1, batch.slots) if operation.is_wide else (-1,)
        nulls = [None if each is None else each.reshape(shape) for each in nulls]

        def compute_all(arrays: list[Array]) -> None:
            arrays = [each.reshape(shape) for each in arrays]
            for some in self._excerpts(batch, len(arrays[0])):
                given = map(some.masked, arrays, nulls) if self._types.sees_nulls else map(some.of, arrays)
                made = self._compute(*given, **({"phase": self._phases(batch, some)} if operation.wants_phase else {}))
                count, slots = len(some.starts), len(operation.slots)
                if not slots or isinstance(made, tuple | dict):
                    results.put(some.rows, count, made, operation.slots)
                elif slots == 1 and np.ndim(made) == 1:
                    results.put(some.rows, count, made)
                else:
                    results.put_array(some.rows, (count, slots), made)

        self._lender.lend(values, compute_all)

    def _times(self, batch: RqlBatch) -> range:
        """Each record's own time from the operand's first row in the batch, in q-ths of a row for a stride of p/q."""
        p, q = self._operation.stride.as_integer_ratio()
        first = batch.first_result * p - batch.first_input * q
        return range(first, first + batch.rows * p, p)

    def _excerpts(self, batch: RqlBatch, held: int) -> Iterator[_Windows]:
        oldest, newest, q = self._operation.oldest, self._operation.newest, self._operation.stride.denominator
        times, rows = self._times(batch), range(batch.rows)
        if q == 1 and times[0] + oldest >= 0 and times[-1] + newest < held:
            return _even_windows(rows, times[0] + oldest, times.step, newest - oldest + 1)
        each = np.arange(times.start, times.stop, times.step)
        starts = np.maximum((each + oldest) // q, 0)
        return _uneven_windows(rows, starts, np.minimum((each + newest) // q + 1, held) - starts)

    def _phases(self, batch: RqlBatch, some: _Windows) -> Array:
        times, q = self._times(batch), self._operation.stride.denominator
        own = times.start + times.step * _positions(some.rows)
        phases: Array = (own - q * _positions(some.starts)) / q
        return phases
