"""Checks that docs/reference/functions.md shows every bundled function, with its form and arguments, and no other; and
that each which a query can call has a row in docs/from-scipy.md, and so in bench/functions.py.

usage: check_manual.py PAGE RQL
"""

import json
import re
import runpy
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FORMS = {
    "Scalar functions": "scalar",
    "Aggregates": "aggregate",
    "Recurrences": "recurrence",
    "Looking ahead": "operator",
    "Stream operators": "operator",
}


def shown(page: str) -> Iterator[str]:
    for section in page.split("\n## "):
        yield from (" ".join(row) for row in re.findall(r"^\| (\w+) `(.*?)` \|", section, re.MULTILINE))
        if form := FORMS.get(section.partition("\n")[0]):
            for cell in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE):
                yield from (f"{form} {call}" for call in re.findall(r"`(.*?)`", cell))


def loaded(functions: list[Any]) -> Iterator[str]:
    for function in functions:
        yield f"{function['form']} {function['name']}({function['arguments']})"
        yield from (f"{function['form']} {alias}" for alias in function["aliases"])
        if not function["summary"]:
            sys.exit(f"{function['name']} has no summary")


def without_rows(functions: list[Any]) -> set[str]:
    rows = runpy.run_path(str(Path(__file__).parents[2] / "bench/function_rows.py"))["rows"]()
    timed = {name for row in rows if row.peers for name in row.calls()}
    return {function["name"] for function in functions if not function["summary"].startswith("For passes")} - timed


def main() -> None:
    plugins = json.loads(subprocess.check_output([sys.argv[2], "plugins", "--format", "json"]))
    functions = [plugin for plugin in plugins if plugin["kind"] == "function"]
    page, product = set(shown(Path(sys.argv[1]).read_text())), set(loaded(functions))
    problems = [f"the page lacks the {call}" for call in product - page]
    problems += [f"there is no {call}" for call in page - product]
    problems += [f"docs/from-scipy.md has no row for {name}" for name in without_rows(functions)]
    sys.exit("\n".join(sorted(problems)) or None)


if __name__ == "__main__":
    main()
