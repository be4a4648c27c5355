"""Clock time: from a table's times to a start and indices, and from indices back to dates."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone, tzinfo
from fractions import Fraction
from typing import Any

import numpy as np

from ._column import Column
from ._library import LOCAL, PLAIN, ZONED, Array, RqlStretch, RqlTime

_BILLION = 10**9
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": _BILLION}
# Rows that would be spread over more records than this have a wild time among them, or the wrong interval.
_MOST_MISSING = 1 << 28


class Misplaced(Exception):
    """Why times give no indices, and then any help."""


@dataclass(frozen=True)
class Timeline:
    """Where the times of a source have got to."""

    first: Fraction
    """The time of record 0, in seconds."""
    kind: int
    utc_offset: int
    records: int

    @property
    def start(self) -> RqlTime:
        return RqlTime(*divmod(round(self.first * _BILLION), _BILLION), self.kind, self.utc_offset)


def timeline_from(times: Column) -> Timeline:
    """One that starts at the first of some times."""
    ticks, unit, kind = _ticks(times.rows(slice(1)))
    first = Fraction(str(ticks[0])) * unit
    return Timeline(first, kind, _utc_offset(first, times.zone), 0)


def check_order(times: Column, first_row: int = 0) -> None:
    ticks = _ticks(times, first_row)[0]
    if (back := np.flatnonzero(ticks[1:] <= ticks[:-1])).size:
        raise Misplaced(
            f"does not go forward at row {first_row + back[0] + 1}",
            "sort the rows by time, and keep one row for each time",
        )


def place(
    times: Column, interval: Fraction, earlier: Timeline | None, first_row: int = 0
) -> tuple[Timeline, Array | None]:
    """Gives each of some rows the index nearest to its time, counted from the end of the `earlier` ones.

    There are no indices if the rows follow those and each other without a gap. Messages count the rows from
    `first_row`.
    """
    ticks, unit, kind = _ticks(times, first_row)
    first = Fraction(str(ticks[0])) * unit
    line = earlier or timeline_from(times)
    if kind != line.kind:
        raise Misplaced("is not of the same kind as in the earlier chunks")
    # Most tables go on exactly from the earlier rows, and whole numbers show that at a fraction of the cost.
    if ticks.dtype.kind == "i" and first == line.first + line.records * interval:
        if (step := interval / unit).denominator == 1 and (np.diff(ticks) == step.numerator).all():
            return replace(line, records=line.records + len(ticks)), None
    check_order(times, first_row)

    # The first time is taken off while it is still exact, since a float cannot hold the nanoseconds of a date.
    exact = (ticks - ticks[0]) * float(unit / interval) + float((first - line.first) / interval - line.records)
    if exact[-1] - len(exact) > _MOST_MISSING:
        raise Misplaced(
            f"spreads {len(exact)} rows over {exact[-1]:.3g} intervals of {interval} s", "check the interval"
        )
    indices = np.floor(exact + 0.5).astype(np.int64)
    steps = np.diff(indices, prepend=-1)
    lacks_unit = first_row == 0 and times.values.dtype.kind in "iuf" and kind == PLAIN
    if steps.min() < 1:
        # A steady clock whose readings jitter can round two rows to one index, but never strays by a whole interval.
        if np.abs(exact - np.arange(len(exact))).max() > 0.99:
            raise Misplaced(
                f"puts row {first_row + np.argmax(steps < 1)} at or before the index of the row before it",
                f"declare an interval shorter than {interval} s, or resample the rows to it",
            )
        indices = np.arange(len(exact))
    elif lacks_unit and len(steps) > 2 and steps[1:].min() == steps[1:].max() > 1:
        raise Misplaced(
            f"has a row only every {steps[1]} intervals, so it may not be in seconds",
            "give the times a unit, as timedelta64 or with pandas.to_timedelta, or declare their interval",
        )
    count = int(indices[-1]) + 1
    return replace(line, records=line.records + count), None if count == len(indices) else indices


def interval_of(times: Column) -> Fraction:
    """The simplest interval that suits the times, within their own jitter. They may have gaps."""
    if len(times.values) < 2:
        raise Misplaced("it takes two times to give an interval", "declare the interval")
    ticks, unit, _ = _ticks(times)
    elapsed = (ticks - ticks[0]).astype(np.float64)
    gaps = np.diff(elapsed)
    if gaps.min() <= 0:
        raise Misplaced("its times do not go forward", "sort the rows by time, and keep one row for each time")
    usual = np.sort(gaps)[(len(gaps) - 1) // 2]
    indices = np.r_[0, np.cumsum(np.maximum(np.round(gaps / usual), 1))]
    mean = Fraction(elapsed[-1]) / int(indices[-1])
    jitter = np.abs(elapsed - indices * float(mean)).max()
    if jitter > mean / 2:
        raise Misplaced("its times are not evenly spaced", "declare the interval")
    slack = Fraction(2 * jitter + 1e-12 * elapsed[-1]) * unit / int(indices[-1])
    candidates = [(mean * unit).limit_denominator(10**digits) for digits in range(10)]
    return next((each for each in candidates if each > 0 and abs(each - mean * unit) <= slack), candidates[-1])


def _ticks(times: Column, first_row: int = 0) -> tuple[Array, Fraction, int]:
    """Times as numbers, with the seconds that 1 stands for, and the kind of time."""
    values, kind = times.values, times.values.dtype.kind
    if values.ndim != 1 or kind not in "Mmiuf":
        raise Misplaced("holds no dates or seconds", "convert it, as with pandas.to_datetime")
    missing = ~np.isfinite(values) if times.nulls is None else ~np.isfinite(values) | times.nulls
    if missing.any():
        raise Misplaced(f"has no time at row {first_row + np.argmax(missing)}", "drop such rows")
    if kind in "Mm":
        unit = own if (own := np.datetime_data(values.dtype)[0]) in _PER_SECOND else "s"
        ticks = values.astype(f"{kind}8[{unit}]", copy=False).view(np.int64)
        return ticks, Fraction(1, _PER_SECOND[unit]), PLAIN if kind == "m" else LOCAL if times.zone is None else ZONED
    ticks = values.astype(np.float64 if kind == "f" else np.int64, copy=False)
    # Unix times from 2001 to 2286 have ten digits, and three more for each finer unit.
    for per_second in _PER_SECOND.values():
        if _BILLION * per_second <= ticks[0].item() < 10 * _BILLION * per_second:
            return ticks, Fraction(1, per_second), ZONED
    return ticks, Fraction(1), PLAIN


def _utc_offset(seconds: Fraction, zone: tzinfo | None) -> int:
    offset = None if zone is None else datetime.fromtimestamp(int(seconds), zone).utcoffset()
    return 0 if offset is None else int(offset.total_seconds())


@dataclass(frozen=True)
class Clock:
    """The dates of a stream's indices. A recording that has paused has several stretches."""

    indices: list[int]
    """Where each stretch begins."""
    nanoseconds: list[int]
    interval: Fraction
    zone: tzinfo | None

    @property
    def stretches(self) -> list[RqlStretch]:
        kind, offset = (LOCAL if self.zone is None else ZONED), _utc_offset(Fraction(0), self.zone)
        times = [RqlTime(*divmod(each, _BILLION), kind, offset) for each in self.nanoseconds]
        return list(map(RqlStretch, self.indices, times))

    def dates(self, index: Array) -> Any:
        stretch = np.maximum(np.searchsorted(self.indices, index, side="right") - 1, 0)
        steps = index - np.array(self.indices)[stretch]
        whole, rest = divmod(self.interval * _BILLION, 1)
        later = steps * whole + np.floor(steps * float(rest) + 0.5).astype(np.int64)
        return (np.array(self.nanoseconds, np.int64)[stretch] + later).view("M8[ns]")


def clock_of(stretches: list[RqlStretch], interval: Fraction | None, shift: int) -> Clock | None:
    if not stretches or interval is None:
        return None
    first = stretches[0].time
    return Clock(
        [each.index + shift for each in stretches],
        [each.time.seconds * _BILLION + each.time.nanoseconds for each in stretches],
        interval,
        timezone(timedelta(seconds=first.utc_offset)) if first.kind == ZONED else None,
    )
