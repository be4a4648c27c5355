"""Checks that links between pages lead to files and headings that exist, and that the README lists every page."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from run_page import FENCE, SOURCE

LINK = re.compile(r"\]\(([^)#:]*)(?:#([^)]*))?\)")


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page: Path) -> Iterator[tuple[Path, str]]:
    for path, anchor in LINK.findall(re.sub(r"`[^`]*`", "", prose(page))):
        yield (page.parent / path).resolve() if path else page, anchor


def problems() -> Iterator[str]:
    manual = set(SOURCE.glob("docs/**/*.md"))
    for page in sorted({*manual, *SOURCE.glob("*.md"), *SOURCE.glob("examples/*/README.md")}):
        for target, anchor in links(page):
            if not target.exists():
                yield f"{page}: {target} does not exist"
            elif anchor and anchor not in anchors(target):
                yield f"{page}: {target} has no heading #{anchor}"
    listed = {target for target, _ in links(SOURCE / "README.md")}
    yield from (f"README.md does not list {page}" for page in sorted(manual - listed))


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or None)
