#!/usr/bin/env python3
"""Runs a plan in parts on a Dask cluster, and joins one stream's records into a file, as `rql run` would store them.

usage: run_parts.py PLAN STREAM OUTPUT [--parts N] [--scheduler ADDRESS]

Without --scheduler it starts two workers on this machine. Every worker needs the package rql, and must see the working
directory at the same path.
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
from dask.distributed import Client

import rql


def run_part(plan: rql.Plan, stream: str, part: tuple[int, int]) -> rql.Stream:
    return plan.run(streams=[stream], part=part, threads=1)[stream]


def packed(stream: rql.Stream) -> bytes:
    records: bytes = np.rec.fromarrays([np.asarray(stream.raw(field)) for field in stream]).tobytes()
    return records


def connect(scheduler: str | None) -> Client:
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path)
    parser.add_argument("stream")
    parser.add_argument("output", type=Path)
    parser.add_argument("--parts", type=int, default=8)
    parser.add_argument("--scheduler")
    options = parser.parse_args()

    plan, count = rql.compile(options.plan), options.parts
    with connect(options.scheduler) as client:
        client.run(os.chdir, Path.cwd())
        parts = [client.submit(run_part, plan, options.stream, (i, count)) for i in range(1, count + 1)]
        with options.output.open("wb") as joined:
            for part in parts:
                joined.write(packed(part.result()))


if __name__ == "__main__":
    try:
        main()
    except rql.Error as error:
        sys.exit(str(error))
