#!/usr/bin/env python3
"""Serves a fast stream to many subscribers while queries are being added, and measures loss and lateness.

usage: subscribers.py BIN_DIR [--subscribers N] [--rate HZ] [--seconds N] [--additions-per-second N] [--xqry]

Each subscriber is a connection of this script, or with --xqry a process of its own whose output this script reads. A
record's lateness runs from the time at which it is due to the time at which the script has read it, so it includes the
script's own delays. The server's clock cannot be seen from outside, so the earliest record is taken to be on time.
"""

import argparse
import array
import os
import selectors
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

PLAN = """
DECLARE n INTEGER STREAM counter, 1/{rate} FILE 'counter.bin'
SELECT n, lowpass(n, 10) STREAM signal FROM counter
"""
ADDITIONS = (
    "SELECT MAX(n : 100) STREAM {name} FROM counter",
    "SELECT lowpass(signal[1], 5) STREAM {name} FROM signal",
    "SELECT AVG(signal[1]) STREAM {name} FROM signal EVERY 10",
    "SELECT * STREAM {name} FROM counter@(4,8)",
)
RECORD_BYTES = 12

Arrivals = list[tuple[float, bytes]]


def counts_in_messages(arrivals: Arrivals) -> Iterator[tuple[float, int]]:
    """Gives the first field of each record in what a connection has received, with the time at which it was whole."""
    pending = b""
    for moment, piece in arrivals:
        pending += piece
        while b"\n" in pending:
            line, rest = pending.split(b"\n", 1)
            _, word, *numbers = line.split()
            sizes = [int(number) for number in numbers]
            if len(rest) < sum(sizes):
                break
            if word == b"records":
                start = sizes[0] + sizes[1]
                for at in range(start, start + sizes[2], RECORD_BYTES):
                    yield moment, int.from_bytes(rest[at : at + 4], "little")
            pending = rest[sum(sizes) :]


def counts_in_lines(arrivals: Arrivals) -> Iterator[tuple[float, int]]:
    pending = b""
    for moment, piece in arrivals:
        *lines, pending = (pending + piece).split(b"\n")
        yield from ((moment, int(line.split()[0])) for line in lines)


def subscribe(folder: Path, as_process: bool, stack: ExitStack) -> int:
    """Gives the descriptor from which the records can be read."""
    if as_process:
        client = stack.enter_context(subprocess.Popen(["xqry", "-c", "-s", "signal"], stdout=subprocess.PIPE))
        assert client.stdout
        return client.stdout.fileno()
    connection = stack.enter_context(socket.socket(socket.AF_UNIX))
    connection.connect(str(next(folder.glob("rql-*/*.socket"))))
    connection.sendall(b"rql/1 follow 6\nsignal")
    return connection.fileno()


def listen(descriptors: list[int], seconds: float, additions_per_second: float) -> tuple[list[Arrivals], float, int]:
    """Reads until the server ends. Also gives the time from which all were subscribed, and the number of additions."""
    arrivals: dict[int, Arrivals] = {descriptor: [] for descriptor in descriptors}
    selector = selectors.DefaultSelector()
    for descriptor in descriptors:
        selector.register(descriptor, selectors.EVENT_READ)

    def read_ready() -> None:
        for key, _ in selector.select():
            if piece := os.read(key.fd, 1 << 16):
                arrivals[key.fd].append((time.monotonic(), piece))
            else:
                selector.unregister(key.fd)

    # A shell sends the additions, because starting a process here would hold up the reading.
    count = int(seconds * additions_per_second)
    statements = (ADDITIONS[k % len(ADDITIONS)].format(name=f"added{k}") for k in range(count))
    script = "".join(f"xqry -a '{statement}'; sleep {1 / additions_per_second}\n" for statement in statements)
    ending = f"sleep {0 if count else seconds}"
    command = ["sh", "-ec", f"trap 'xqry -k' EXIT; read -r go\n{script}{ending}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as adder:
        assert adder.stdin
        while selector.get_map() and not all(len(each) > 2 for each in arrivals.values()):
            read_ready()
        began = time.monotonic()
        os.write(adder.stdin.fileno(), b"\n")
        while selector.get_map():
            read_ready()
    if adder.returncode != 0:
        raise SystemExit("an addition was refused")
    return list(arrivals.values()), began, count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=lambda path: Path(path).resolve())
    parser.add_argument("--subscribers", type=int, default=100)
    parser.add_argument("--rate", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--additions-per-second", type=float, default=4)
    parser.add_argument("--xqry", action="store_true")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        os.environ.pop("RDB_NAMESPACE", None)
        os.environ.update(TMPDIR=name, XDG_CONFIG_HOME=name, PATH=f"{options.programs}:{os.environ['PATH']}")
        (folder / "plan.rql").write_text(PLAN.format(rate=options.rate))
        numbers = range(int(options.rate * (10 * options.seconds + 100)))
        (folder / "counter.bin").write_bytes(array.array("i", numbers).tobytes())
        server = stack.enter_context(subprocess.Popen(["xretractor", "plan.rql", "-k"], cwd=folder))
        stack.callback(server.terminate)
        subprocess.run(["xqry", "-w", "-l"], check=True)
        descriptors = [subscribe(folder, options.xqry, stack) for _ in range(options.subscribers)]
        received, began, added = listen(descriptors, options.seconds, options.additions_per_second)
        server.wait()
        emitted = (folder / "signal").stat().st_size // RECORD_BYTES

    lost = 0
    offsets: list[float] = []
    for arrivals in received:
        records = list(counts_in_lines(arrivals) if options.xqry else counts_in_messages(arrivals))
        counts = [count for _, count in records]
        lost += len(set(range(counts[0] if counts else 0, emitted)) - set(counts))
        offsets += (moment - count / options.rate for moment, count in records if moment >= began)
    offsets.sort()
    median, high, worst = (1000 * (offsets[int(part * (len(offsets) - 1))] - offsets[0]) for part in (0.5, 0.99, 1))
    print("subscribers  additions    records  lost  lateness in ms: median  99th percentile  worst")
    print(f"{options.subscribers:11} {added:10} {len(offsets):10,} {lost:5} {median:23.2f} {high:16.2f} {worst:6.2f}")


if __name__ == "__main__":
    main()
