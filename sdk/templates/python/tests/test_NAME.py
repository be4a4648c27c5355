"""Checks the plugin @NAME@ with the `rql` command, in the folder of its example."""

import subprocess
@IF writer@import tempfile
import unittest
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "@NAME@"
PLUGIN = FOLDER.parents[1] / "rql_@BUNDLE@" / "@NAME@.py"


class Plugin(unittest.TestCase):
    def rql(self, *arguments):
        done = subprocess.run(["rql", *arguments, "--plugin", PLUGIN], cwd=FOLDER, capture_output=True, text=True)
        if done.returncode != 0:
            self.fail("\n" + done.stdout + done.stderr)

@IF pass column-pass function aggregate recurrence operator source@    def test_cases(self):
@IF pass column-pass function aggregate recurrence operator source@        self.rql("test", "@NAME@.cases")
@IF pass column-pass function aggregate recurrence operator@
@IF pass column-pass function aggregate recurrence operator@    def test_random_plans(self):
@IF function aggregate recurrence operator@        """Holds the function to the laws of its form, and to the same bits in any batches and threads."""
@IF function aggregate recurrence operator@        self.rql("verify", "--random", "50")
@IF pass column-pass@        """Shows the smallest query whose result the pass changes. --Werror also fails a pass that never acts."""
@IF pass column-pass@        self.rql("verify", "--random", "3000", "--seconds", "8", "--Werror", "--from", "@NAME@.cases")
@IF writer@    def test_example(self):
@IF writer@        with tempfile.TemporaryDirectory() as folder:
@IF writer@            written = Path(folder, "written.@NAME@")
@IF writer@            self.rql("run", "example.rql", "--export", f"doubled={written}")
@IF writer@            self.assertEqual(written.read_text(), (FOLDER / "expected.txt").read_text())
