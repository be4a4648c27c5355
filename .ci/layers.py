#!/usr/bin/env python3
"""Checks that includes point one way, as docs/architecture.md draws it, and never from a plugin to core.

Checks too that the core names no option of a command line: core/base/remedy.hpp is for that.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

USES: dict[str, list[str]] = {
    "core/base": [],
    "core/value": ["core/base"],
    "core/plan": ["core/value"],
    "core/syntax": ["core/plan"],
    "core/host": ["core/plan", "core/storage"],
    "core/pipeline": ["core/syntax", "core/host"],
    "core/engine": ["core/host"],
    "core/input": ["core/pipeline"],
    "core/storage": ["core/value"],
    "core/present": ["core/plan", "core/storage"],
    "core/run": ["core/engine", "core/input", "core/present"],
    "apps/librql": ["apps/server"],
    "apps/verify": ["core/run"],
    "apps/server": ["core/run"],
    "apps/common": ["core/run"],
    "apps/rql": ["apps/common", "apps/server", "apps/verify"],
    "apps/retractordb": ["apps/common", "apps/server"],
}
BEYOND_THE_SDK = ("core/", "apps/", "boost/", "spdlog/", "yaml-cpp/", "fmt/")
# A decrement is outside any string or comment.
TEXT = re.compile(r'"(?:[^"\\\n]|\\.)*"|//.*')
OPTION = re.compile(r"(?<![\w-])--[a-zA-Z][\w-]+")


def folder_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


def reachable(folder: str) -> set[str]:
    return {folder}.union(*map(reachable, USES[folder]))


def includes(root: str) -> Iterator[tuple[Path, str]]:
    for path in sorted(Path(root).rglob("*")):
        if path.suffix in (".c", ".h", ".cpp", ".hpp"):
            yield from ((path, name) for name in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.MULTILINE))


def wrong_includes() -> Iterator[tuple[Path, str]]:
    for path, name in (*includes("core"), *includes("apps")):
        if folder_of(name) in USES and folder_of(name) not in reachable(folder_of(str(path))):
            yield path, name
    for root in ("sdk", "plugins", "examples"):
        yield from ((path, name) for path, name in includes(root) if name.startswith(BEYOND_THE_SDK))


def options_in_core() -> Iterator[str]:
    for path in sorted(Path("core").rglob("*.?pp")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            for option in OPTION.findall(" ".join(TEXT.findall(line))):
                yield f"{path}:{number}: may not name the option {option}"


if __name__ == "__main__":
    faults = [f"{path}: may not include {name}" for path, name in wrong_includes()]
    sys.exit("\n".join([*faults, *options_in_core()]) or None)
