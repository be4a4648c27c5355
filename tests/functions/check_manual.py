"""Checks that docs/reference/functions.md shows every bundled function, with its form and arguments, and no other.

usage: check_manual.py PAGE RQL
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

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


def loaded(rql: str) -> Iterator[str]:
    for plugin in json.loads(subprocess.check_output([rql, "plugins", "--format", "json"])):
        if plugin["kind"] == "function":
            yield f"{plugin['form']} {plugin['name']}({plugin['arguments']})"
            yield from (f"{plugin['form']} {alias}" for alias in plugin["aliases"])
            if not plugin["summary"]:
                sys.exit(f"{plugin['name']} has no summary")


def main() -> None:
    page, product = set(shown(Path(sys.argv[1]).read_text())), set(loaded(sys.argv[2]))
    problems = [f"the page lacks the {call}" for call in product - page]
    problems += [f"there is no {call}" for call in page - product]
    sys.exit("\n".join(sorted(problems)) or None)


if __name__ == "__main__":
    main()
