"""Uses the Python package as a program written for this release would. usage: client.py PLUGIN_DIR"""

import sys
from fractions import Fraction

import numpy as np

import rql

query = """DECLARE x DOUBLE STREAM a, 1/4
           LET STEP = 1
           SELECT slew(x, ?STEP) AS y STREAM b FROM a"""
samples = np.ma.masked_invalid([4, 4, np.nan, 4])
options = {"plugins": [f"{sys.argv[1]}/libslew.so"], "set": {"STEP": 4}}

whole = rql.run(query, {"a": samples}, **options)["b"]
assert whole["y"].tolist() == [1, 2, None, 3]
assert (whole.index.tolist(), whole.time.tolist()) == ([0, 1, 2, 3], [0, 0.25, 0.5, 0.75])
assert (whole.interval, whole.origin) == (Fraction(1, 4), 0)

session = rql.compile(query, **options).start()
assert [session.push({"a": chunk})["b"]["y"].tolist() for chunk in (samples[:1], samples[1:])] == [[1], [2, None, 3]]

stored = rql.load("artifacts/window")
assert (stored.origin, stored["peak"].tolist()[:4]) == (2, [4, 5, 5, 7])

try:
    rql.run(query, {"c": samples}, **options)
except rql.Error as error:
    assert [each["severity"] for each in error.diagnostics] == ["error"]
else:
    sys.exit("an unknown stream was accepted")
