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

READABLE = ["wfdb/100_3chan", "wfdb/test01_00s", "wfdb/3000003_0003", "mitdb/205"]
SKEWED = "wfdb/test01_00s_skewframe"
MISSING = {"16": -(2**15), "80": -128, "212": -2048}


def signals_of(rql: Path, header: Path, field_type: str) -> list[tuple[float | None, ...]]:
    declaration = subprocess.check_output([rql, "declare", header], text=True)
    stream = declaration.split(" STREAM ")[1].split(",")[0]
    with tempfile.TemporaryDirectory() as folder:
        query = declaration.replace(" INTEGER", f" {field_type}") + f"SELECT * STREAM copy FROM {stream} VOLATILE\n"
        Path(folder, "copy.rql").write_text(query)
        command = [str(rql), "run", "copy.rql", "--print", "copy", "--format", "csv"]
        rows = subprocess.check_output(command, cwd=folder, text=True).splitlines()[1:]
    records = [[json.loads(cell or "null") for cell in row.split(",")[1:]] for row in rows]
    return list(zip(*records, strict=True))


def faults_of(rql: Path, header: Path) -> list[str]:
    record, *lines = [line.split() for line in header.read_text().splitlines() if line.strip() and line[0] != "#"]
    faults = []
    raw_signals, physical_signals = signals_of(rql, header, "INTEGER"), signals_of(rql, header, "DOUBLE")
    for words, raw, physical in zip(lines, raw_signals, physical_signals, strict=True):
        gain, *baselines = re.findall(r"-?[\d.]+", words[2].split("/")[0])
        baseline = int(baselines[0] if baselines else words[4])
        stored = [MISSING[words[1]] if sample is None else sample for sample in raw]
        checks = {
            "length": len(raw) == int(record[3]),
            "first sample": stored[0] == int(words[5]),
            "checksum": (sum(stored) - int(words[6])) % 2**16 == 0,
            "physical values": physical == tuple(None if x is None else (x - baseline) / float(gain) for x in raw),
        }
        faults += [f"{header.name}, {' '.join(words[8:])}: wrong {name}" for name, holds in checks.items() if not holds]
    return faults


def main() -> int:
    data, rql = Path(sys.argv[1], "data").resolve(), Path(sys.argv[2], "rql").resolve()
    faults = [fault for name in READABLE for fault in faults_of(rql, data / f"{name}.hea")]
    refusal = subprocess.run([rql, "declare", data / f"{SKEWED}.hea"], capture_output=True, text=True, check=False)
    if refusal.returncode != 1 or "skew is not supported" not in refusal.stderr:
        faults.append(f"{SKEWED} was not refused for its skew")
    print("\n".join(faults) or f"{len(READABLE)} records agree with their headers, and the skewed one is refused")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
