#!/usr/bin/python3
"""Checks that two builds of rql print and store the same bytes, for the examples, conformance cases and edges."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


class Job(NamedTuple):
    name: str
    folder: Path
    arguments: list[str]
    may_fail: bool = False


def example_jobs(scratch: Path) -> list[Job]:
    """Each example with a script that makes its recordings. Every stream is stored, so that all are compared."""
    jobs = []
    for maker in sorted(EXAMPLES.glob("*/make_*.py")):
        folder = Path(shutil.copytree(maker.parent, scratch / maker.parent.name))
        subprocess.run([sys.executable, maker.name], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        # trend.rql only draws what another job exports.
        for query in sorted(set(folder.glob("*.rql")) - {folder / "trend.rql"}):
            query.write_text(query.read_text().replace("DEFAULT VOLATILE", ""))
            jobs.append(Job(f"{folder.name}/{query.name}", folder, ["run", query.name, "--allow-system"]))
    return jobs


def edge_job(scratch: Path) -> Job:
    query = Path(shutil.copy(Path(__file__).with_suffix(".rql"), scratch))
    odd = ["inf", "-inf", "-0.0", "", "1e300", "-1e300", "5e-324", "2147483648", "-2147483649", "1e19", "4e38", "2.5"]
    noise, names = random.Random(1), ["a", "żó", "é", "z"]
    rows = (
        f"{noise.uniform(-1, 1)},{noise.choice(odd) if i % 100 < 20 else noise.gauss(0, 9)},{noise.choice(names)}\n"
        for i in range(5000)
    )
    (scratch / "edges.csv").write_text("x,rough,name\n" + "".join(rows), encoding="utf-8")
    return Job(
        "the edges of arithmetic", scratch, ["run", query.name, "--print=nans", "--print=texts", "--format=jsonl"]
    )


def conformance_job(answers: Path) -> Job:
    expected = json.loads(answers.read_text())
    name = f"{answers.parent.parent.name}/{answers.parent.name}"
    printed = [f"--print={stream}" for stream, facts in expected.get("streams", {}).items() if "records" in facts]
    if not printed:
        return Job(name, answers.parent, ["compile", "query.rql"], "error" in expected)
    arguments = ["run", "query.rql", "--loop", "--duration", expected["duration"], "--format=jsonl", *printed]
    return Job(name, answers.parent, arguments, "run_error" in expected)


def outcome(job: Job, bin_dir: Path) -> dict[str, bytes]:
    """What a job prints, and the records and NULLs that it stores."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(job.folder, Path(scratch, "job")))
        storage = ["--storage", "stored"] if job.arguments[0] == "run" else []
        done = subprocess.run([bin_dir / "rql", *job.arguments, *storage], cwd=folder, capture_output=True, check=False)
        if done.returncode != 0 and not (job.may_fail and done.returncode == 1):
            sys.exit(f"{job.name}: {bin_dir}/rql exits with {done.returncode}: {done.stderr.decode()}")
        # A label tells when and by which libraries its stream was made.
        stored = {file.name: file.read_bytes() for file in folder.glob("stored/*") if file.suffix != ".json"}
    return {"the output": done.stdout, "the refusal": done.stderr if done.returncode else b"", **stored}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin_dirs", nargs=2, type=lambda text: Path(text).resolve(), metavar="BIN_DIR")
    parser.add_argument("--cases", type=Path, help="RetractorDB's conformance cases")
    options = parser.parse_args()

    def compare(job: Job) -> int | None:
        """Gives the number of bytes, if they are the same."""
        one, other = (outcome(job, bin_dir) for bin_dir in options.bin_dirs)
        if differing := sorted(name for name in one | other if one.get(name) != other.get(name)):
            print(f"FAIL {job.name}: {', '.join(differing)}", flush=True)
            return None
        return sum(map(len, one.values()))

    cases = [conformance_job(path) for path in sorted(options.cases.rglob("expected.json"))] if options.cases else []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        examples = example_jobs(Path(scratch))
        sizes = list(pool.map(compare, [edge_job(Path(tempfile.mkdtemp(dir=scratch))), *examples, *cases]))
    print(f"The edges, {len(examples)} examples and {len(cases)} cases: {sizes.count(None)} differ,", end=" ")
    print(f"and the others give the same {sum(filter(None, sizes)):,} bytes")
    return 1 if None in sizes else 0


if __name__ == "__main__":
    sys.exit(main())
