#!/usr/bin/env python3
"""Times `xretractor -c`, verifier and listing included, on generated plans of growing size. Prints a Markdown table.

usage: compile_scaling.py [XRETRACTOR [SIZE ...]]

Growth is the worst rise in time per SELECT from one size to the next; 1.0 is linear.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

SOURCES = [f"DECLARE x INTEGER STREAM d{k}, 1/{10 if k % 2 else 20} FILE 'a.txt'" for k in range(10)]


def one_per_select(select: Callable[[int], str]) -> Callable[[int], list[str]]:
    return lambda size: [select(i) for i in range(size)]


def common_parts(i: int) -> str:
    k = i // 2 % 5 * 2
    return f"SELECT s{i}[0]+{i + 1} STREAM s{i} FROM (d{k}{'#+'[i % 2]}d{k + 1})+d{(k + 2 + i // 10 % 8) % 10}"


PLANS: dict[str, Callable[[int], list[str]]] = {
    "A chain": one_per_select(lambda i: f"SELECT s{i}[0]+1 STREAM s{i} FROM {f's{i - 1}' if i else 'd0'}"),
    "Side by side": one_per_select(lambda i: f"SELECT d0[0]+{i + 1} STREAM s{i} FROM d0"),
    "Common subexpressions": one_per_select(common_parts),
    "One generator": lambda size: [f"SELECT d0[0]+$ STREAM s[{size}] FROM d0"],
    "Each one factored": one_per_select(lambda i: f"SELECT * STREAM s{i} FROM (d0>{2 * i + 2})#(d1>{i + 1})"),
    "Each pair deduplicated": one_per_select(lambda i: f"SELECT * STREAM s{i} FROM (d0>{i // 2}){'+d1' * (i % 2)}"),
    "Each one simplified": one_per_select(lambda i: f"SELECT x*x*2*3+{i}+1+2*0 STREAM s{i} FROM d0"),
    "Each pair shared": one_per_select(lambda i: f"SELECT d0[0]*d1[0]+{i // 2} STREAM s{i} FROM d{i % 2}+d{1 - i % 2}"),
}


def seconds(compiler: str, selects: list[str]) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".rql") as plan:
        print(*SOURCES, *selects, sep="\n", file=plan, flush=True)
        times = []
        for _ in range(3):
            start = time.perf_counter()
            subprocess.run([compiler, "-c", plan.name], check=True, stdout=subprocess.DEVNULL)
            times.append(time.perf_counter() - start)
        return statistics.median(times)


def main() -> None:
    compiler = sys.argv[1] if len(sys.argv) > 1 else str(Path(__file__).parents[1] / "build/bin/xretractor")
    sizes = [int(size) for size in sys.argv[2:]] or [1_000, 10_000, 100_000]
    print("| Plan |", " | ".join(f"{size:,} SELECTs" for size in sizes), "| Growth |")
    print("|---" * (len(sizes) + 2) + "|")
    for name, plan in PLANS.items():
        times = [seconds(compiler, plan(size)) for size in sizes]
        each = [taken / size for taken, size in zip(times, sizes, strict=True)]
        growth = max((later / earlier for earlier, later in zip(each, each[1:], strict=False)), default=1)
        print(f"| {name} |", " | ".join(f"{taken:.3f} s" for taken in times), f"| {growth:.2f} |", flush=True)


if __name__ == "__main__":
    main()
