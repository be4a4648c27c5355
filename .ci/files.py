#!/usr/bin/env python3
"""Reads the awkward files of SHARED/files as a user would, and compares each result with its right value.

usage: files.py SHARED BIN_DIR
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Case:
    """A plan over one file, which is the stream `s`. Without `fields`, `rql declare` writes the declaration."""

    number: str
    select: str
    # The values, in which a word is NULL. None if the file must be refused whatever is said.
    right: Iterable[float] | str | None
    interval: str = ""
    fields: str = ""
    options: str = ""
    # If the file has two readings: what the first run must say as it stops, and the options of the second.
    stop: str = ""
    answer: str = ""
    clauses: str = "s"
    tolerance: float = 1e-9


TIMED = "time = 'time'"
CASES = [
    Case("01", "level", "1 2 3 4 NULL NULL NULL NULL 9 10 11", "21600"),
    Case("02", "watts", [940, 1180, 1025, 870], "60", stop="decimal = ','", answer="decimal = ','"),
    Case("03", "rain", range(9), "600"),
    Case(
        "04a",
        "temp",
        "10 11 12 13 NULL NULL 16 17 18",
        "900",
        "temp DOUBLE",
        "time = 'Date Time', dates = 'month_first'",
    ),
    Case("04b", "co2", "400 401 402 403 NULL NULL 406 407 408"),
    Case("04c", "eeg", "0 1 2 3 4 NULL NULL 7 8 9"),
    Case("05", "total", range(0, 60, 10), "60", "total DOUBLE", stop="the newest row is first", answer=TIMED),
    Case(
        "06", "value", range(18, 22), "60", "value DOUBLE", stop="several series", answer="series = 'quantity=celsius'"
    ),
    Case("07", "temp", "5.5 5.75 6 6.25 6.5 6.75 7 7.25", "600", "temp DOUBLE", TIMED),
    Case("08", "n", range(12), "1/100", "n INTEGER", TIMED),
    Case("09", "s[1]", range(1, 6)),
    Case("10", "s[0]", "31.2 31.3 31.3 31.4 31.6", stop="skip = 2", answer="skip = 2"),
    Case("11", "bpm", range(90, 102), "10", stop="time_format = '%M:%S'", answer="time_format = '%M:%S'"),
    Case("12", "mean(v)", [4], clauses="s EVERY 4"),
    Case("13", "fir(x, '13-taps.txt')", None, "1", "x DOUBLE", stop="13-taps.txt"),
    Case("20a", "force", "1.5 2.5 3.5 4.5"),
    Case("20b", "soil", [n + 0.5 for n in range(13)], "3600"),
    Case("21", "lux", [310, 325, 298]),
    Case("22", "temp", "8.5 8.75 9 9.25", "3600"),
    Case("23", "kwh", range(1, 5), "3600"),
    Case("24", "mean(a)", [1] * 4, clauses="s EVERY 1s", tolerance=0.05),
    Case("25", "ppg", range(40), "1/5"),
    Case("26", "v", [1, 2, 3], "1/200"),
    Case("27", "kw", range(8), "1800", "kw DOUBLE", TIMED, "daylight saving", "zone = 'Europe/Warsaw'"),
    Case("28", "state", "19.5 20.5 NULL 22.5 23.5 24.5", "60"),
    Case("29", "int(chest)", range(8), stop="length = 'file'", answer="length = 'file'"),
    Case("30", "resampled[0]", [1000] * 20, clauses="resampled"),
]
# Streams that a case may read instead of `s`.
DERIVED = {"resampled": "SELECT * STREAM resampled FROM resample(s, 10)"}


class Refused(Exception):
    pass


def output_of(command: list[str | Path], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0 or "warning" in done.stderr:
        raise Refused(done.stderr)
    return done.stdout


def declaration_of(rql: Path, file: Path, case: Case, options: list[str]) -> str:
    if case.fields:
        clause = f" WITH ({', '.join(options)})" if options else ""
        return f"DECLARE {case.fields} STREAM s, {case.interval} FILE '{file.name}'{clause}"
    flags = [word for option in options for word in ("--with", option.replace(" = ", "=").replace("'", ""))]
    fields, rest = output_of([rql, "declare", file.name, *flags], file.parent).split(" STREAM ")
    interval, source = rest.split(", ", 1)[1].split(" ", 1)
    if case.interval and interval != case.interval:
        raise Refused(f"the interval is {interval}, not {case.interval}")
    return f"{fields} STREAM s, {interval} {source}"


def values_of(rql: Path, file: Path, case: Case, *options: str) -> list[float | None]:
    declaration = declaration_of(rql, file, case, [each for each in options if each])
    select = f"SELECT {case.select} STREAM out FROM {case.clauses}"
    with tempfile.TemporaryDirectory() as folder:
        query = Path(folder, "q.rql")
        query.write_text("\n".join(["DEFAULT VOLATILE", declaration, DERIVED.get(case.clauses, ""), select]))
        for each in file.parent.iterdir():
            Path(folder, each.name).symlink_to(each)
        rows = output_of([rql, "run", query, "--print", "out", "--format", "csv"], Path(folder)).splitlines()
    return [float(cell) if (cell := row.split(",")[1]) else None for row in rows[1:]]


def fault_of(rql: Path, file: Path, case: Case) -> str:
    if case.stop:
        try:
            return f"it should have stopped, but gave {values_of(rql, file, case, case.options)}"
        except Refused as refusal:
            if case.stop not in str(refusal):
                return f"it should have stopped with {case.stop!r}, but said:\n{refusal}"
    if case.right is None:
        return ""
    words = case.right.split() if isinstance(case.right, str) else [str(each) for each in case.right]
    right = [None if word == "NULL" else float(word) for word in words]
    try:
        got = values_of(rql, file, case, case.options, case.answer)
    except Refused as refusal:
        return str(refusal)
    agrees = len(got) == len(right) and all(
        a == b if a is None or b is None else abs(a - b) <= case.tolerance * max(abs(b), 1)
        for a, b in zip(got, right, strict=True)
    )
    return "" if agrees else f"got {got}, not {right}"


def main() -> int:
    folder, rql = Path(sys.argv[1], "files").resolve(), Path(sys.argv[2], "rql").resolve()
    cases = {case.number: case for case in CASES}
    files = sorted(each for each in folder.iterdir() if each.suffix not in (".md", ".txt"))
    faults = 0
    for file in files:
        case = cases.get(file.name.split("-")[0])
        if fault := fault_of(rql, file, case) if case else "no right value is listed for it":
            print(f"{file.name}: {fault}")
            faults += 1
    print(f"{len(files) - faults} of {len(files)} files are read rightly")
    return 1 if faults or not files else 0


if __name__ == "__main__":
    sys.exit(main())
