#!/usr/bin/env python3
"""Runs RetractorDB's sample plans, compares every stored byte with the samples', and reads both with `rql cat`.

Usage: artifacts.py SHARED BIN_DIR
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

INDEX_HEADER = 8


def files_under(root: Path) -> dict[Path, bytes]:
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def as_specified(files: dict[Path, bytes]) -> dict[Path, bytes]:
    """The samples come from a release that wrote a time into each index, and an index for a memory stream."""
    specified = {}
    for path, content in files.items():
        if path.suffix != ".meta":
            specified[path] = content
        elif b"TYPE MEMORY" not in files.get(path.with_suffix(".desc"), b""):
            specified[path] = bytes(INDEX_HEADER) + content[INDEX_HEADER:]
    return specified


def shell(command: str, folder: Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, shell=True, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)


def faults_of(sample: Path, folder: Path) -> list[str]:
    shutil.copytree(sample, folder, ignore=shutil.ignore_patterns("expected"), copy_function=shutil.copyfile)
    folder.chmod(0o700)
    theirs = files_under(sample / "expected")
    expected = files_under(folder) | as_specified(theirs)
    faults = []
    # The second run finds the first one's files, and must leave the same again.
    for run in ("first", "second"):
        outcome = shell((sample / "command").read_text(), folder)
        if outcome.returncode or outcome.stdout or outcome.stderr:
            return [f"{run} run: exit {outcome.returncode}, {outcome.stdout + outcome.stderr!r}"]
        got = files_under(folder)
        faults += [
            f"{run} run: {path} is {got.get(path)!r}, not {expected.get(path)!r}"
            for path in sorted(got.keys() | expected.keys())
            if got.get(path) != expected.get(path)
        ]
    for stream in (path.with_suffix("") for path in expected if path.suffix == ".meta"):
        if stream.with_suffix(".desc") in expected:
            # The samples have no label to say at which index they begin.
            reading = f"rql cat {stream} --origin 0 --format jsonl"
            ours, original = (shell(reading, at) for at in (folder, sample / "expected"))
            if original.returncode or not original.stdout or ours.stdout != original.stdout:
                faults.append(f"rql cat {stream} gives {original.stdout + original.stderr!r} for the sample")
    return faults


def main() -> int:
    shared, programs = (Path(argument).resolve() for argument in sys.argv[1:])
    os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    samples = sorted(path.parent for path in (shared / "artifacts").glob("*/command"))
    matching = 0
    with tempfile.TemporaryDirectory() as scratch:
        for sample in samples:
            faults = faults_of(sample, Path(scratch) / sample.name)
            matching += not faults
            for fault in faults:
                print(f"{sample.name}: {fault}")
    print(f"{matching} of {len(samples)} samples match byte for byte")
    return 0 if samples and matching == len(samples) else 1


if __name__ == "__main__":
    sys.exit(main())
