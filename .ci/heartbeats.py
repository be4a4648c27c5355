#!/usr/bin/env python3
"""Checks the heartbeat plan against the cardiologists' labels of MIT-BIH record 205, read straight from its header.

usage: heartbeats.py SHARED BIN_DIR

The record is from the MIT-BIH Arrhythmia Database by Moody and Mark, on PhysioNet, under the ODC-By licence.
"""

import bisect
import csv
import math
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

REFRACTORY, FILTER_DELAY, TOLERANCE = 72, 14, 54
LEAST_FOUND = 2653
BEAT_CODES = {1, 5, 6, 8}
SKIP, TEXT = 59, 63


def labelled_beats(path: Path) -> Iterator[int]:
    words = (word for (word,) in struct.iter_unpack("<H", path.read_bytes()))
    position = 0
    while word := next(words):
        code, value = divmod(word, 1024)
        if code == SKIP:
            position += next(words) << 16 | next(words)
        elif code == TEXT:
            for _ in range((value + 1) // 2):
                next(words)
        elif code < SKIP:
            position += value
        if code in BEAT_CODES:
            yield position


def bandpass() -> list[int]:
    """5 to 15 Hz at 360 Hz: 25 taps under a Hamming window, in thousandths."""

    def lowpass(hertz: int, x: int) -> float:
        return math.sin(math.tau * hertz / 360 * x) / (math.pi * x) if x else hertz / 180

    window = {x: 0.54 + 0.46 * math.cos(math.tau * x / 24) for x in range(-12, 13)}
    return [round(1000 * (lowpass(15, x) - lowpass(5, x)) * weight) for x, weight in window.items()]


def detected_beats(shared: Path, programs: Path) -> list[int]:
    plan = (shared / "bench/plans/qrs.rql").read_text().replace("ecg.bin", str(shared / "data/mitdb/205.hea"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "qrs.rql").write_text(plan)
        Path(folder, "bandpass.txt").write_text(" ".join(map(str, bandpass())))
        Path(folder, "slope.txt").write_text("1 2 0 -2 -1")
        command = [str(programs / "rql"), "run", "qrs.rql", "--print", "result", "--format", "csv"]
        rows = list(csv.reader(subprocess.check_output(command, cwd=folder, text=True).splitlines()))[1:]
    rises: list[int] = []
    for (_, before), (index, now) in zip(rows, rows[1:], strict=False):
        if int(before) <= 0 < int(now) and (not rises or int(index) - rises[-1] > REFRACTORY):
            rises.append(int(index))
    return [rise - FILTER_DELAY for rise in rises]


def main() -> int:
    shared, programs = (Path(argument).resolve() for argument in sys.argv[1:])
    unmatched = list(labelled_beats(shared / "data/mitdb/205.atr"))
    labelled, false = len(unmatched), 0
    for beat in detected_beats(shared, programs):
        nearest = bisect.bisect_left(unmatched, beat - TOLERANCE)
        if nearest < len(unmatched) and unmatched[nearest] <= beat + TOLERANCE:
            del unmatched[nearest]
        else:
            false += 1
    found = labelled - len(unmatched)
    print(f"found {found} of {labelled} beats, and {false} false ones")
    return 0 if found >= LEAST_FOUND and false == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
