"""A plan as an SVG picture of its streams, which needs no Graphviz.

A stream stands one row below the lowest that it reads. An edge that spans several rows has a narrow place of its own in
each row between, so it never runs behind a box. Each row is ordered by where its inputs lie.
"""

from dataclasses import dataclass, field
from html import escape

from ._library import DECLARED_WITH_FILE, DECLARED_WITHOUT_FILE, library
from ._messages import text_from
from ._schema import Schema
from ._session import Query

_MOST_STREAMS = 200
_MOST_FIELDS = 4
_LONGEST_LINE = 40
_LETTER, _LINE, _PADDING, _GAP, _DROP = 7.3, 16, 8, 18, 36


@dataclass
class _Box:
    """Without lines, it is only the place of an edge."""

    row: int
    inputs: list["_Box"]
    lines: list[str] = field(default_factory=list)
    colour: str = ""
    x: float = 0
    """Of its middle."""
    passage: "_Box | None" = None
    """The place of its edges in the next row, if any go further."""

    @property
    def width(self) -> float:
        return max(map(len, self.lines)) * _LETTER + 2 * _PADDING if self.lines else 0

    @property
    def height(self) -> float:
        return len(self.lines) * _LINE + _PADDING if self.lines else 0


def plan_svg(query: Query) -> str | None:
    """None for a plan that is too large to take in."""
    if not 0 < len(query.schemas) <= _MOST_STREAMS:
        return None
    rows = _rows_of(query)
    width = max(sum(box.width + _GAP for box in row) for row in rows)
    tops: list[float] = [_PADDING]
    for row in rows:
        row.sort(key=lambda box: sum(each.x for each in box.inputs) / max(len(box.inputs), 1))
        left = (width - sum(box.width + _GAP for box in row)) / 2
        for box in row:
            box.x, left = left + (box.width + _GAP) / 2, left + box.width + _GAP
        tops.append(tops[-1] + max(box.height for box in row) + _DROP)
    body = "".join(_edges(box, tops) + _drawn(box, tops[box.row]) for row in rows for box in row)
    height = tops[-1] - _DROP + _PADDING
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" font-family="monospace" '
        f'font-size="12" text-anchor="middle"><rect width="100%" height="100%" fill="#fff"/>{body}</svg>'
    )


def _rows_of(query: Query) -> list[list[_Box]]:
    inputs: dict[str, list[str]] = {}
    for line in text_from(library.rql_python_edges, query.handle).splitlines():
        reader, _, read = line.partition("\t")
        inputs.setdefault(reader, []).append(read)
    rows: list[list[_Box]] = []
    boxes: dict[str, _Box] = {}

    def add(box: _Box) -> _Box:
        if box.row == len(rows):
            rows.append([])
        rows[box.row].append(box)
        return box

    def carried_to(row: int, box: _Box) -> _Box:
        while box.row < row:
            box.passage = box.passage or add(_Box(box.row + 1, [box]))
            box = box.passage
        return box

    for name, schema in query.schemas.items():
        above = [boxes[each] for each in inputs.get(name, [])]
        row = max((box.row + 1 for box in above), default=0)
        colour = "#d5ecd0" if query.kinds[name] in (DECLARED_WITH_FILE, DECLARED_WITHOUT_FILE) else "#d3e5f7"
        boxes[name] = add(_Box(row, [carried_to(row - 1, box) for box in above], _lines_of(schema), colour))
    return rows


def _lines_of(schema: Schema) -> list[str]:
    lines = [schema.name, f"every {schema.interval} s" + (f", origin {schema.origin}" if schema.origin else "")]
    count = len(schema.fields)
    shown = schema.fields[: count if count <= _MOST_FIELDS else _MOST_FIELDS - 1]
    lines += [f"{each.name}: {each.type}" + (f"[{each.slots}]" if each.slots > 1 else "") for each in shown]
    lines += [f"and {count - len(shown):,} more"] * (len(shown) < count)
    return [line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1] + "…" for line in lines]


def _edges(box: _Box, tops: list[float]) -> str:
    top, svg = tops[box.row], ""
    for above in box.inputs:
        bend = top - _DROP / 2
        svg += (
            f'<path d="M{above.x:.1f} {tops[above.row] + above.height}V{top - _DROP}'
            f'C{above.x:.1f} {bend} {box.x:.1f} {bend} {box.x:.1f} {top - 5}V{top}" fill="none" stroke="#777"/>'
        )
    if box.inputs and box.lines:
        svg += f'<path d="M{box.x:.1f} {top}l-4 -7h8z" fill="#777"/>'
    return svg


def _drawn(box: _Box, top: float) -> str:
    if not box.lines:
        return ""
    svg = (
        f'<rect x="{box.x - box.width / 2:.1f}" y="{top}" width="{box.width:.1f}" height="{box.height}" rx="4" '
        f'fill="{box.colour}" stroke="#777"/>'
    )
    for number, line in enumerate(box.lines):
        style = {0: 'font-weight="bold"', 1: 'fill="#555"'}.get(number, "")
        svg += f'<text x="{box.x:.1f}" y="{top + (number + 1) * _LINE}" {style}>{escape(line)}</text>'
    return svg
