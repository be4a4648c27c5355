"""Explanations and profiles."""

import numpy as np
from support import Case

import rql

QUERY = """DECLARE x DOUBLE STREAM a, 1/10
DECLARE gain DOUBLE STREAM setup, 1/10
SELECT x / gain + 2 * 3 AS y STREAM scaled FROM a + setup
SELECT median(x : 5) STREAM calm FROM a"""


class Explaining(Case):
    def test_an_explanation_needs_only_the_constants(self) -> None:
        report = rql.explain(QUERY, {"setup": [8.0]}, streams=["scaled"])
        self.assertIn("(%0 / 8) + 6", str(report))
        self.assertNotIn("median", str(report))
        self.assertIn((3, "x / gain + 2 * 3"), [(each["line"], each["expression"]) for each in report["columns"]])
        simplified = next(each for each in report["passes"] if each["name"] == "simplifyFieldExpressions")
        self.assertEqual([each["expression"] for each in simplified["remarks"]], ["2 * 3"])
        self.assertIn("setup[0]", str(rql.compile(QUERY).explain()))
        self.assertIn("shareColumns is off", str(rql.explain(QUERY, pipeline="reference")))

    def test_a_profile_comes_with_the_result(self) -> None:
        sources = {"a": np.arange(100.0), "setup": [8.0]}
        self.assertIsNone(rql.run(QUERY, sources).profile)
        profile = rql.run(QUERY, sources, profile=True).profile
        assert profile is not None
        rows = [(each["line"], each["activity"], each["subject"]) for each in profile["entries"]]
        self.assertIn((4, "compute", "median(x : 5)"), rows)
        self.assertIn((1, "read", "a"), rows)
        self.assertAlmostEqual(sum(each["share"] for each in profile["entries"]), 1)
        self.assertIn("compute median(x : 5)", str(profile))
