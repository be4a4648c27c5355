#!/usr/bin/env python3
"""Runs the heartbeat plan against the clock, and measures its share of a core and how late its records are.

usage: live.py RQL [--seconds N] [--rates HZ ...]

A record's lateness runs from the time at which it is due to the time at which this script has read its line from a
pipe. The run's clock starts at a moment that cannot be seen from outside, so the earliest line is taken to be on time.
"""

import argparse
import array
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

PLAN = """
DEFAULT VOLATILE
DECLARE a INTEGER, b INTEGER STREAM ecg, 1/{rate} FILE 'ecg.bin'
DECLARE h INTEGER[25] STREAM band_taps, 1/{rate} FILE 'band.txt'
DECLARE g INTEGER[5] STREAM slope_taps, 1/{rate} FILE 'slope.txt'

SELECT a STREAM lead FROM ecg
SELECT lead[_] * band_taps[_] STREAM band_terms FROM lead@(1,25) + band_taps
SELECT to_integer(band[0] / 1000) STREAM band FROM SUMC(band_terms)
SELECT band[_] * slope_taps[_] STREAM slope_terms FROM band@(1,5) + slope_taps
SELECT to_integer(energy[0])^2 / 10 STREAM energy FROM SUMC(slope_terms)
SELECT to_integer(AVG(energy[0] : 30)) STREAM envelope FROM energy
SELECT to_integer(AVG(envelope[0] : 180)) STREAM level FROM envelope
SELECT envelope[0] - 2 * level[0] STREAM beats FROM envelope + level PERSISTENT
"""


def write_inputs(folder: Path, rate: int) -> None:
    """Writes a spike every 300 samples on a wandering baseline, which the run reads round and round."""
    samples = array.array("i")
    for n in range(36_000):
        value = round(1000 + 30 * math.sin(n / 200) + 250 * math.exp(-(((n % 300 - 150) / 4) ** 2)))
        samples.extend((value, value // 2))
    (folder / "ecg.bin").write_bytes(samples.tobytes())
    (folder / "band.txt").write_text(" ".join(str(round(55 * math.cos(k * math.pi / 12))) for k in range(-12, 13)))
    (folder / "slope.txt").write_text("1 2 0 -2 -1")
    (folder / "plan.rql").write_text(PLAN.format(rate=rate))


def measure(rql: Path, rate: int, seconds: int) -> tuple[float, list[float]]:
    """Gives the run's share of one core, and each record's lateness in seconds, sorted."""
    command = [
        str(rql),
        "run",
        "plan.rql",
        "--realtime",
        "--loop",
        f"--duration={seconds}",
        "--print=beats",
        "--format=csv",
    ]
    arrivals: list[tuple[float, bytes]] = []
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), rate)
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
            assert run.stdout and run.stderr
            while text := os.read(run.stdout.fileno(), 1 << 16):
                arrivals.append((time.monotonic(), text))
            _, status, usage = os.wait4(run.pid, 0)
            if status != 0:
                raise SystemExit(run.stderr.read().decode())
    read_at = [moment for moment, text in arrivals for _ in range(text.count(b"\n"))][1:]
    offsets = sorted(moment - position / rate for position, moment in enumerate(read_at))
    return (usage.ru_utime + usage.ru_stime) / seconds, [offset - offsets[0] for offset in offsets]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rql", type=lambda path: Path(path).resolve())
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--rates", type=int, nargs="+", default=[360, 48_000])
    options = parser.parse_args()
    print("    rate   records  CPU share  lateness in ms: median  99th percentile  worst")
    for rate in options.rates:
        share, late = measure(options.rql, rate, options.seconds)
        median, high, worst = (1000 * late[int(part * (len(late) - 1))] for part in (0.5, 0.99, 1))
        print(f"{rate:5} Hz {len(late):9,} {share:10.1%} {median:23.2f} {high:16.2f} {worst:6.2f}")


if __name__ == "__main__":
    main()
