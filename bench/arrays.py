#!/usr/bin/env python3
"""Times the Python package on arrays. Prints Markdown tables, and stops if a result differs from that of `rql run`.

A PART is `small`, `large`, `plugins` for functions written in Python, or a workload of signals.py, which is then timed
beside the same peers with no file written.
"""

import argparse
import os
import statistics
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import recordings
from signal_peers import WORKLOADS
from signals import write_signal
from throughput import HERE, Benchmark, print_table, remove_results

# The plans of throughput.py that read ecg.bin and store one stream. Their filters still come from files.
PLANS = ["project", "rolling", "fir", "qrs"]


def package() -> Any:
    """It is imported late, from the build tree that was chosen."""
    import rql

    return rql


def check(name: str, on_arrays: Any, from_file: Any) -> None:
    remove_results()
    from_file()
    got, stored = on_arrays()["result"], package().load("result")
    if len(got.index) == 0 or any(got.raw(field).tobytes() != stored.raw(field).tobytes() for field in stored):
        sys.exit(f"{name}: the result on arrays is wrong")


def small(benchmark: Benchmark) -> None:
    ecg = recordings.write_binary(1000)

    def microseconds(job: Any) -> str:
        return f"{1e6 * statistics.median(timeit.repeat(job, number=1, repeat=100 * benchmark.runs)):.0f}"

    def row(name: str) -> list[str]:
        path = HERE / f"plans/{name}.rql"
        plan = package().compile(path)
        run = partial(plan.run, {"ecg": ecg})
        check(name, run, partial(benchmark.rql, path))
        return [
            name,
            *map(microseconds, [run, partial(plan.start().push, {"ecg": ecg}), partial(package().compile, path)]),
        ]

    print_table(["Microseconds, 1,000 records", "Run of a compiled plan", "Push", "Compiling"], map(row, PLANS))


def large(benchmark: Benchmark) -> None:
    ecg = recordings.write_binary(benchmark.records)

    def row(name: str) -> list[str]:
        path = HERE / f"plans/{name}.rql"
        jobs = {"arrays": partial(package().run, path, {"ecg": ecg}), "files": partial(benchmark.rql, path)}
        check(name, *jobs.values())
        return [name, *(f"{seconds:.3f}" for seconds in benchmark.seconds(dict(jobs)).values())]

    print_table([f"Seconds, {benchmark.records:,} records", "On arrays", "From file to file"], map(row, PLANS))


def plugins(benchmark: Benchmark) -> None:
    rql, x = package(), np.random.default_rng(1).normal(size=benchmark.records)

    class Total:
        total = 0.0

        def step(self, x: Any) -> Any:
            sums = np.cumsum(np.r_[self.total, x])[1:]
            self.total = sums[-1]
            return sums

    def row(name: str, form: Any, target: Any, in_numpy: Any, source: str = "a") -> list[str]:
        query = f"DECLARE x DOUBLE STREAM a, 1 SELECT f(x) AS y STREAM b FROM {source}"
        ours = partial(rql.compile(query, plugins=[form(target, name="f")]).run, {"a": x})
        if not np.array_equal(ours()["b"]["y"], in_numpy()):
            sys.exit(f"{name}: the plugin's result is wrong")
        alone, *taken = benchmark.seconds({"numpy": in_numpy, "one": partial(ours, threads=1), "all": ours}).values()
        return [name, f"{alone:.3f}", *(f"{each:.3f}, {each / alone:.2f}x" for each in taken)]

    scalars: dict[str, Any] = {
        "decibels": lambda x: 20 * np.log10(np.abs(x)),
        "sine": np.sin,
        "double": lambda x: 2 * x,
    }
    rows = [row(name, rql.function, each, partial(each, x)) for name, each in scalars.items()]
    rows.append(row("running sum", rql.recurrence, Total, lambda: Total().step(x)))
    spread = partial(np.ptp, axis=1)
    rows.append(
        row("spread of 100", rql.aggregate, lambda w: spread(w), lambda: spread(x.reshape(-1, 100)), "a EVERY 100")
    )
    print_table([f"Seconds, {benchmark.records:,} values", "NumPy alone", "As a plugin, one thread", "All cores"], rows)


def workload(benchmark: Benchmark, name: str) -> list[str]:
    chosen = WORKLOADS[name]
    text = f"DECLARE {chosen.declaration} FILE 'x.bin'\nSELECT {chosen.select}\n"
    plan = package().compile(text)
    source = next(iter(plan.streams.values()))
    # The peers map the same file.
    values = np.memmap("x.bin", np.float64, "r").reshape(-1, sum(field.slots for field in source.fields))
    ours = partial(plan.run, {source.name: values})
    check(name, ours, benchmark.query(name, text))

    seconds = benchmark.seconds({"rql": ours, **chosen.peers})
    taken = seconds.pop("rql")
    others = ", ".join(f"{tool} {seconds[tool]:.3f}" for tool in sorted(seconds, key=seconds.__getitem__))
    return [name, f"{taken:.3f}", others, f"{min(seconds.values()) / taken:.2f}x"]


def main() -> None:
    extras = {"small": small, "large": large, "plugins": plugins}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="the build tree")
    parser.add_argument("--records", type=int, default=13_000_000, help="a multiple of 2,000, at least 200,000")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scratch", default="/var/tmp", help="where the files go, on an ordinary disk")
    parser.add_argument("parts", nargs="*", metavar="PART", default=[*extras, *WORKLOADS])
    options = parser.parse_args()
    if unknown := set(options.parts) - {*extras, *WORKLOADS}:
        parser.error(f"there is no part named {min(unknown)}; choose from {', '.join([*extras, *WORKLOADS])}")
    if options.records < 200_000 or options.records % 2000 != 0 or options.runs < 1:
        parser.error("it takes a multiple of 2,000 records, at least 200,000, and at least one run")

    benchmark = Benchmark(options.build.resolve(), options.records, options.runs)
    sys.path.insert(0, str(benchmark.build / "python"))
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        os.chdir(folder)
        print(f"{len(os.sched_getaffinity(0))} cores, median of {options.runs} runs.\n")
        for name, measure in extras.items():
            if name in options.parts:
                measure(benchmark)
        if names := [name for name in WORKLOADS if name in options.parts]:
            write_signal(options.records)
            header = [f"Seconds, {options.records:,} values", "rql", "Peers", "Lead over the best peer"]
            print_table(header, (workload(benchmark, name) for name in names))


if __name__ == "__main__":
    main()
