#!/usr/bin/env python3
"""Times reading and exporting CSV beside Polars, from file to file. Prints a Markdown table.

It generates its inputs, and stops if the two tools' results differ.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from recordings import RATE, electrocardiogram

A, B = pl.col("a"), pl.col("b")


@dataclass
class Workload:
    name: str
    fields: str
    source: str
    polars: Callable[[], object]
    exports: bool = False


def reading(path: str, kind: type[pl.DataType]) -> Callable[[], object]:
    def job() -> None:
        table = pl.scan_csv(path, schema_overrides={"a": kind, "b": kind}).select(A - B).collect()
        table.to_numpy().tofile("theirs")

    return job


def exporting(path: str, kind: type) -> Callable[[], object]:
    def job() -> None:
        records: NDArray[Any] = np.fromfile(path, kind).reshape(-1, 2)
        table = pl.LazyFrame({"a": records[:, 0], "b": records[:, 1]}).with_row_index()
        table.select("index", time=pl.col("index") / RATE, a=A, b=B).sink_csv("theirs")

    return job


WORKLOADS = [
    Workload("read whole numbers", "a INTEGER, b INTEGER", "whole.csv", reading("whole.csv", pl.Int32)),
    Workload("read decimals", "a DOUBLE, b DOUBLE", "short.csv", reading("short.csv", pl.Float64)),
    Workload("read decimals beside times", "a DOUBLE, b DOUBLE", "timed.csv", reading("timed.csv", pl.Float64)),
    Workload("read decimals beside dates", "a DOUBLE, b DOUBLE", "dated.csv", reading("dated.csv", pl.Float64)),
    Workload("read 17 digits", "a DOUBLE, b DOUBLE", "long.csv", reading("long.csv", pl.Float64)),
    Workload("export whole numbers", "a INTEGER, b INTEGER", "whole.bin", exporting("whole.bin", np.int32), True),
    Workload("export 17 digits", "a DOUBLE, b DOUBLE", "long.bin", exporting("long.bin", np.float64), True),
]


def write_inputs(records: int) -> None:
    whole = electrocardiogram(records)
    for name, values in {"whole": whole, "short": (whole - 1024) / 200, "long": np.sqrt(whole / 7)}.items():
        values.tofile(f"{name}.bin")
        table = pl.DataFrame({"a": values[:, 0], "b": values[:, 1]})
        table.write_csv(f"{name}.csv")
        if name == "short":
            table.with_row_index().select(time=(pl.col("index") / RATE).round(6), a=A, b=B).write_csv("timed.csv")
            clock = pl.from_epoch(1_709_283_600_000_000 + pl.col("index").cast(pl.Int64) * 1_000_000 // RATE, "us")
            table.with_row_index().select(time=clock, a=A, b=B).write_csv("dated.csv")


def agree(workload: Workload) -> bool:
    if not workload.exports:
        return Path("ours").read_bytes() == Path("theirs").read_bytes()
    ours, theirs = (pl.read_csv(path, infer_schema=False).cast(pl.Float64) for path in ("ours.csv", "theirs"))
    # Polars divides by multiplying with the reciprocal, so its times may differ in their last bit.
    return ours.drop("time").equals(theirs.drop("time")) and np.allclose(ours["time"], theirs["time"], 1e-15, 0)


def measure(rql: Path, workload: Workload, runs: int) -> str:
    query = "SELECT a AS a, b AS b STREAM ours FROM s VOLATILE" if workload.exports else "SELECT a-b STREAM ours FROM s"
    Path("q.rql").write_text(f"DECLARE {workload.fields} STREAM s, 1/{RATE} FILE '{workload.source}'\n{query}\n")
    command = [str(rql), "run", "q.rql", *(["--export", "ours=ours.csv"] if workload.exports else [])]
    jobs = {"ours": lambda: subprocess.run(command, capture_output=True, check=True), "theirs": workload.polars}
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(runs):
        for name, job in jobs.items():
            for earlier in Path().glob(f"{name}*"):
                earlier.unlink()
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    if not agree(workload):
        sys.exit(f"{workload.name}: the results differ")
    ours, theirs = (statistics.median(times) for times in seconds.values())
    return f"| {workload.name} | {ours:.3f} | {theirs:.3f} | {theirs / ours:.2f}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the build tree")
    parser.add_argument("--records", type=int, default=5_000_000, help="the length of the input")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scratch", default="/var/tmp", help="a folder on a disk")
    options = parser.parse_args()
    rql = options.build.resolve() / "bin/rql"
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        os.chdir(folder)
        write_inputs(options.records)
        print(f"{options.records:,} records, {len(os.sched_getaffinity(0))} cores, median of {options.runs} runs.\n")
        print("| Seconds | rql | Polars | Lead |\n|---|---:|---:|---:|")
        for workload in WORKLOADS:
            print(measure(rql, workload, options.runs), flush=True)


if __name__ == "__main__":
    main()
