"""The rows of functions.py, which are those of the tables in docs/from-scipy.md.

The last cell of a table's row has calls in RQL, and the others the same in Python. If a cell has as many calls as the
last, they are paired in order. Otherwise each of its calls is a way to compute each of those in RQL.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs/from-scipy.md"


@dataclass(frozen=True)
class Row:
    rql: str
    peers: tuple[str, ...]

    def calls(self) -> set[str]:
        return set(re.findall(r"(\w+)\(", self.rql))

    def combines_channels(self) -> bool:
        return any(re.search(r"\bX\b", peer) for peer in self.peers)

    def statements(self, channels: int) -> str:
        """Those that make the stream `o` from `a` and `b`, whose fields are x and y."""
        parts = re.fullmatch(r"(.*?) ?(?:\.\.\. )?(?:FROM (.*?))? ?(EVERY .*)?", self.rql)
        assert parts is not None
        items, source, blocks = parts.groups("")
        source = source or ("a + b" if re.search(r"\by\b", items) else "a")
        if channels > 1:
            items = re.sub(r"\by\b", "b[_]", re.sub(r"\bx\b", "a[_]", items))
        spectra = "SELECT * STREAM s FROM spectrum(a, 256, 128) VOLATILE\n" if re.search(r"\bs\b", source) else ""
        return f"{spectra}SELECT {items or '*'} STREAM o FROM {source} {blocks}\n"


def calls_in(cell: str) -> list[str]:
    """What follows the calls is a remark."""
    return re.findall("`(.*?)`", re.split(r"`, (?!`)", cell)[0] + "`")


def rows() -> Iterator[Row]:
    for table in re.findall(r"(?:^\|.*\n)+", PAGE.read_text(), re.MULTILINE):
        header, _, *lines = (line.split("|")[1:-1] for line in table.splitlines())
        if not header[-1].strip().startswith("RQL"):
            continue
        suffix = "".join(f" ... {blocks}" for blocks in calls_in(header[-1]))
        for line in lines:
            *cells, ours = map(calls_in, line)
            for k, call in enumerate(ours):
                peers = (cell[k : k + 1] if len(cell) == len(ours) else cell for cell in cells)
                yield Row(call + suffix, tuple(peer for each in peers for peer in each))
