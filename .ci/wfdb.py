#!/usr/bin/env python3
"""Reads real WFDB records under the declarations that `rql declare` prints, and checks every signal against the length,
first sample and checksum in its header, and its physical values against its gain and baseline.

usage: wfdb.py SHARED BIN_DIR
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

Samples = tuple[float | None, ...]
BITS = {"16": 16, "24": 24, "32": 32, "61": 16, "80": 8, "160": 16, "212": 12, "310": 10, "311": 10}
BITS |= {"8": 8, "508": 8, "516": 16, "524": 24}
# Its header has the checksum of the signal that it describes, but the first sample of the one before.
MISSTATED = "ECG_3"


def lines_of(header: Path) -> list[list[str]]:
    return [line.split() for line in header.read_text().splitlines() if line.strip() and line[0] != "#"]


def read(rql: Path, declaration: str) -> list[Samples]:
    stream = declaration.split(" STREAM ")[1].split(",")[0]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "q.rql").write_text(declaration)
        command = [str(rql), "run", "q.rql", "--print", stream, "--format", "csv"]
        rows = subprocess.check_output(command, cwd=folder, text=True).splitlines()[1:]
    return list(zip(*([json.loads(cell or "null") for cell in row.split(",")[1:]] for row in rows), strict=True))


def signals_of(rql: Path, header: Path, field_type: str) -> list[Samples]:
    """Those of each rate in turn, as the rates first appear in the header."""
    declarations = subprocess.check_output([rql, "declare", header], text=True).splitlines()
    return [signal for each in declarations for signal in read(rql, each.replace(" DOUBLE", f" {field_type}"))]


def per_frame(words: list[str]) -> int:
    return int(found[1]) if (found := re.search(r"x(\d+)", words[1])) else 1


def faults_of_signal(frames: int, words: list[str], raw: Samples, physical: Samples) -> list[str]:
    gain, *baselines = re.findall(r"-?[\d.]+", words[2].split("/")[0])
    baseline = int(baselines[0] if baselines else words[4])
    missing = -(2 ** (BITS[re.split(r"\D", words[1])[0]] - 1))
    stored = [missing if sample is None else sample for sample in raw]
    checks = {
        "length": len(raw) == frames * per_frame(words),
        "physical values": physical == tuple(None if x is None else (x - baseline) / float(gain) for x in raw),
    }
    # The header describes a skewed signal as it is stored, and so with samples that are not read.
    if ":" not in words[1]:
        checks["first sample"] = stored[0] == int(words[5]) or words[8:] == [MISSTATED]
        checks["checksum"] = (sum(stored) - int(words[6])) % 2**16 == 0
    return [f"{' '.join(words[8:])}: wrong {name}" for name, holds in checks.items() if not holds]


def faults_of(rql: Path, header: Path) -> list[str]:
    record, *lines = lines_of(header)
    raw, physical = signals_of(rql, header, "INTEGER"), signals_of(rql, header, "DOUBLE")
    if "/" in record[0]:
        segments = [signals_of(rql, header.with_name(f"{name}.hea"), "DOUBLE") for name, _ in lines]
        joined = [tuple(x for part in parts for x in part) for parts in zip(*segments, strict=True)]
        return [] if physical == joined else ["it is not its segments one after another"]
    rates = [per_frame(words) for words in lines]
    lines.sort(key=lambda words: rates.index(per_frame(words)))
    signals = zip(lines, raw, physical, strict=True)
    return [fault for signal in signals for fault in faults_of_signal(int(record[3]), *signal)]


def faults_of_skew(rql: Path, folder: Path) -> list[str]:
    plain = signals_of(rql, folder / "test01_00s.hea", "INTEGER")[0]
    skewed = signals_of(rql, folder / "test01_00s_skewframe.hea", "INTEGER")[0]
    return [] if skewed == (*plain[3:], None, None, None) else ["the skewed signal is not moved by three samples"]


def main() -> int:
    data, rql = Path(sys.argv[1], "data").resolve(), Path(sys.argv[2], "rql").resolve()
    headers = [*sorted(data.glob("wfdb/*.hea")), data / "mitdb/205.hea"]
    faults = [f"{header.name}, {fault}" for header in headers for fault in faults_of(rql, header)]
    faults += faults_of_skew(rql, data / "wfdb")
    print("\n".join(faults) or f"{len(headers)} records agree with their headers")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
