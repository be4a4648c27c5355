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

    def assert_all_are_deployed(self, surroundings: str) -> None:
        Path("site.yaml").write_text("extends: [default, lab]")
        listed = self.shell(f"{surroundings} rql plugins --pipeline site.yaml")
        self.assertEqual(listed.count("rql_lab/my_"), len(KINDS))

    def test_each_kind_passes_its_own_tests(self) -> None:
        # A short search shows that the tests work.
        for test in Path("lab/tests").glob("*.py"):
            test.write_text(re.sub(r'"--random", "\d+"(, "--seconds", "8")?', '"--random", "3"', test.read_text()))
        said = self.shell(f"cd lab && {sys.executable} -m unittest discover tests 2>&1")
        self.assertIn("Ran 14 tests", said)
        self.assert_all_are_deployed("RQL_PLUGIN_PATH=lab/rql_lab")
        self.assertIn("already exists", self.shell("! rql new pass my_function --python --into lab 2>&1"))

    @unittest.skipUnless(importlib.util.find_spec("wheel") and importlib.util.find_spec("pip"), "pip cannot build here")
    def test_they_install_as_one_package(self) -> None:
        self.shell(f"{sys.executable} -m pip install --no-index --no-deps --no-build-isolation --target packages ./lab")
        self.shell("rm -r lab")
        self.assert_all_are_deployed("PYTHONPATH=packages:$PYTHONPATH")
