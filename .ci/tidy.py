#!/usr/bin/env python3
"""Runs clang-tidy on the units of a configured build. usage: tidy.py BUILD [REGEX]

It spends most of its time on the standard headers. So the plugins of one folder that are a single file each are checked
together, in a unit that gives each a namespace of its own.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The compiler has given its own warnings already. See core/present/CMakeLists.txt for why templates must wait.
TIDY = ["clang-tidy-19", "--quiet", "--config-file=.clang-tidy", "--extra-arg=-w"]
TIDY += ["--extra-arg=-fdelayed-template-parsing"]
INCLUDE = re.compile(r'^#include ([<"])(.*)[>"]', re.MULTILINE)


def sources_of(unit: Path) -> list[Path]:
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name) for _, name in INCLUDE.findall(unit.read_text())]


def joined(sources: list[Path]) -> str:
    """Their headers come first, so that none is read within a namespace."""
    headers = {
        f"<{name}>" if mark == "<" or not (source.parent / name).exists() else f'"{source.parent / name}"': None
        for source in sources
        for mark, name in INCLUDE.findall(source.read_text())
        if not name.endswith(".def")
    }
    bodies = [f'namespace plugin_{number} {{\n#include "{source}"\n}}\n' for number, source in enumerate(sources)]
    return "".join([f"#include {header}\n" for header in headers] + bodies)


def jobs(build: Path) -> list[tuple[list[Path], list[str]]]:
    """The sources that each run checks, and its arguments."""
    commands = {
        Path(each["file"]): each["command"] for each in json.loads((build / "compile_commands.json").read_text())
    }
    sources = {unit: sources_of(unit) for unit in commands}
    uses = Counter(source for each in sources.values() for source in each)
    found, folders = [], defaultdict(list)
    for unit, command in commands.items():
        first = sources[unit][0]
        if re.search("/tests/released/[0-9]", str(first)):
            continue
        if "_EXPORTS" in command and len(sources[unit]) == 1 and first.suffix == ".cpp" and uses[first] == 1:
            words = [
                word for word in shlex.split(command.replace("-isystem ", "-isystem")) if not word.endswith("_EXPORTS")
            ]
            folders[
                first.parent, tuple(word for word in words if word.startswith(("-I", "-isystem", "-std", "-D")))
            ].append(first)
        else:
            found.append((sources[unit], ["-p", str(build), str(unit)]))
    for number, ((_, flags), plugins) in enumerate(folders.items()):
        unit = build / f"plugins_for_tidy_{number}.cpp"
        unit.write_text(joined(plugins))
        found.append((plugins, [str(unit), "--", *flags]))
    return found


def check(arguments: list[str]) -> bool:
    run = subprocess.run([*TIDY, *arguments], capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout, run.stderr, flush=True)
    return run.returncode == 0


def main() -> None:
    wanted = sys.argv[2] if len(sys.argv) > 2 else ""
    chosen = [job for job in jobs(Path(sys.argv[1]).resolve()) if any(re.search(wanted, str(each)) for each in job[0])]
    # The longest go first, so that all processors finish together.
    chosen.sort(key=lambda job: -sum(source.stat().st_size for source in job[0]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, [arguments for _, arguments in chosen]))
    sys.exit(0 if passed and all(passed) else 1)


if __name__ == "__main__":
    main()
