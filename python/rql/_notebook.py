"""How a stream shows itself in a notebook: the picture that `rql plot` would draw, over its first and last records."""

import math
from collections.abc import Iterable
from ctypes import POINTER, c_char_p, c_double, pointer
from html import escape
from itertools import islice

import numpy as np

from ._column import Column
from ._library import TYPE_CODES, RqlField, RqlMatrix, RqlSeconds, RqlStream, RqlStretch, RqlTable, address_of, library
from ._messages import Error, text_from
from ._schema import Schema
from ._stream import Result, Stream

_END_ROWS = 5
_MOST_COLUMNS = 12
_MOST_STREAMS = 8
_LONGEST_CELL = 60


def result_html(result: Result) -> str:
    shown = "".join(map(stream_html, islice(result.values(), _MOST_STREAMS)))
    rest = [*result][_MOST_STREAMS:]
    return shown + (f"<p>{escape('Not shown: ' + ', '.join(rest))}</p>" if rest else "") or "<p>No streams</p>"


def stream_html(stream: Stream) -> str:
    count, slots = len(stream._indices), stream.schema.fields.slots
    caption = f"{stream.name}: {count:,} record{'s' * (count != 1)} of {slots:,} value{'s' * (slots != 1)}"
    if stream.interval is not None:
        caption += f", every {stream.interval} s"
    picture = _picture(stream).replace("<svg ", '<svg style="max-width: 100%; height: auto" ', 1) if count else ""
    # The classes keep MathJax from reading what stands between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{picture}{_table(stream)}<p>{escape(caption)}</p></div>'


def _table(stream: Stream) -> str:
    count = len(stream._indices)
    rows = np.arange(count) if count <= 2 * _END_ROWS + 1 else np.r_[:_END_ROWS, count - _END_ROWS : count]
    indices = np.array([stream._indices[row] for row in rows], np.int64)
    ends = Stream(stream.schema, [matrix.rows(rows) for matrix in stream._matrices], indices, stream._clock)

    columns = [("index", _cells(Column(indices)))]
    columns += [(name, _cells(times)) for name, times in ends._times().items() if name != "index"]
    values = [(name, _cells(column)) for name, column in islice(ends._slots(), _MOST_COLUMNS + 1)]
    columns += values[:_MOST_COLUMNS] + [("…", ["…"] * len(rows))] * (len(values) > _MOST_COLUMNS)
    lines = [_row("td", cells) for cells in zip(*(cells for _, cells in columns), strict=True)]
    if len(rows) < count:
        lines.insert(_END_ROWS, _row("td", ["…"] * len(columns)))
    return f"<table><thead>{_row('th', (name for name, _ in columns))}</thead><tbody>{''.join(lines)}</tbody></table>"


def _cells(column: Column) -> list[str]:
    if column.values.dtype.kind == "M":
        exact = next(
            unit for unit in ("s", "ms", "us", "ns") if (column.values.astype(f"M8[{unit}]") == column.values).all()
        )
        return [f"{each}{'' if column.zone is None else 'Z'}" for each in column.values.astype(f"M8[{exact}]")]
    return ["NULL" if is_null else str(value) for value, is_null in zip(column.values, column.mask(), strict=True)]


def _row(tag: str, cells: Iterable[str]) -> str:
    short = (cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…" for cell in cells)
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in short)}</tr>"


def _picture(stream: Stream) -> str:
    """Empty if there is nothing to draw, as when all fields are text."""
    indices = stream._indices
    stretches = [] if stream._clock is None else stream._clock.stretches
    table = RqlTable(
        stream=pointer(_described(stream.schema)),
        first=indices[0],
        count=len(indices),
        indices=None if isinstance(indices, range) else address_of(indices),
        matrix_count=len(stream._matrices),
        matrices=(RqlMatrix * len(stream._matrices))(*map(Column.matrix, stream._matrices)),
        stretch_count=len(stretches),
        stretches=(RqlStretch * len(stretches))(*stretches),
    )
    try:
        return text_from(library.rql_python_picture, table)
    except Error:
        return ""


def _described(schema: Schema) -> RqlStream:
    fields = [RqlField(each.name.encode(), TYPE_CODES[each.type], each.bytes, each.slots) for each in schema.fields]
    stream = RqlStream(
        name=schema.name.encode(),
        interval=RqlSeconds(*(schema.interval or 0).as_integer_ratio()),
        field_count=len(fields),
        fields=(POINTER(RqlField) * len(fields))(*(pointer(each) for each in fields)),
    )
    if schema.axis is None:
        return stream
    stream.axis_unit, stream.axis_start, stream.axis_step = schema.axis[1].encode(), schema.positions[0], schema.axis[0]
    stream.channel_count = len(schema.channels)
    if math.isnan(schema.axis[0]):
        stream.axis_positions = (c_double * len(schema.positions))(*schema.positions)
    if schema.channels != tuple(map(str, range(len(schema.channels)))):
        stream.channel_names = (c_char_p * len(schema.channels))(*(name.encode() for name in schema.channels))
    return stream
