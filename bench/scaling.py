#!/usr/bin/env python3
"""Runs each form of analysis at a usual size and at ten times that, and prints its processor time and peak memory.

The first table lengthens the input, which should cost no more memory. The second keeps the input and enlarges the plan.
"""

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

PERIOD = 100_000
SOURCES = """DEFAULT VOLATILE
DECLARE x DOUBLE STREAM a, 1/1000 BINFILE 'x.bin'
DECLARE c DOUBLE[32] STREAM wide, 1/1000 BINFILE 'x.bin'
DECLARE u DOUBLE, v DOUBLE STREAM pair, 1/1000 BINFILE 'x.bin'
"""


def select(items: str, rest: str = "a", before: str = "") -> str:
    return f"{SOURCES}{before}\nSELECT {items} STREAM q FROM {rest} PERSISTENT"


def dated(name: str, path: str, options: str) -> str:
    return f"DECLARE {name} DOUBLE STREAM {name}s, 1/10 {path} WITH ({options})\n"


def ones(count: int) -> str:
    return f"[{', '.join(['1'] * count)}]"


def definitions(count: int) -> str:
    return "\n".join(f"DEFINE f{i}(x) = x * {i} + 1" for i in range(count))


EACH = select("rms(x)", "a EVERY ALL")
CLOCKS = "".join(dated(name, "BINFILE 'x.bin'", f"start = '2024-03-01T0{at}:00'") for name, at in (("m", 8), ("n", 9)))
LOGGERS = "".join(dated(name, "FILE 'log.csv'", "time = 'time', zone = 'Asia/Tokyo'") for name in "mn")
SPECTRUM = "SELECT * STREAM s FROM spectrum(a, 1024, 512)"

LONGER = {
    "A copy": select("x"),
    "`mean(x : -50 TO 50)`": select("mean(x : -50 TO 50)"),
    "`median(x : -50 TO 50)`": select("median(x : -50 TO 50)"),
    "Nested aggregates": select("maximum(rms(x : 100ms))", "a EVERY 1min"),
    "`WHERE`": select("diff(time()), x", "a WHERE x > 1.3"),
    "`WHILE`": select("count(x), median(x)", "a WHILE x > 0"),
    "`WHILE`, one run": select("count(x), stddev(x)", "a WHILE x < 9"),
    "`PARTIAL`, uneven blocks": select("mean(x)", "a EVERY 700.5ms PARTIAL"),
    "`EVERY ALL`": select("mean(x), argmax(x), slope(x)", "a EVERY ALL"),
    "`median` of `EVERY ALL`": select("median(x)", "a EVERY ALL"),
    "A join with `EVERY ALL`": select("x / top", "a + t", "SELECT maximum(x) AS top STREAM t FROM a EVERY ALL"),
    "`ACROSS`": select("wide[_] - median(ACROSS wide[_]) AS *", "wide"),
    "`ACROSS` a spectrum": select("argmax(ACROSS s[_])", "s", SPECTRUM),
    "`filtfilt`": select("filtfilt(bandpass(x, 1, 40))"),
    "`steady`, `lfilter`, `unwrap`": select("unwrap(lfilter(steady(lowpass(x, 40)), [1, 2], [1, -0.5]))"),
    "`fill`": select("fill(if(x < 1, x) : 100)"),
    "`fill` by `'pchip'`": select("fill(if(x < 1, x), 'pchip' : 100)"),
    "`is_peak`": select("is_peak(x : 200ms)"),
    "`savgol`": select("savgol(x, 3 : 51)"),
    "`hilbert`": select("hilbert(x : 500)"),
    "`around` events": select(
        "mean(e[_])", "e + a WHERE x > 1.49 EVERY ALL", "SELECT * STREAM e FROM around(a,-99,99)"
    ),
    "`mel` and `dct`": select("*", "dct(mel(s, 40, 0, 500), 13)", SPECTRUM),
    "`mix`": select("*", f"mix(wide, {ones(32 * 8)})"),
    "`xcorr`": select("*", "xcorr(pair, 1024, 512, 50)"),
    "`coherence`": select("*", "coherence(pair, 256, 8192)"),
    "`DEFINE`": select("*", "f(a)", "DEFINE e(x) = rms(x : 99)\nDEFINE f(s) = SELECT e(s[0]) FROM s WHERE s[0] > 1"),
    "A join by clock": select("mean(m - n)", "ms + ns EVERY 1h", f"START MIDNIGHT\n{CLOCKS}"),
    "A join of dated CSV, a tenth as long": select("m - n", "ms + ns", LOGGERS),
    "`--each`, ten times the files": EACH,
}

LARGER: dict[str, Callable[[int], str]] = {
    "`mean(x : -1000 TO 1000)`": lambda k: select(f"mean(x : -{1000 * k} TO {1000 * k})"),
    "`median(x : -1000 TO 1000)`": lambda k: select(f"median(x : -{1000 * k} TO {1000 * k})"),
    "`filtfilt` at 1 Hz, then 0.1 Hz": lambda k: select(f"filtfilt(highpass(x, 1/{k}))"),
    "`fill` over 1,000": lambda k: select(f"fill(if(x < 1, x), 'pchip' : {1000 * k})"),
    "`is_peak` over 1,000": lambda k: select(f"is_peak(x : {1000 * k})"),
    "`savgol` over 501": lambda k: select(f"savgol(x, 3 : {500 * k + 1})"),
    "`hilbert` over 1,000": lambda k: select(f"hilbert(x : {1000 * k})"),
    "`around`, 500 on each side": lambda k: select(
        "mean(e[_])", "e + a WHERE x > 1.499 EVERY ALL", f"SELECT * STREAM e FROM around(a, -{500 * k}, {500 * k})"
    ),
    "`ACROSS` 2,049 bins": lambda k: select(
        "median(ACROSS s[_])", "s", f"SELECT * STREAM s FROM spectrum(a, {4096 * k}, {4096 * k})"
    ),
    "A list of 10,000 taps": lambda k: select(f"fir(x, {ones(10_000 * k)})"),
    "1,000 definitions, each called": lambda k: select(
        " + ".join(f"f{i}(x)" for i in range(1000 * k)), "a WHERE index() < 9", definitions(1000 * k)
    ).replace("1/1000 BINFILE 'x.bin'", "1/1000 BINFILE 'period.bin'"),
}


def write_inputs(folder: Path, records: int) -> None:
    """A noisy tone. It is written a period at a time, since a child's peak memory starts at its parent's."""
    noise = random.Random(1)
    period = array("d", (math.sin(i * math.tau / 500) + noise.uniform(-0.5, 0.5) for i in range(PERIOD)))
    (folder / "period.bin").write_bytes(period)
    with (folder / "x.bin").open("wb") as file:
        for _ in range(records // PERIOD):
            file.write(period)
    for number in range(records // PERIOD):
        (folder / f"part{number}.bin").hardlink_to(folder / "period.bin")
    with (folder / "log.csv").open("w") as log:
        log.write("time,value\n")
        for second in range(records // 100):
            stamp = (datetime(2024, 3, 1) + timedelta(seconds=second)).isoformat()
            log.write("".join(f"{stamp}.{tenth},{tenth}\n" for tenth in range(10)))


def cost(rql: Path, query: str, folder: Path) -> tuple[float, float]:
    """Seconds of processor time, and MiB."""
    (folder / "q.rql").write_text(query)
    with tempfile.TemporaryDirectory(dir=folder) as out, tempfile.TemporaryFile("w+") as errors:
        options = ["--each=a=part*.bin", f"--export=q={out}/q.csv"] if query is EACH else [f"--storage={out}"]
        child = subprocess.Popen([rql, "run", "q.rql", *options], cwd=folder, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode != 0:
            errors.seek(0)
            sys.exit(errors.read())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the forms whose names hold one of these")
    parser.add_argument("--rql", type=Path, default=Path(__file__).resolve().parent.parent / "build/bin/rql")
    parser.add_argument("--records", type=int, default=4_000_000)
    options = parser.parse_args()

    def row(name: str, *runs: tuple[str, Path]) -> None:
        if any(part in name for part in options.only or [""]):
            (time, memory), (time10, memory10) = (cost(options.rql.resolve(), *run) for run in runs)
            times = f"{time * 1000:,.0f} | {time10 * 1000:,.0f} | {time10 / time:.1f}"
            print(f"| {name} | {times} | {memory:.0f} | {memory10:.0f} |", flush=True)

    heading = "| ms | ms, ten times | Growth | MiB | MiB, ten times |\n|---|---:|---:|---:|---:|---:|"
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as long:
        write_inputs(Path(usual), options.records)
        write_inputs(Path(long), 10 * options.records)
        print(f"| {options.records:,} values {heading}")
        for name, query in LONGER.items():
            row(name, (query, Path(usual)), (query, Path(long)))
        print(f"\n| Size of the plan {heading}")
        for name, make in LARGER.items():
            row(name, (make(1), Path(usual)), (make(10), Path(usual)))


if __name__ == "__main__":
    main()
