#!/usr/bin/env python3
"""Times `rql run`, from file to file, beside NumPy, SciPy, Polars, DuckDB and a plain C++ loop. Prints Markdown tables.

It generates its inputs, builds the loops, and stops if any two results differ. A PART is a plan in plans/, or one of
`widths`, `lambda` and `memory`.
"""

import argparse
import hashlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import recordings
from peers import PEERS, Job

HERE = Path(__file__).resolve().parent
# The peers add up a filter's terms in another order than RQL does, so only their last digits may differ.
ROUNDED = {"fir", "decimate"}
ECG = "DECLARE a INTEGER, b INTEGER STREAM ecg, 1/360 FILE 'ecg.bin'"
MOTION = "DECLARE x FLOAT, y FLOAT STREAM motion, 1/1000 FILE 'motion.bin'"


def data_files() -> list[Path]:
    return sorted(path for path in Path().glob("result*") if not path.suffix)


def remove_results() -> None:
    for path in Path().glob("result*"):
        path.unlink()


def digest() -> str:
    hashed = hashlib.sha1()
    for path in data_files():
        hashed.update(path.name.encode())
        hashed.update(path.read_bytes())
    return hashed.hexdigest()


def copying(path: str) -> Job:
    """The floor of a workload that writes about as much as it reads."""
    return partial(subprocess.run, ["cp", "--reflink=never", path, "result"], check=True)


def print_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    titles = list(header)
    print("| " + " | ".join(titles) + " |\n|---" + "|---:" * (len(titles) - 1) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
    print()


@dataclass
class Benchmark:
    build: Path
    records: int
    runs: int

    def rql(self, plan: Path, *options: str | Path) -> None:
        command: list[str | Path] = [self.build / "bin/rql", "run", plan, *options]
        with open("result" if "--print" in options else os.devnull, "wb") as output:
            outcome = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
        if outcome.returncode != 0:
            sys.exit(outcome.stderr)

    def query(self, name: str, text: str, *options: str | Path) -> Job:
        plan = Path(f"{name}.rql")
        plan.write_text(text)
        return partial(self.rql, plan, *options)

    def seconds(self, jobs: dict[str, Job]) -> dict[str, float]:
        """The median time of each. They take turns, so that a slow spell of the machine falls on all alike."""
        times: dict[str, list[float]] = {name: [] for name in jobs}
        for _ in range(self.runs):
            for name, job in jobs.items():
                remove_results()
                start = time.perf_counter()
                job()
                times[name].append(time.perf_counter() - start)
        return {name: statistics.median(each) for name, each in times.items()}

    def check(self, workload: str, jobs: dict[str, Job], rounded: Iterable[str] = ()) -> None:
        """Each job must leave the same bytes as the first, or if it is `rounded`, nearly the same doubles."""
        expected, doubles = "", np.empty(0)
        for name, job in jobs.items():
            remove_results()
            job()
            if not expected:
                expected, doubles = digest(), np.fromfile("result") if rounded else doubles
                same = bool(data_files()) and all(path.stat().st_size > 0 for path in data_files())
            elif name in rounded:
                got = np.fromfile("result")
                same = got.shape == doubles.shape and np.allclose(got, doubles, rtol=1e-12, atol=0)
            else:
                same = digest() == expected
            if not same:
                sys.exit(f"{workload}: the result of {name} is wrong")

    def workload(self, name: str) -> list[str]:
        options = ["--print", "result", "--format", "csv"] if name == "print" else []
        jobs: dict[str, Job] = {
            "rql": partial(self.rql, HERE / f"plans/{name}.rql", *options),
            "loop": partial(subprocess.run, [self.build / "bench/bench_loops", name], check=True),
            **PEERS[name],
        }
        self.check(name, jobs, PEERS[name] if name in ROUNDED else ())
        seconds = self.seconds({**jobs, "copy": copying("ecg.bin")})
        ours, loop, floor = seconds.pop("rql"), seconds.pop("loop"), seconds.pop("copy")
        peers = ", ".join(f"{tool} {seconds[tool]:.3f}" for tool in sorted(seconds, key=seconds.__getitem__))
        return [name, f"{ours:.3f}", f"{floor:.3f}", f"{loop:.3f}", peers, f"{min(seconds.values()) / ours:.2f}x"]

    def widths(self) -> None:
        widths = [10, 100, 1000, 10_000, 100_000]

        def row(aggregate: str) -> list[str]:
            text = f"{ECG} SELECT int({aggregate}(a : {{}})) STREAM result FROM ecg"
            seconds = self.seconds({str(w): self.query(f"width{w}", text.format(w)) for w in widths})
            return [aggregate, *(f"{1e9 * seconds[str(w)] / (self.records - w + 1):.2f}" for w in widths)]

        print_table(["Nanoseconds a record, at width", *(f"{w:,}" for w in widths)], map(row, ["MIN", "MAX", "AVG"]))

    def third_party(self) -> None:
        text = f"{MOTION} SELECT {{}} STREAM result FROM motion"
        library = self.build / "bench/libbench_calibrate.so"
        jobs = {
            "built-in": self.query("built_in", text.format("(x - y)*0.5 + x*y")),
            "lambda": self.query("lambda", text.format("calibrate(x, y)"), "--plugin", library),
        }
        self.check("lambda", jobs)
        built_in, plugin = self.seconds(jobs).values()
        row = ["`(x - y)*0.5 + x*y`", f"{built_in:.3f}", f"{plugin:.3f}", f"{plugin / built_in:.2f}"]
        print_table(["Expression", "Built in", "As a plugin's lambda", "Ratio"], [row])

    def peak_mebibytes(self, plan: Path) -> str:
        remove_results()
        # A process inherits the peak of the one that starts it, so a small one must stand between.
        command: list[str | Path] = ["time", "--format=%M", self.build / "bin/rql", "run", plan]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return f"{int(report.split()[-1]) / 1024:.1f}"

    def memory(self) -> None:
        names = list(PEERS)[:5]

        def row(records: int) -> list[str]:
            recordings.write_binary(records)
            return [f"{records:,}", *(self.peak_mebibytes(HERE / f"plans/{name}.rql") for name in names)]

        print_table(["Peak MiB, at records", *names], map(row, [self.records, 10 * self.records]))


def main() -> None:
    extras = {"widths": Benchmark.widths, "lambda": Benchmark.third_party, "memory": Benchmark.memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="the build tree")
    parser.add_argument("--records", type=int, default=13_000_000, help="the length of the input, at least 200,000")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scratch", default="/var/tmp", help="a folder on a disk; `memory` needs 300 bytes a record")
    parser.add_argument("parts", nargs="*", metavar="PART", default=[*PEERS, *extras])
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PEERS, *extras}:
        parser.error(f"there is no part named {min(unknown)}; choose from {', '.join([*PEERS, *extras])}")
    if options.records < 200_000 or options.runs < 1:
        parser.error("it takes at least 200,000 records and one run")

    benchmark = Benchmark(options.build.resolve(), options.records, options.runs)
    subprocess.run(["cmake", "--build", benchmark.build, "--target", "bench"], stdout=sys.stderr, check=True)
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        os.chdir(folder)
        recordings.write_all(options.records)
        print(f"{options.records:,} records, {len(os.sched_getaffinity(0))} cores, median of {options.runs} runs.\n")
        if workloads := [name for name in PEERS if name in options.parts]:
            header = ["Seconds", "rql", "Copying ecg.bin", "Plain loop", "Peers", "Lead over the best peer"]
            print_table(header, map(benchmark.workload, workloads))
        for name, measure in extras.items():
            if name in options.parts:
                measure(benchmark)


if __name__ == "__main__":
    main()
