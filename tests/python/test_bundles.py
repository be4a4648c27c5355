"""The projects that `rql new --python` writes."""

import importlib.util
import re
import sys
import unittest
from pathlib import Path

from support import Case

KINDS = ["function", "aggregate", "recurrence", "operator", "reader", "writer", "pass", "column-pass"]


class Projects(Case):
    def setUp(self) -> None:
        super().setUp()
        for kind in KINDS:
            self.shell(f"rql new {kind} my_{kind.replace('-', '_')} --python --into lab")

    def test_each_kind_passes_its_cases(self) -> None:
        # Starting Python takes longer than the cases do, so one command runs them all.
        said = self.shell(
            "cd lab/tests && cp */sample.* . && RQL_PLUGIN_PATH=../rql_lab rql test */*.cases --pipeline lab"
        )
        for kind in {*KINDS} - {"writer"}:
            self.assertIn(f"my_{kind.replace('-', '_')}.cases", said)
        self.assertIn("Wrote the reader", self.shell("rql new reader h5 --python 2>&1"))
        self.assertIn("already exists", self.shell("! rql new pass my_function --python --into lab 2>&1"))

    def test_a_projects_own_tests_run(self) -> None:
        # The tests of the other kinds are the same as one of these. A short search shows that they work.
        tests = [Path(f"lab/tests/test_my_{kind}.py") for kind in ("recurrence", "pass", "writer")]
        for test in tests:
            test.write_text(re.sub(r'"--random", "\d+"(, "--seconds", "8")?', '"--random", "3"', test.read_text()))
        said = self.shell(f"cd lab/tests && {sys.executable} -m unittest {' '.join(test.stem for test in tests)} 2>&1")
        self.assertIn("Ran 5 tests", said)

    @unittest.skipUnless(importlib.util.find_spec("wheel") and importlib.util.find_spec("pip"), "pip cannot build here")
    def test_they_install_as_one_package(self) -> None:
        options = "--no-compile --no-index --no-deps --no-build-isolation"
        self.shell(f"{sys.executable} -m pip install {options} --target packages ./lab")
        self.shell("rm -r lab")
        Path("site.yaml").write_text("extends: [default, lab]")
        listed = self.shell("PYTHONPATH=packages:$PYTHONPATH rql plugins --pipeline site.yaml")
        self.assertEqual(listed.count("rql_lab/my_"), len(KINDS))
