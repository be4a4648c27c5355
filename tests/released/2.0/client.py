"""Uses the Python package as a program written for this release would. usage: client.py PLUGIN_DIR"""

import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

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

sparse = rql.load("artifacts/sparse")
assert (sparse.index.tolist(), sparse["b"].tolist()) == ([1, 2, 5, 7], [4, None, 1, 6])
assert sparse.clock[0] == np.datetime64("2024-03-31T00:00")
assert rql.load("artifacts/excerpts").array.shape == (8, 2, 3)

with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    (scratch / "a.words").write_text("a four ab abcdefgh")
    (scratch / "q.rql").write_text("""DECLARE * STREAM a FILE 'a.words'
        SELECT scaled(x, 3), spread(x : 2), tally(x, 10) AS t, smooth(x), x / 2.0, x / 4.0 STREAM b FROM a""")
    command = ["run", "q.rql", "--plugin", Path("lab.py").resolve(), "--export", "b=b.rows"]
    done = subprocess.run([sys.executable, "-Bm", "rql", *command], cwd=scratch, capture_output=True, text=True)
    assert done.returncode == 0 and "halved" in done.stderr and "quartered" in done.stderr, done.stderr
    rows = (scratch / "b.rows").read_text().splitlines()
    assert rows == ["12 3 15 2 2.75 2 1", "6 2 17 3 4 1 0.5", "24 6 25 4 6.5 4 2"], rows

try:
    rql.run(query, {"c": samples}, **options)
except rql.Error as error:
    assert [each["severity"] for each in error.diagnostics] == ["error"]
else:
    sys.exit("an unknown stream was accepted")
