"""Checks that large plans compile or run, and that excessive ones are refused in a few words.

By default the plans that take seconds are left out or scaled down. With --full all have their stated size, and the
compiler's memory and processor time are capped.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from plans import Case, excessive, promised

MEMORY_CAP = 4 << 30
SECONDS_CAP = 60
LONGEST_REFUSAL = 40_000


def cap_resources() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def fault_in(case: Case, code: int, listing: Path, errors: str) -> str | None:
    if code != (1 if case.refused else 0):
        return f"exit code {code}: {errors[:300]}"
    if case.refused:
        if len(errors) > LONGEST_REFUSAL or max(map(len, errors.splitlines())) > 1200:
            return f"the refusal is too long: {errors[:300]}"
        return None if case.expected in errors else f"the refusal lacks {case.expected!r}: {errors[:300]}"
    with listing.open() as lines:
        return None if any(case.expected in line for line in lines) else f"the listing lacks {case.expected!r}"


@contextmanager
def sources(case: Case, folder: str) -> Iterator[None]:
    """Makes what a plan reads, and keeps it there while the plan runs."""
    if not case.sender:
        with Path(folder, "a").open("wb") as source:
            source.truncate(case.records)
        yield
        return
    command = [sys.executable, "-B", Path(__file__).resolve().with_name("senders.py"), *case.sender.split()]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as sender:
        assert sender.stdout.readline(), "the sender has failed"
        try:
            yield
        finally:
            sender.kill()


def passes(case: Case, rql: Path, capped: bool) -> bool:
    with tempfile.TemporaryDirectory() as name:
        query, listing, errors = (Path(name, file) for file in ("q.rql", "listing", "errors"))
        query.write_text(case.text())
        for number, text in enumerate(case.imports()):
            Path(name, f"{number}.rql").write_text(text)
        command = ["run", "--print=q", "--format=csv"] if case.records or case.sender else ["compile"]
        with sources(case, name), listing.open("w") as out, errors.open("w") as err:
            compiler = subprocess.Popen(
                [rql, *command, query], cwd=name, stdout=out, stderr=err, preexec_fn=cap_resources if capped else None
            )
            _, status, usage = os.wait4(compiler.pid, 0)
            compiler.returncode = os.waitstatus_to_exitcode(status)
        fault = fault_in(case, compiler.returncode, listing, errors.read_text())
    if fault is None and usage.ru_maxrss >> 10 > case.most_mib:
        fault = f"it takes more than {case.most_mib} MiB"
    cost = f"{usage.ru_utime + usage.ru_stime:6.2f} s {usage.ru_maxrss >> 10:5} MiB"
    print(f"{cost}  {case.name}" + (f"\nFAIL {fault}" if fault else ""), flush=True)
    return fault is None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin_dir", type=Path)
    parser.add_argument("only", nargs="*", help="run the cases whose names hold one of these")
    parser.add_argument("--full", action="store_true")
    options = parser.parse_args()

    cases = [
        case
        for case in promised(scale=1 if options.full else 50) + excessive()
        if (options.full or not case.slow) and any(part in case.name for part in options.only or [""])
    ]
    passed = sum(passes(case, options.bin_dir.resolve() / "rql", options.full) for case in cases)
    print(f"{passed} passed, {len(cases) - passed} failed")
    return 0 if cases and passed == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
