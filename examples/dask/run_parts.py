#!/usr/bin/env python3
"""Runs a plan in parts on a Dask cluster, and joins one stream's records into a file.

usage: run_parts.py PLAN STREAM OUTPUT [--parts N] [--rql PATH] [--scheduler ADDRESS]

Without --scheduler it starts two workers on this machine. Every worker must see the working directory at the same path.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from dask.distributed import Client


def run_part(command: list[str], directory: Path, index: int, count: int, storage: Path) -> Path:
    options = [f"--part={index}/{count}", f"--storage={storage}", "--threads=1"]
    run = subprocess.run(command + options, cwd=directory, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        raise RuntimeError(f"part {index} of {count} failed:\n{run.stderr}")
    return storage


def connect(scheduler: str | None) -> Client:
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan")
    parser.add_argument("stream", help="the name of the stream's data file")
    parser.add_argument("output", type=Path)
    parser.add_argument("--parts", type=int, default=8)
    parser.add_argument("--rql", default="rql")
    parser.add_argument("--scheduler")
    options = parser.parse_args()

    here, count = Path.cwd(), options.parts
    command = [options.rql, "run", options.plan]
    with tempfile.TemporaryDirectory(dir=here) as scratch, connect(options.scheduler) as client:
        parts = [client.submit(run_part, command, here, i, count, Path(scratch, str(i))) for i in range(1, count + 1)]
        folders = client.gather(parts)
        with options.output.open("wb") as joined:
            for folder in folders:
                with (folder / options.stream).open("rb") as part:
                    shutil.copyfileobj(part, joined)


if __name__ == "__main__":
    main()
