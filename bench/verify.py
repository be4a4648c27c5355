#!/usr/bin/env python3
"""Times `rql verify --random` on the default deployment, with a new seed each round. Prints a Markdown table.

usage: verify.py [RQL [PLANS]]
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 5


def plans_a_second(rql: str, plans: int, seed: int) -> float:
    start = time.perf_counter()
    subprocess.run([rql, "verify", "--random", str(plans), "--seed", str(seed)], check=True, capture_output=True)
    return plans / (time.perf_counter() - start)


def main() -> None:
    rql = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "build/bin/rql")
    plans = int(sys.argv[2]) if len(sys.argv) > 2 else 2000
    rates = [plans_a_second(rql, plans, seed) for seed in range(1, ROUNDS + 1)]
    print("| Command | Median plans a second | Slowest | Fastest |\n|---|---|---|---|")
    print(f"| `rql verify --random {plans}` | {statistics.median(rates):.0f} | {min(rates):.0f} | {max(rates):.0f} |")


if __name__ == "__main__":
    main()
