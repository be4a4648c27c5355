#!/usr/bin/env python3
"""Checks that includes point one way: within core as docs/architecture.md draws it, and never from a plugin to core."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

USES: dict[str, list[str]] = {
    "base": [],
    "value": ["base"],
    "plan": ["value"],
    "syntax": ["plan"],
    "host": ["plan"],
    "pipeline": ["syntax", "host"],
    "engine": ["host"],
    "input": ["engine"],
    "storage": ["value"],
    "present": ["plan", "storage"],
    "run": ["pipeline", "input", "present"],
    "ipc": ["storage"],
    "server": ["run", "ipc"],
    "xqry": ["ipc", "present", "syntax"],
    "xtrdb": ["input", "present"],
    "check": ["run"],
    "api": ["run"],
    "cli": ["check", "server", "xqry", "xtrdb"],
}
BEYOND_THE_SDK = ("core/", "boost/", "spdlog/", "yaml-cpp/", "fmt/")


def reachable(folder: str) -> set[str]:
    return {folder}.union(*map(reachable, USES[folder]))


def includes(root: str) -> Iterator[tuple[Path, str]]:
    for path in sorted(Path(root).rglob("*")):
        if path.suffix in (".c", ".h", ".cpp", ".hpp"):
            yield from ((path, name) for name in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.MULTILINE))


def wrong_includes() -> Iterator[tuple[Path, str]]:
    for path, name in includes("core"):
        if name.startswith("core/") and name.split("/")[1] not in reachable(path.parts[1]):
            yield path, name
    for root in ("sdk", "plugins", "examples"):
        yield from ((path, name) for path, name in includes(root) if name.startswith(BEYOND_THE_SDK))


if __name__ == "__main__":
    sys.exit("\n".join(f"{path}: may not include {name}" for path, name in wrong_includes()) or None)
