#!/usr/bin/env python3
"""Times a chain of filters in parts on local Dask workers, with the default deployment and with `throughput`."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from dask.distributed import Client

QUERY = """DECLARE x DOUBLE STREAM a, 1/1000 FILE '{}'
SELECT rms(bandpass(notch(x, 50), 5, 100)) STREAM level FROM a EVERY 1s"""


def run_part(query: str, deployment: str, part: tuple[int, int]) -> Any:
    import rql

    return np.array(rql.run(query, pipeline=deployment, part=part, threads=1)["level"].array)


def timed(client: Client, query: str, deployment: str, parts: int, runs: int) -> tuple[float, Any]:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        jobs = [client.submit(run_part, query, deployment, (k + 1, parts), pure=False) for k in range(parts)]
        result = np.concatenate(client.gather(jobs))
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the build tree")
    parser.add_argument("--records", type=int, default=100_000_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--parts", type=int, default=8)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scratch", default="/var/tmp", help="a folder on a disk")
    options = parser.parse_args()
    os.environ["PYTHONPATH"] = str(options.build.resolve() / "python")

    with (
        tempfile.NamedTemporaryFile(dir=options.scratch, suffix=".bin") as file,
        Client(n_workers=options.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client,
    ):
        np.random.default_rng(1).normal(size=options.records).tofile(file.name)
        print(f"| Deployment | In one piece, s | {options.parts} parts on {options.workers} workers, s | Gain |")
        print("|---|---:|---:|---:|")
        for deployment in ("default", "throughput"):
            (alone, whole), (shared, joined) = (
                timed(client, QUERY.format(file.name), deployment, parts, options.runs) for parts in (1, options.parts)
            )
            if not np.array_equal(whole, joined):
                sys.exit(f"{deployment}: the parts differ from the whole")
            print(f"| `{deployment}` | {alone:.2f} | {shared:.2f} | {alone / shared:.2f}x |")


if __name__ == "__main__":
    main()
