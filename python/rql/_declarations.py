"""What a declaration with `*`, or without an interval, takes from the records that are given for it."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from ._clock import Misplaced, interval_of
from ._column import Column
from ._fitting import best_type
from ._messages import refusal
from ._sources import refuse_path
from ._stream import Stream
from ._tables import column_of, field_names, opened, table_of, times_of


def declarations_for(query: str, sources: Mapping[str, Any]) -> dict[str, str]:
    """A whole DECLARE for each stream whose own lacks the fields or the interval. Other sources are not examined."""
    return {name: _declaration(query, name, source) for name, source in sources.items() if _is_incomplete(query, name)}


def examples_among(query: str, sources: Mapping[str, Any]) -> dict[str, Any]:
    """Those that `declarations_for` will examine, in a form that still has its records afterwards."""
    try:
        return {name: opened(source) for name, source in sources.items() if _is_incomplete(query, name)}
    except (TypeError, ValueError) as error:
        raise refusal(f"the Arrow data cannot be read ({error})") from None


def _is_incomplete(query: str, stream: object) -> bool:
    return isinstance(stream, str) and (_has_star(query, stream) or _lacks_interval(query, stream))


def _has_star(query: str, stream: str) -> bool:
    return re.search(rf"\b(?i:DECLARE\s*\*\s*STREAM)\s+{re.escape(stream)}\b", query) is not None


def _lacks_interval(query: str, stream: str) -> bool:
    # The words may stand in a comment too, so the question is whether they ever come with an interval.
    named = rf"\b(?i:STREAM)\s+{re.escape(stream)}\b"
    if re.search(rf"{named}\s*,", query):
        return False
    return re.search(rf"\b(?i:DECLARE)\b(?:(?!\b(?i:STREAM)\b)[\s\S])*{named}", query) is not None


def _declaration(query: str, stream: str, source: Any) -> str:
    refuse_path(stream, source)
    try:
        source = opened(source)
        table = table_of(source)
        times = times_of(source, table, set)
        fields = "*"
        if _has_star(query, stream) and table is None:
            fields = _field("value", column_of(source))
        elif _has_star(query, stream) and table is not None:
            timing = {*table.dated, *(times.labels if times else ())}
            named = zip(field_names(table.names), table.names, strict=True)
            fields = ", ".join(_field(name, table.column(label)) for name, label in named if label not in timing)
        if not fields:
            raise ValueError("it has no column but its times")
        if not _lacks_interval(query, stream):
            return f"DECLARE {fields} STREAM s"
        if times is None:
            raise Misplaced("it has no times", f"for 360 records a second, write STREAM {stream}, 1/360")
        interval: Fraction = (
            source.interval if isinstance(source, Stream) and source.interval else interval_of(times.column)
        )
        return f"DECLARE {fields} STREAM s, {interval}"
    except (Misplaced, TypeError, ValueError) as error:
        reason, *help = error.args if isinstance(error, Misplaced) else [error]
        raise refusal(f"'{stream}' cannot be declared from its records: {reason}", *help) from None


def _field(name: str, column: Column) -> str:
    kind, length = best_type(column)
    count = length or (column.values.shape[1] if column.values.ndim == 2 else 0)
    return f"{name} {kind}[{count}]" if count else f"{name} {kind}"
