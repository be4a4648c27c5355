#!/usr/bin/env python3
"""Times signal processing, from file to file, beside SciPy, Bottleneck, Numba and Polars. Prints Markdown tables.

It stops if a result differs from the first peer's. A PART is a workload, or one of `widths`, `silence` and `memory`.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from peers import Job
from recordings import Array
from signal_peers import WORKLOADS
from throughput import HERE, Benchmark, copying, print_table, remove_results

SIGNAL = "DECLARE x DOUBLE STREAM a, 1/1000 FILE 'x.bin'"
# A resampler's last values need input from beyond the end, which SciPy takes for zero and rql waits for.
MOST_LEFT_OUT = 16


def write_signal(records: int) -> None:
    noise = np.random.default_rng(1).normal(0, 0.1, records)
    (np.sin(np.arange(records) * 0.01) + noise).tofile("x.bin")


def stored(compute: Callable[[], Array]) -> None:
    compute().tofile("result")


def plan(benchmark: Benchmark, name: str) -> Job:
    workload = WORKLOADS[name]
    return benchmark.query(name, f"DECLARE {workload.declaration} FILE 'x.bin'\nSELECT {workload.select}\n")


def compared(benchmark: Benchmark, name: str) -> list[str]:
    peers = WORKLOADS[name].peers
    jobs: dict[str, Job] = {"rql": plan(benchmark, name), **{tool: partial(stored, f) for tool, f in peers.items()}}
    expected = next(iter(peers.values()))().ravel()
    for tool, job in jobs.items():
        remove_results()
        job()
        got = np.fromfile("result", expected.dtype)
        if not 0 <= len(expected) - len(got) <= MOST_LEFT_OUT or not np.allclose(got, expected[: len(got)], 1e-7, 1e-8):
            sys.exit(f"{name}: the result of {tool} is wrong")

    seconds = benchmark.seconds({**jobs, "copy": copying("x.bin")})
    ours, floor = seconds.pop("rql"), seconds.pop("copy")
    others = ", ".join(f"{tool} {seconds[tool]:.3f}" for tool in sorted(seconds, key=seconds.__getitem__))
    return [name, f"{ours:.3f}", f"{floor:.3f}", others, f"{min(seconds.values()) / ours:.2f}x"]


def widths(benchmark: Benchmark) -> None:
    """A division by zero makes the NULLs, so the row without them divides too."""
    sizes = [10, 1000, 100_000]
    signal = np.fromfile("x.bin")
    signal[np.random.default_rng(2).random(len(signal)) < 0.01] = 0
    signal.tofile("gaps.bin")

    def row(aggregate: str, file: str) -> list[str]:
        text = f"{SIGNAL.replace('x.bin', file)} SELECT {aggregate}(1 / x : {{}}) STREAM result FROM a"
        seconds = benchmark.seconds({str(w): benchmark.query(f"width{w}", text.format(w)) for w in sizes})
        label = aggregate + (", 1% NULL" if file == "gaps.bin" else "")
        return [label, *(f"{1e9 * seconds[str(w)] / benchmark.records:.2f}" for w in sizes)]

    rows = (row(aggregate, file) for aggregate in ("mean", "stddev", "kurtosis") for file in ("x.bin", "gaps.bin"))
    print_table(["Nanoseconds a record, at width", *(f"{w:,}" for w in sizes)], rows)


def silence(benchmark: Benchmark) -> None:
    """One click, after which a filter's state decays through the subnormal numbers."""
    click = np.zeros(benchmark.records)
    click[0] = 1
    click.tofile("click.bin")

    def row(call: str) -> list[str]:
        text = f"{SIGNAL} SELECT {call} STREAM result FROM a"
        jobs = {file: benchmark.query(file, text.replace("x.bin", f"{file}.bin")) for file in ("x", "click")}
        return [f"`{call}`", *(f"{seconds:.3f}" for seconds in benchmark.seconds(jobs).values())]

    print_table(["Seconds", "On a signal", "On silence"], map(row, ["bandpass(x, 5, 100)", "ema(x, 0.01)"]))


def memory(benchmark: Benchmark) -> None:
    def row(records: int) -> list[str]:
        write_signal(records)
        for name in WORKLOADS:
            plan(benchmark, name)
        return [f"{records:,}", *(benchmark.peak_mebibytes(Path(f"{name}.rql")) for name in WORKLOADS)]

    print_table(["Peak MiB, at records", *WORKLOADS], map(row, [benchmark.records, 10 * benchmark.records]))


def main() -> None:
    extras = {"widths": widths, "silence": silence, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="the build tree")
    parser.add_argument("--records", type=int, default=13_000_000, help="a multiple of 2,000, at least 200,000")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scratch", default="/var/tmp", help="where the files go, on an ordinary disk")
    parser.add_argument("parts", nargs="*", metavar="PART", default=[*WORKLOADS, *extras])
    options = parser.parse_args()
    if unknown := set(options.parts) - {*WORKLOADS, *extras}:
        parser.error(f"there is no part named {min(unknown)}; choose from {', '.join([*WORKLOADS, *extras])}")
    if options.records < 200_000 or options.records % 2000 != 0 or options.runs < 1:
        parser.error("it takes a multiple of 2,000 records, at least 200,000, and at least one run")

    benchmark = Benchmark(options.build.resolve(), options.records, options.runs)
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        os.chdir(folder)
        write_signal(options.records)
        print(f"{options.records:,} values, {len(os.sched_getaffinity(0))} cores, median of {options.runs} runs.\n")
        if names := [name for name in WORKLOADS if name in options.parts]:
            header = ["Seconds", "rql", "Copying the input", "Peers", "Lead over the best peer"]
            print_table(header, (compared(benchmark, name) for name in names))
        for name, measure in extras.items():
            if name in options.parts:
                measure(benchmark)


if __name__ == "__main__":
    main()
