#!/usr/bin/env python3
"""Times every bundled function and operator beside its best peer, and checks that they agree.

The rows are those of docs/from-scipy.md. Each runs in its base case, and then with one thing varied at a time. A ROW is
a function's name, or else any part of a row's RQL. Times for rql include compiling, and from a file starting a process.
A peer gets each channel in one piece, and NaN for NULL. It is timed once for each channel if it cannot take them all.
"""

import argparse
import csv
import itertools
import math
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import bottleneck as bn
import numba
import numpy as np
import pandas as pd
import polars as pl
from function_rows import Row, rows
from scipy import fft, ndimage, signal, stats

Array = Any
RATE = 1000
SHORT = 10_000
# Even a short input has room for a block of spectra.
LEAST_RECORDS = 2600
TYPES = {"DOUBLE": "f8", "FLOAT": "f4", "INTEGER": "i4"}
SECTIONS = signal.ellip(12, 1, 60, 120, fs=RATE, output="sos")
TAPS = signal.firwin(255, 0.1)
# For results that differ by design, as a share of their scale: this filter is finite, and SciPy's is not.
TOLERANCES = {"hilbert": 0.5}
# These pass over a NULL, where their peers compare a NaN.
PASSING_OVER_GAPS = {"argmin", "argmax", "rising", "is_peak"}


@dataclass(frozen=True)
class Case:
    type: str = "DOUBLE"
    channels: int = 1
    is_short: bool = False
    has_nulls: bool = False
    is_from_file: bool = False


VARIATIONS: dict[str, dict[str, Any]] = {
    "base": {},
    "float": {"type": "FLOAT"},
    "integer": {"type": "INTEGER"},
    "3": {"channels": 3},
    "64": {"channels": 64},
    "1000": {"channels": 1000},
    "short": {"is_short": True},
    "nulls": {"has_nulls": True},
    "file": {"is_from_file": True},
}


def case_of(variation: str) -> Case:
    return Case(**{key: value for name in variation.split("+") for key, value in VARIATIONS[name].items()})


def all_combinations() -> Iterator[str]:
    """Raw files have no NULLs."""
    choices = [["float", "integer"], ["3", "64", "1000"], ["short"], ["nulls", "file"]]
    for names in itertools.product(*(["", *each] for each in choices)):
        yield "+".join(filter(None, names)) or "base"


def hold_off(events: Array, width: int) -> Array:
    kept, since = np.zeros(len(events), np.int32), width
    for i in range(len(events)):
        since += 1
        if events[i] and since > width:
            kept[i], since = 1, 0
    return kept


def shared_names() -> dict[str, Any]:
    def power(x: Array) -> Array:
        return signal.spectrogram(x, RATE, "hann", 256, 128, detrend=False)[2]

    f = fft.rfftfreq(256, 1 / RATE)
    edges = 700 * ((1 + 500 / 700) ** np.linspace(0, 1, 22) - 1)
    triangles = np.array([np.interp(f, edges[k : k + 3], [0, 1, 0]) for k in range(20)])
    names = {name: getattr(module, name) for module in (stats, ndimage, fft, signal) for name in module.__all__}
    names |= {"np": np, "bn": bn, "pl": pl, "sliding_window_view": np.lib.stride_tricks.sliding_window_view}
    names |= {"fs": RATE, "f": f, "sos": SECTIONS, "taps": TAPS, "triangles": triangles, "power": power}
    return names | {"hold_off": numba.njit(hold_off)}


class Signals:
    """The input of one case, as each contender likes it."""

    def __init__(self, case: Case, values: int) -> None:
        self.case = case
        records = max((SHORT if case.is_short else values) // case.channels // 100 * 100, LEAST_RECORDS)
        dice = np.random.default_rng(1)
        pair = dice.uniform(0.01, 1, (2, case.channels, records))
        pair = (pair * 100 if case.type == "INTEGER" else pair).astype(TYPES[case.type])
        self.t = np.arange(records) / RATE
        self.matrix = dice.normal(size=(min(case.channels, 16), case.channels))
        self.ours = {name: np.ascontiguousarray(each.T) for name, each in zip("ab", pair, strict=True)}
        if case.has_nulls:
            gaps = dice.random(pair.shape[1:]) < 0.001
            gaps[:, :200] = gaps[:, -20:] = False
            self.ours["a"] = np.ma.array(self.ours["a"], mask=gaps.T.copy())
            pair = np.stack([np.where(gaps, np.nan, pair[0]), pair[1]])
        self.x, self.y = pair

    def write_files(self) -> None:
        np.savetxt("matrix.txt", self.matrix)
        if self.case.is_from_file:
            for name, values in self.ours.items():
                values.tofile(f"{name}.bin")

    def names(self, peer: str, x: Array, y: Array) -> dict[str, Any]:
        """Only those that the peer uses are made."""
        makers: dict[str, Callable[[Array], Any]] = {
            "": lambda v: v,
            "s": lambda v: pd.Series(v, copy=False) if v.ndim == 1 else pd.DataFrame(v.T, copy=False),
            "p": lambda v: pl.Series(v, nan_to_null=self.case.has_nulls) if v.ndim == 1 else None,
            "B": lambda v: v.reshape(*v.shape[:-1], -1, 100),
        }
        used = re.findall(r"\b([spB]?)([xy])\b", peer)
        made = {form + name: makers[form](x if name == "x" else y) for form, name in used}
        return made | {"X": x, "t": self.t, "matrix": self.matrix}


def by_records(result: Any) -> Array:
    """A peer's result has time last, unless it is a table."""
    if isinstance(result, list):
        return np.hstack([by_records(each) for each in result])
    array = np.asarray(result.to_numpy().T if hasattr(result, "to_numpy") else result)
    return array.reshape(-1, array.shape[-1]).T


def agree(got: Array, wanted: Array, tolerance: float, case: Case) -> bool:
    """The tools differ at the very ends, and round a gap. Exact types cut their fractions off."""
    if got.shape != wanted.shape:
        return False
    edge = len(got) // 50
    slack = 1 if case.type == "INTEGER" and got.dtype.kind == "i" and wanted.dtype.kind == "f" else 0
    got, wanted = (np.ma.filled(each[edge : len(each) - edge].astype(float), np.nan) for each in (got, wanted))
    compared = np.isfinite(wanted) & (np.isfinite(got) | (not case.has_nulls))
    if not compared.any():
        return case.has_nulls or not np.isfinite(got).any()
    limit = tolerance * np.abs(wanted[compared]).max() + slack
    return bool((np.abs(got[compared] - wanted[compared]) <= limit).all())


class Benchmark:
    def __init__(self, build: Path, runs: int) -> None:
        sys.path.insert(0, str(build / "python"))
        import rql

        self.rql, self.program, self.runs, self.shared = rql, build / "bin/rql", runs, shared_names()
        np.savetxt("sos.txt", SECTIONS)
        np.savetxt("taps.txt", TAPS)

    def seconds(self, job: Callable[[], Any], enough: float = 0.03) -> tuple[float, Any]:
        """The least time of a few runs, or of one that is long, and the result."""
        times: list[float] = []
        while not times or (len(times) < self.runs and sum(times) < enough):
            result = None
            for old in Path().glob("o*"):
                old.unlink()
            start = time.perf_counter()
            result = job()
            times.append(time.perf_counter() - start)
        return min(times), result

    def peer_job(self, peer: str, signals: Signals, is_apart: bool) -> Callable[[], Any]:
        code = compile(peer, peer, "eval")

        def scopes(x: Array, y: Array) -> list[dict[str, Any]]:
            return [signals.names(peer, *pair) for pair in (zip(x, y, strict=True) if is_apart else [(x, y)])]

        def from_file() -> Any:
            x, y = (np.asarray(np.memmap(f"{name}.bin", v.dtype, "r", shape=v.shape)).T for name, v in files)
            results = [eval(code, self.shared, names) for names in scopes(x, y)]
            (by_records(results) if len(results) > 1 else by_records(results[0])).tofile("o")
            return results

        files, ready = signals.ours.items(), scopes(signals.x, signals.y)
        return from_file if signals.case.is_from_file else lambda: [eval(code, self.shared, names) for names in ready]

    def best_peer(self, row: Row, signals: Signals) -> tuple[float, str]:
        timed = []
        for peer in row.peers:
            is_whole = row.combines_channels() or (signals.case.channels > 1 and self.takes_channels(peer, signals))
            timed.append((self.seconds(self.peer_job(peer, signals, not is_whole))[0], peer))
        return min(timed)

    def takes_channels(self, peer: str, signals: Signals) -> bool:
        def result(x: Array, y: Array) -> Array:
            return by_records(eval(peer, self.shared, signals.names(peer, x, y) | {"t": signals.t[:LEAST_RECORDS]}))

        x, y = signals.x[:2, :LEAST_RECORDS], signals.y[:2, :LEAST_RECORDS]
        try:
            return agree(result(x, y), np.hstack([result(x[k], y[k]) for k in range(2)]), 1e-4, signals.case)
        except (ValueError, TypeError, AttributeError, IndexError, numba.TypingError):
            return False

    def is_right(self, row: Row, signals: Signals, stream: Any) -> bool:
        """The first peer, in double precision, is the reference for the first and the last channel."""
        peer, case = row.peers[0], signals.case
        got = stream.array.reshape(len(stream.index), -1)
        is_single = case.type == "FLOAT" or got.dtype == np.float32
        tolerance = max([1e-5 if is_single else 1e-8, *(TOLERANCES.get(name, 0) for name in row.calls())])
        channel: Any
        for channel in [slice(None)] if row.combines_channels() else {0, case.channels - 1}:
            x, y = (np.array(each[channel], float) for each in (signals.x, signals.y))
            if "move_argmax" in peer and case.type != "DOUBLE":
                x -= 1e-9 * signals.t  # Of equal values it gives the last, and not the first.
            wanted = by_records(eval(peer, self.shared, signals.names(peer, x, y)))
            if case.has_nulls and row.calls() & PASSING_OVER_GAPS:
                both = (signals.names(peer, np.nan_to_num(x, nan=far), y) for far in (-1e9, 1e9))
                low, high = (by_records(eval(peer, self.shared, names)) for names in both)
                wanted = np.where(low == high, low, np.nan)
            # A peer either has a place for every index, or leaves out those at the start, or a few at the end.
            index = stream.index - ("np.diff(x)" in peer)
            kept = (index >= 0) & (index < len(wanted))
            own = got if row.combines_channels() else np.split(got, case.channels, axis=1)[channel]
            if kept.sum() < 0.5 * len(wanted) or not agree(own[kept], wanted[index[kept]], tolerance, case):
                return False
        return True

    def time_rql(self, row: Row, signals: Signals) -> tuple[float, Any]:
        case = signals.case
        statements = row.statements(case.channels)
        sources = {name: values for name, values in signals.ours.items() if re.search(rf"\b{name}\b", statements)}
        type = case.type + (f"[{case.channels}]" if case.channels > 1 else "")
        query = "".join(
            f"DECLARE {field} {type} STREAM {name}, 1/{RATE} FILE '{name}.bin'\n"
            for field, name in zip("xy", sources, strict=False)
        )
        if not case.is_from_file:
            return self.seconds(lambda: self.rql.run(query + statements, sources)["o"], 0.1)
        Path("plan.rql").write_text(query + statements)
        command = [str(self.program), "run", "plan.rql"]
        return self.seconds(lambda: subprocess.run(command, check=True, capture_output=True))[0], self.rql.load("o")


def applies(row: Row, case: Case) -> bool:
    """These treat their operand as one or two signals."""
    return case.channels == 1 or not re.search(r"a \+ b|#|@|ACROSS s", row.rql)


def summarise(leads: dict[tuple[str, str], float]) -> None:
    def line(name: str, values: list[float]) -> str:
        mean = math.exp(sum(map(math.log, values)) / len(values))
        losses = sum(value < 1 for value in values)
        return f"| {name} | {len(values)} | {mean:.2f}x | {min(values):.2f}x to {max(values):.1f}x | {losses} |"

    print("\n| Variation | Rows | Lead, geometric mean | Range | Losses |\n|---|---|---|---|---|")
    for variation in dict.fromkeys(variation for _, variation in leads):
        print(line(variation, [lead for (_, each), lead in leads.items() if each == variation]))
    print(line("All", list(leads.values())), "\n\nLosses:")
    losses: dict[str, list[str]] = {}
    for (call, variation), lead in sorted(leads.items(), key=lambda item: item[1]):
        if lead < 1:
            losses.setdefault(call, []).append(f"{variation} {lead:.2f}x")
    print(*(f"- `{call}`: {', '.join(each)}" for call, each in losses.items()), sep="\n")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the build tree")
    parser.add_argument("--values", type=int, default=2_000_000, help="of all channels together, unless short")
    parser.add_argument("--runs", type=int, default=3, help="the most for one time")
    parser.add_argument(
        "--variations",
        default=",".join(VARIATIONS),
        help="any of %(default)s, each perhaps a sum such as float+64+nulls; or all, for every combination",
    )
    parser.add_argument("--output", type=Path, default=Path("functions.csv"), help="gets each row once it is measured")
    parser.add_argument("--scratch", default="/var/tmp", help="where the files go, on an ordinary disk")
    parser.add_argument("rows", nargs="*", metavar="ROW")
    options = parser.parse_args()
    options.variations = list(all_combinations()) if options.variations == "all" else options.variations.split(",")
    for variation in options.variations:
        if not set(variation.split("+")) <= set(VARIATIONS) or {"nulls", "file"} <= set(variation.split("+")):
            parser.error(f"there is no variation {variation}")
    chosen: list[Row] = []
    for name in options.rows:
        found = [row for row in rows() if name in row.calls()] or [row for row in rows() if name in row.rql]
        if not found:
            parser.error(f"no row has {name}")
        chosen += found
    options.rows = list(dict.fromkeys(chosen or rows()))
    return options


def main() -> None:
    options = parse_options()
    warnings.simplefilter("ignore")
    build, leads, wrong = options.build.resolve(), {}, []
    with options.output.open("w", buffering=1) as output, tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        os.chdir(folder)
        benchmark, table = Benchmark(build, options.runs), csv.writer(output)
        benchmark.shared["hold_off"](np.zeros(1, bool), 1)
        table.writerow(["rql", "variation", "rql_seconds", "peer_seconds", "lead", "agrees", "peer"])
        for variation in options.variations:
            signals_of, written = cache(lambda case: Signals(case, options.values)), None
            for row in options.rows:
                case = case_of(variation)
                if row.combines_channels() and case.channels == 1:
                    case = replace(case, channels=16)
                if not applies(row, case):
                    continue
                signals = signals_of(case)
                if written is not signals:
                    (written := signals).write_files()
                theirs, peer = benchmark.best_peer(row, signals)
                ours, stream = benchmark.time_rql(row, signals)
                is_right, lead = benchmark.is_right(row, signals, stream), theirs / ours
                table.writerow([row.rql, variation, f"{ours:.6f}", f"{theirs:.6f}", f"{lead:.3f}", is_right, peer])
                figures = f"peer {1e3 * theirs:8.2f} ms  rql {1e3 * ours:8.2f} ms {lead:7.2f}x"
                print(f"{row.rql[:44]:44} {variation:8} {figures}{'' if is_right else '  WRONG'}", flush=True)
                leads[row.rql, variation] = lead
                wrong += [] if is_right else [f"{row.rql} ({variation})"]
    summarise(leads)
    sys.exit(f"these results differ from their peer's: {', '.join(wrong)}" if wrong else None)


if __name__ == "__main__":
    main()
