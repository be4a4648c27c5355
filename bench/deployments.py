#!/usr/bin/env python3
"""Measures what each deployment buys and costs, and what each column pass buys. Prints Markdown tables.

It stops if a pass does not act on the plan that should favour it, or if two results differ by more than rounding.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import live
import numpy as np

HERE = Path(__file__).resolve().parent
DEPLOYMENTS = ["default", "throughput", "edge", "reference"]

HEAD = "DEFAULT VOLATILE\nDECLARE x DOUBLE STREAM a, 1/1000 FILE 'a.bin'\n"
TAPS = "DECLARE h DOUBLE[64] STREAM taps, 1/1000 FILE 'taps64.txt'\n"
TERMS = TAPS + "SELECT a[_] * taps[_] STREAM terms FROM a@(1,64) + taps\n"


def result(fields: str, source: str = "a") -> str:
    return f"SELECT {fields} STREAM result FROM {source} PERSISTENT"


WORKLOADS = {
    "Arithmetic": result("(x / 3 + 1) / 7 + x^2 / 11"),
    "FIR of 64 taps": TERMS + result("*", "SUMC(terms)"),
    "FIR of 1,024 taps": result("fir(x, 'taps1024.txt')"),
    "Band levels": result(
        ", ".join(f"rms(bandpass(x, {low}, {2 * low}))" for low in (10, 20, 40, 80)) + ", median(x), quantile(x, 0.9)",
        "a EVERY 1000",
    ),
}

# For each column pass, a plan that favours it.
FAVOURITES = {
    "foldConstants": TAPS + "SELECT taps[_] / 2 STREAM halves FROM taps\n"
    "SELECT a[_] * halves[_] STREAM terms FROM a@(1,64) + halves\n" + result("*", "SUMC(terms)"),
    "shareColumns": result(" + ".join(f"sin(x) * {k}.5" for k in range(8))),
    "dropUnusedColumns": "SELECT a[_] * 2 STREAM one FROM a\n"
    "SELECT * STREAM bins FROM spectrum(one, 256, 16)\n"
    "SELECT log(bins[_]) STREAM levels FROM bins\n" + result("levels[5]", "levels"),
    "computeKeptRecords": "SELECT exp(sin(x)) STREAM costly FROM a\n" + result("*", "costly - 1/10"),
    "mergeFilters": result("lowpass(highpass(notch(x, 50), 1, 2), 40, 2)"),
    "runFiltersSideBySide": result(
        ", ".join(f"rms(bandpass(x, {low}, {low + 10}))" for low in range(10, 90, 10)), "a EVERY 1000"
    ),
    "filterKeptRecords": result("fir(x, 'taps128.txt')", "a EVERY 16"),
    "convolveByFft": result("fir(x, 'taps1024.txt')"),
    "shareSpectra": result(", ".join(f"bandpower(x, {low}, {2 * low})" for low in (4, 8, 16, 32, 64)), "a EVERY 1024"),
    "shareQuantiles": result(", ".join(f"quantile(x, 0.{k})" for k in (1, 3, 5, 7, 9)), "a EVERY 1000"),
    "limitReplay": result("fir(x, 'taps128.txt')"),
    "warmUpFilters": result("bandpass(x, 5, 100, 8)"),
    "expandWholePowers": result("x^2 + x^3"),
    "foldProducts": TERMS + result("*", "SUMC(terms)"),
    "fuseArithmetic": result("((((x * 0.5 + 1) * x + 2) * x + 3) * x + 4) * x + 5"),
    "multiplyByReciprocals": result("((((x / 3 + 1) / 5 + 1) / 7 + 1) / 9 + 1) / 11"),
}
# These save no work, but let threads share it.
FOR_THREADS = ("limitReplay", "warmUpFilters")


def package() -> Any:
    """It is imported late, from the build tree that was chosen."""
    import rql

    return rql


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" + "|---:" * (len(titles) - 1) + "|")


def median_seconds(jobs: list[Callable[[], object]], runs: int) -> list[float]:
    """The jobs take turns, so that a change in the machine's load bears on all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(runs):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def require_agreement(name: str, streams: list[Any]) -> None:
    for field in streams[0]:
        first, *others = (np.asarray(stream[field]) for stream in streams)
        if len(first) == 0 or any(np.max(np.abs(other - first)) > 1e-9 * np.max(np.abs(first)) for other in others):
            sys.exit(f"{name}: the results differ")


def peak_mib(rql: Path, deployment: str) -> float:
    """A child of this process would start with this one's peak, so a small program in between does the measuring."""
    command = ["time", "-f", "%M", "-o", "peak", rql, "run", "plan.rql", "--overwrite", "--pipeline", deployment]
    subprocess.run([*map(str, command)], check=True, capture_output=True)
    return int(Path("peak").read_text()) / 1024


def compare_deployments(rql: Path, signal: Any, runs: int) -> None:
    print_head("Time on arrays; peak memory from file to file", *DEPLOYMENTS)
    for name, text in WORKLOADS.items():
        jobs = [partial(package().compile(HEAD + text, pipeline=each).run, {"a": signal}) for each in DEPLOYMENTS]
        require_agreement(name, [job()["result"] for job in jobs])
        Path("plan.rql").write_text(HEAD + text)
        figures = zip(median_seconds([*jobs], runs), (peak_mib(rql, each) for each in DEPLOYMENTS), strict=True)
        print_row(name, *(f"{1e3 * seconds:.1f} ms; {mib:.1f} MiB" for seconds, mib in figures))


def compare_lateness(rql: Path, rate: int, seconds: int) -> None:
    print_head(f"Heartbeats live at {rate:,} Hz", "Share of a core", "Median lateness, ms", "99th percentile", "Worst")
    for deployment in DEPLOYMENTS:
        os.environ["RQL_PIPELINE"] = deployment
        share, late = live.measure(rql, rate, seconds)
        print_row(
            deployment, f"{share:.1%}", *(f"{1e3 * late[int(at * (len(late) - 1))]:.2f}" for at in (0.5, 0.99, 1))
        )
    del os.environ["RQL_PIPELINE"]


def compare_passes(rql: Path, signal: Any, runs: int) -> None:
    def optimisations(deployment: str) -> list[str]:
        listed = subprocess.check_output([str(rql), "plugins", "--format=json", "--pipeline", deployment])
        return [
            each["name"]
            for each in json.loads(listed)
            if "columns" in each.get("needs", []) and any(name.startswith("RQL_OPT_") for name in each["switches"])
        ]

    print_head("Pass, on one thread", "With it, ms", "Without, ms", "Slowdown")
    usual = optimisations("default")
    for name in optimisations("throughput"):
        if name not in FAVOURITES:
            if name not in ("sizeBatches", "checkAliasing"):
                print_row(name, "no plan favours it", "", "")
            continue
        build = partial(
            package().compile, HEAD + FAVOURITES[name], pipeline="default" if name in usual else "throughput"
        )
        plans = [build(), build(disable=[name])]
        passes = plans[0].explain({"a": signal})["passes"]
        if not any(each["name"] == name and each["state"] == "changed" for each in passes):
            sys.exit(f"{name} does not act on its plan")
        threads = 2 if name in FOR_THREADS else 1
        jobs = [partial(plan.run, {"a": signal}, threads=threads) for plan in plans]
        require_agreement(name, [job()["result"] for job in jobs])
        on, off = median_seconds([*jobs], runs)
        print_row(f"`{name}`" + ", on two" * (threads > 1), f"{1e3 * on:.1f}", f"{1e3 * off:.1f}", f"{off / on:.1f}")


def time_compiling(runs: int) -> None:
    text = "DECLARE x DOUBLE STREAM a, 1/100\nSELECT AVG(x : 10) * 2 STREAM smooth FROM a"
    print_head("From Python", "ms")
    (seconds,) = median_seconds([partial(package().compile, text)], 40 * runs)
    print_row("`rql.compile` of one `DECLARE` and one `SELECT`", f"{1e3 * seconds:.3f}")


def compare_widths(signal: Any, runs: int) -> None:
    print_head("`s[_] * 2` on one thread", "Run, ns a value", "Compiling, ms")
    for bins in (257, 32_769):
        values = np.resize(signal, (max(2, 4 * len(signal) // bins), bins))
        text = f"DECLARE v DOUBLE[{bins}] STREAM s, 1\nSELECT s[_] * 2 STREAM result FROM s"
        build = partial(package().compile, text)
        running, compiling = median_seconds([partial(build().run, {"s": values}, threads=1), build], runs)
        print_row(f"{bins:,} bins", f"{1e9 * running / values.size:.2f}", f"{1e3 * compiling:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="the build tree")
    parser.add_argument("--records", type=int, default=4_000_000, help="at least 2,048")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=5, help="of each live run")
    parser.add_argument("--rate", type=int, default=48_000, help="of the live runs")
    parser.add_argument("--scratch", default="/var/tmp", help="where the files go, on an ordinary disk")
    options = parser.parse_args()
    build = options.build.resolve()
    sys.path.insert(0, str(build / "python"))
    os.environ.pop("RQL_PIPELINE", None)

    random = np.random.default_rng(1)
    signal = random.normal(size=options.records)
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        os.chdir(folder)
        signal.tofile("a.bin")
        for taps in (64, 128, 1024):
            np.savetxt(f"taps{taps}.txt", random.normal(size=taps) / taps)
        compare_deployments(build / "bin/rql", signal, options.runs)
        compare_lateness(build / "bin/rql", options.rate, options.seconds)
        compare_passes(build / "bin/rql", signal, options.runs)
        time_compiling(options.runs)
        compare_widths(signal, options.runs)
        os.chdir(HERE)


if __name__ == "__main__":
    main()
