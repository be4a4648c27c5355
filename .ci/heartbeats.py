#!/usr/bin/env python3
"""Checks three heartbeat plans against the cardiologists' labels of MIT-BIH record 205, read straight from its header.

usage: heartbeats.py SHARED BIN_DIR

One is a filter of whole numbers in RetractorDB's own language, one is examples/heartbeat, and the third
looks ahead and keeps only its events.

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
EXAMPLE = Path(__file__).resolve().parents[1] / "examples/heartbeat/heartbeat.rql"
ANALYSIS = """
DEFAULT VOLATILE
DECLARE * STREAM ecg FILE '205.hea'
SELECT filtfilt(bandpass(MLII, 1, 40)) AS mv STREAM clean FROM ecg
SELECT is_peak(mv : 200ms) AND mv > 0.25 AS r STREAM marks FROM clean
SELECT diff(time()) AS rr STREAM beats FROM marks WHERE r PERSISTENT
SELECT mean(clean[_]) AS mv STREAM shape FROM around(clean, -200ms, 400ms) + marks WHERE r EVERY ALL PERSISTENT
"""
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


def beats_of_fir(shared: Path, programs: Path) -> list[int]:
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


def beats_of_example(shared: Path, programs: Path) -> list[int]:
    plan = EXAMPLE.read_text().replace("DECLARE microvolts DOUBLE", "DECLARE MLII DOUBLE, V1 DOUBLE")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plan.rql").write_text(plan.replace("microvolts", "MLII"))
        command = [str(programs / "rql"), "run", "plan.rql", "--source", f"ecg={shared}/data/mitdb/205.hea"]
        table = subprocess.check_output([*command, "--print", "beats", "--format", "csv"], cwd=folder, text=True)
    return [int(index) for index, beat in csv.reader(table.splitlines()) if beat == "1"]


def analysis_holds(shared: Path, programs: Path) -> bool:
    """SciPy finds 2,655 peaks this way. The average beat must be highest at the peak, 72 records into its window."""
    with tempfile.TemporaryDirectory() as folder:

        def rows_of(*arguments: str) -> list[list[str]]:
            table = subprocess.check_output([str(programs / "rql"), *arguments], cwd=folder, text=True)
            return list(csv.reader(table.splitlines()))[1:]

        Path(folder, "plan.rql").write_text(ANALYSIS)
        rows_of("run", "plan.rql", "--source", f"ecg={shared}/data/mitdb/205.hea")
        peaks = len(rows_of("cat", "beats", "--format", "csv"))
        ((_, *shape),) = rows_of("cat", "shape", "--format", "csv")
    top = shape.index(max(shape, key=float))
    print(f"the analysis found {peaks} peaks, and an average beat that is highest at record {top}")
    return peaks == 2655 and top == 72


def agrees(name: str, beats: list[int], labelled: list[int], least_found: int) -> bool:
    unmatched, false = labelled.copy(), 0
    for beat in beats:
        nearest = bisect.bisect_left(unmatched, beat - TOLERANCE)
        if nearest < len(unmatched) and unmatched[nearest] <= beat + TOLERANCE:
            del unmatched[nearest]
        else:
            false += 1
    found = len(labelled) - len(unmatched)
    print(f"{name} found {found} of {len(labelled)} beats, and {false} false ones")
    return found >= least_found and false == 0


def main() -> int:
    shared, programs = (Path(argument).resolve() for argument in sys.argv[1:])
    labelled = list(labelled_beats(shared / "data/mitdb/205.atr"))
    verdicts = [
        agrees("the filter of whole numbers", beats_of_fir(shared, programs), labelled, 2653),
        agrees("the example", beats_of_example(shared, programs), labelled, 2654),
        analysis_holds(shared, programs),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
