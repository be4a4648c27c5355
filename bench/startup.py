#!/usr/bin/env python3
"""Times loading the bundled plugins and compiling a small plan, beside an empty process. Prints a Markdown table.

usage: startup.py [RQL]
"""

import os
import shutil
import statistics
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 300


def milliseconds(command: list[str]) -> tuple[float, float]:
    """Gives the time on the clock, and that on the processor."""
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return 1000 * (time.perf_counter() - start), 1000 * (usage.ru_utime + usage.ru_stime)


def main() -> None:
    rql = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build/bin/rql")
    plan = str(ROOT / "sdk/templates/pass/example.rql")
    commands = {
        "An empty process": [shutil.which("true") or "/bin/true"],
        "`rql --version`, which loads no plugin": [rql, "--version"],
        "`rql compile`": [rql, "compile", plan],
        "`rql plugins`, which loads the source readers too": [rql, "plugins"],
    }
    # Taking turns spreads any change in the machine's load over all of them.
    rounds = [[milliseconds(command) for command in commands.values()] for _ in range(ROUNDS)]
    clock, processor = ([statistics.median(row[i][k] for row in rounds) for i in range(len(commands))] for k in (0, 1))
    print("| Command | Median ms | Over an empty process | Processor ms |\n|---|---|---|---|")
    for i, label in enumerate(commands):
        print(f"| {label} | {clock[i]:.1f} | {clock[i] - clock[0]:.1f} | {processor[i]:.1f} |")


if __name__ == "__main__":
    main()
