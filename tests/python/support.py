"""What the tests of the Python package share."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import rql

SOURCE = Path(__file__).resolve().parents[2]
os.environ["RQL_PYTHON"] = sys.executable
# A shell starts a background job with Ctrl-C ignored, and some tests wait for that signal.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Case(unittest.TestCase):
    """Each test has an empty working directory."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def shell(self, command: str) -> str:
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    @contextlib.contextmanager
    def refused(self, reason: str) -> Iterator[None]:
        with self.subTest(reason), self.assertRaises(rql.Error) as caught:
            yield
        if hasattr(caught, "exception"):
            self.assertIn(reason, str(caught.exception))
            self.assertEqual(caught.exception.diagnostics[-1]["severity"], "error")

    def assert_same_records(self, pieces: Sequence[Any], whole: Any) -> None:
        """The pieces of a stream, joined, have the whole's indices, NULLs and bits."""
        self.assertGreater(len(whole.index), 0)
        np.testing.assert_array_equal(np.concatenate([piece.index for piece in pieces]), whole.index)
        for field in whole:
            nulls = np.concatenate([np.ma.getmaskarray(piece[field]) for piece in pieces])
            np.testing.assert_array_equal(nulls, np.ma.getmaskarray(whole[field]))
            stored = b"".join(np.asarray(piece.raw(field)).tobytes() for piece in pieces)
            self.assertTrue(stored == np.asarray(whole.raw(field)).tobytes(), f"{whole.name}.{field} differs")


def push_at_random(session: Any, sources: Mapping[str, Any], seed: int, most: int) -> list[Any]:
    """Pushes each source in chunks of its own random lengths, some of them empty, and gives every result."""
    random, done, results = np.random.default_rng(seed), dict.fromkeys(sources, 0), []
    while any(done[name] < len(values) for name, values in sources.items()):
        chunks = {}
        for name, values in sources.items():
            chunks[name] = values[done[name] : done[name] + random.integers(random.choice([3, most]))]
            done[name] += len(chunks[name])
        results.append(session.push(chunks))
    return results
