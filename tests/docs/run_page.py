"""Runs the plans and commands that a page of the manual shows, in an empty folder.

usage: run_page.py PAGE BIN_DIR

A fenced block marked `file=NAME` is written to that file. An `rql` block must compile, unless it is marked `fragment`,
or must be refused if it is marked `refused`. In a `console` block each `$ ` line must succeed, and print the lines
below it and no others; `...` stands for anything. In one marked `fails`, the last line must fail and the others may.
One shell runs the whole page.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
END_OF_STEP = "\x1e"


@dataclass
class Step:
    line: int
    command: str
    output: str = "..."
    exits: range = range(1)


def write_file(name: str, text: str) -> str:
    return f"mkdir -p {shlex.quote(str(Path(name).parent))} && printf %s {shlex.quote(text)} >{shlex.quote(name)}"


def steps_of(page: str) -> Iterator[Step]:
    for block in FENCE.finditer(page):
        marks, text = block[1].split(), block[2]
        line = page.count("\n", 0, block.start()) + 1
        for mark in marks:
            if mark.startswith("file="):
                yield Step(line, write_file(mark.removeprefix("file="), text))
        if marks[:1] == ["rql"] and "fragment" not in marks:
            compile_it = f"{write_file('.shown.rql', text)} && rql compile .shown.rql >/dev/null"
            yield Step(line, compile_it, exits=range(1, 2) if "refused" in marks else range(1))
        if marks[:1] == ["console"]:
            commands = list(COMMAND.finditer(text))
            for shown in commands:
                at = line + 1 + text.count("\n", 0, shown.start())
                failing = range(1 if shown is commands[-1] else 0, 126)
                yield Step(at, shown[1], shown[2], failing if "fails" in marks else range(1))


def matches(shown: str, printed: str) -> bool:
    def tidy(text: str) -> str:
        return "\n".join(line.rstrip() for line in text.strip("\n").splitlines())

    pattern = ".*".join(re.escape(part.strip("\n")) for part in tidy(shown).split("..."))
    return re.fullmatch(pattern, tidy(printed), re.DOTALL) is not None


def run(steps: list[Step], programs: Path) -> Iterator[str]:
    script = "".join(f"{step.command}\nprintf '{END_OF_STEP}%d{END_OF_STEP}' $?\n" for step in steps)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as temporary:
        # Debian's own Python comes first, since that is the one for which NumPy was installed.
        path = f"{programs}:/usr/bin:{os.environ['PATH']}"
        environment = os.environ | {
            "PATH": path,
            "RQL_SOURCE": str(SOURCE),
            "XDG_CONFIG_HOME": folder,
            "TMPDIR": temporary,
        }
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1 </dev/null\n{script}"], cwd=folder, env=environment, stdout=subprocess.PIPE
        )
    parts = done.stdout.decode().split(END_OF_STEP)
    results = list(zip(parts[::2], parts[1::2], strict=False))
    for step, (printed, code) in zip(steps, results, strict=False):
        if int(code) not in step.exits or not matches(step.output, printed):
            yield f"{step.line}: {step.command[-200:]}\nexited with {code} and printed:\n{printed[-3000:]}"
    if len(results) < len(steps):
        yield f"{steps[len(results)].line}: the shell ended here:\n{parts[-1]}"


def main() -> int:
    page, programs = Path(sys.argv[1]), Path(sys.argv[2]).resolve()
    steps = list(steps_of(page.read_text()))
    problems = list(run(steps, programs))
    for problem in problems:
        print(f"{page}:{problem}")
    print(f"{len(steps)} steps, {len(problems)} problems")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
