"""Readers and writers in Python."""

import os
from collections import UserDict
from datetime import datetime, timedelta, timezone
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from support import Case

import rql

PLUGIN = '''import fcntl, numpy as np, rql

@rql.reader(".npz")
def npz(path, gain=1.0):
    """Reads arrays."""
    with np.load(path) as file:
        yield rql.Header(interval=1 / file["rate"], start=str(file["start"]))
        for first in range(0, len(file["x"]), 2):
            yield {"x (mV)": gain * file["x"][first : first + 2], "max": file["word"][first : first + 2]}

@rql.writer(".npz")
def save(path, batches, key="values"):
    with open(path, "wb") as file:
        # HDF5 does this.
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    parts = list(batches)
    if key == "bad":
        raise KeyError(key)
    if any(np.ma.is_masked(part.array) for part in parts):
        batches.warn("NULLs are lost")
    columns = {key: "array", "index": "index", "clock": "clock"}
    np.savez(path, **{name: np.concatenate([getattr(part, of) for part in parts]) for name, of in columns.items()})
'''


def read(declaration: str, *batches: Any, clause: str = "", **options: Any) -> Any:
    """What a declaration makes of a file whose reader gives these batches."""
    Path("a.tab").touch()
    plugin = rql.reader(".tab", name="tab")(lambda path: iter(batches))
    return rql.run(f"DECLARE {declaration} FILE 'a.tab' {clause}", plugins=[plugin], streams=["a"], **options)["a"]


def lists(stream: Any) -> dict[str, Any]:
    return {name: stream[name].tolist() for name in stream}


class Readers(Case):
    def test_a_group_within_a_table_is_no_column(self) -> None:
        batch = UserDict(x=[1.5, 2.5], meta=UserDict(a=[], b=[]))
        self.assertEqual(lists(read("* STREAM a, 1", batch)), {"x": [1.5, 2.5]})
        with self.refused("it is a table of its own"):
            read("meta STRING[1] STREAM a, 1", batch)

    def test_the_command_declares_and_reads_with_options(self) -> None:
        Path("site.py").write_text(PLUGIN)
        np.savez("a.npz", rate=360, start="2024-03-01T09:00+01:00", x=[1, 2, 3], word=["a", "b", "żółw"])
        declaration = "DECLARE x_mV DOUBLE, max_ STRING[7] STREAM a, 1/360 FILE 'a.npz'"
        self.assertEqual(self.shell("rql declare a.npz --plugin site.py"), declaration + "\n")
        a = rql.run(declaration + " WITH (gain = 2)", plugins=["site.py"], streams=["a"])["a"]
        self.assertEqual(lists(a), {"x_mV": [2, 4, 6], "max_": ["a", "b", "żółw"]})
        self.assertEqual(a.to_pandas().index[0].isoformat(), "2024-03-01T09:00:00+01:00")
        with self.refused("declares an interval of 1/1 s"):
            rql.run(declaration.replace("1/360", "1"), plugins=["site.py"], streams=["a"])
        with self.refused("did you mean 'gain'?"):
            rql.compile(declaration + " WITH (gian = 2)", plugins=["site.py"])

    def test_every_form_of_batch(self) -> None:
        masked = np.ma.masked_array([[3, 4], [5, 6]], [[0, 1], [0, 0]])
        batches = {"v": [[1, 2]], "n": [7]}, {"n": [None, 9.0], "v": masked}, {"v": [], "n": []}
        a = read("n INTEGER, v FLOAT[2] STREAM a, 1", *batches)
        self.assertEqual(lists(a), {"n": [7, None, 9], "v": [[1, 2], [3, None], [5, 6]]})
        self.assertEqual(read("p BYTE, q DOUBLE STREAM a, 1", masked).array.tolist(), [[3, None], [5, 6]])
        frame = pd.DataFrame({"V": [1, np.nan], "other": ["x", "y"]})
        self.assertEqual(lists(read("v INTEGER STREAM a, 1", frame)), {"v": [1, None]})
        self.assertEqual(lists(read("* STREAM a, 1", {"s": [None]}, {"s": ["long"]})), {"s": [None, "long"]})

    def test_a_star_takes_types_that_hold_every_batch(self) -> None:
        first = {"small": [1], "wide": [1], "half": [1], "late": [None], "never": [None]}
        a = read("* STREAM a, 1", first, {"small": [2], "wide": [2**31], "half": [0.5], "late": [3], "never": [None]})
        self.assertEqual([each.type for each in a.schema.fields], ["INTEGER", "DOUBLE", "DOUBLE", "INTEGER", "DOUBLE"])

    def test_a_function_may_return_its_table(self) -> None:
        Path("a.tab").touch()
        plugin = rql.reader(".tab")(lambda path: (rql.Header(timedelta(milliseconds=20), origin=5), {"x": [1, 2]}))
        a = rql.run("DECLARE * STREAM a FILE 'a.tab'", plugins=[plugin], streams=["a"])["a"]
        self.assertEqual((a.interval, a.index.tolist(), a["x"].tolist()), (Fraction(1, 50), [5, 6], [1, 2]))

    def test_times_place_the_rows_across_batches(self) -> None:
        start = datetime(2024, 3, 1, tzinfo=timezone.utc)
        batches = [{"when": [start + timedelta(seconds=s) for s in part], "v": part} for part in ([0, 1], [4], [5, 7])]
        a = read("* STREAM a", *batches, clause="WITH (time = 'when')")
        self.assertEqual(
            (a["v"].tolist(), str(a.clock[1])[:19]), ([0, 1, None, None, 4, 5, None, 7], "2024-03-01T00:00:01")
        )
        table = {"t": [0, 500, 1500], "v": [1, 2, 3]}
        self.assertEqual(read("v DOUBLE STREAM a, 1", table, clause="WITH (time = false)")["v"].tolist(), [1, 2, 3])
        self.assertEqual(read("* STREAM a", table, clause="WITH (time_unit = 'ms')")["v"].tolist(), [1, 2, None, 3])
        with self.refused("column 't' does not go forward at row 3"):
            read("v DOUBLE STREAM a, 1", {"t": [0, 1], "v": [1, 2]}, {"t": [2, 2], "v": [1, 2]})

    def test_nothing_is_cut_or_retyped(self) -> None:
        for reason, fields, batches in [
            ("in row 2, field 'n' is INTEGER, but it was given 1.5", "n INTEGER", [{"n": [1]}, {"n": [2, 1.5]}]),
            ("from 0 to 255, but it was given 256", "n BYTE", [{"n": [1, 256]}]),
            ("cannot hold the integer 9007199254740993", "n DOUBLE", [{"n": [2**53 + 1]}]),
            ("'abc' takes 3 bytes", "s STRING[2]", [{"s": np.array([b"abc"])}]),
            ("holds a zero byte", "s STRING[4]", [{"s": np.array([b"a\0c"])}]),
            ("field 'n' is DOUBLE, but the array is of <U1", "n DOUBLE", [{"n": ["1"]}]),
            ("there is no column 'nn'", "m DOUBLE, nn DOUBLE", [{"m": [1], "n": [1]}]),
            ("2 of them for 1 slots", "x DOUBLE", [{"m": [1], "n": [1]}]),
            ("have 3 values, but its field has 2", "v DOUBLE[2]", [{"v": [[1, 2, 3]]}]),
            ("2 values at first, and later 3", "v DOUBLE[2]", [{"v": [[1, 2]]}, {"v": [[1, 2, 3]]}]),
            ("'n' has 1 rows, but 'm' has 2", "m DOUBLE, n DOUBLE", [{"m": [1, 2], "n": [1]}]),
            ("'n' is in some of its batches", "m DOUBLE", [{"m": [1]}, {"m": [1], "n": [1]}]),
            ("its interval, -1,", "m DOUBLE", [rql.Header(interval=-1), {"m": [1]}]),
            ("its header has 'noon' for a time", "m DOUBLE", [rql.Header(start="noon"), {"m": [1]}]),
        ]:
            with self.refused(reason):
                read(f"{fields} STREAM a, 1", *batches)
        with self.assertWarnsRegex(rql.Warning, "in row 1"):
            a = read("n BYTE STREAM a, 1", {"n": [1, 256, 2.5, 3]}, on_bad_value="null")
        self.assertEqual(a["n"].tolist(), [1, None, None, 3])

    def test_an_exception_names_the_reader_and_the_file_is_closed(self) -> None:
        closed = []

        @rql.reader(".tab")
        def endless(path: str, fails: bool = False) -> Any:
            try:
                while True:
                    yield {"v": np.ones(50_000)}
                    assert not fails, "a torn page"
            finally:
                closed.append(path)

        Path("a.tab").touch()
        query = "DECLARE v DOUBLE STREAM a, 1 FILE 'a.tab'"
        self.assertEqual(len(rql.run(query, plugins=[endless], streams=["a"], duration=3)["a"].index), 3)
        self.assertEqual(closed, ["a.tab"])
        with self.assertRaisesRegex(rql.Error, r"(?s)reader 'endless' failed: AssertionError: a torn page.*in endless"):
            rql.run(query + " WITH (fails = true)", plugins=[endless], streams=["a"], duration=10**6)

    def test_misuse(self) -> None:
        for misuse in lambda: rql.reader(len), lambda: rql.reader("h5"), lambda: rql.writer(".a")(lambda path: None):
            self.assertRaises(TypeError, misuse)


class Writers(Case):
    def setUp(self) -> None:
        super().setUp()
        Path("site.py").write_text(PLUGIN)
        Path("a.txt").write_text("1 2 NULL 4")
        Path("q.rql").write_text("""DECLARE v DOUBLE STREAM a, 1/2 FILE 'a.txt' WITH (start = '2024-03-01T09:00')
                                    SELECT v AS v STREAM b FROM a > 1 VOLATILE""")

    def test_an_export_has_indices_nulls_and_the_clock(self) -> None:
        said = self.shell("rql run q.rql --plugin site.py --export b=b.npz --with key=v 2>&1")
        self.assertIn("warning: NULLs are lost", said)
        with np.load("b.npz") as file:
            np.testing.assert_array_equal(file["v"][:, 0], [1, 2, np.nan, 4])
            self.assertEqual(file["index"].tolist(), [1, 2, 3, 4])
            self.assertEqual(file["clock"][0], np.datetime64("2024-03-01T09:00:00.5"))
        self.assertEqual(sorted(os.listdir()), ["a.txt", "b.npz", "q.rql", "site.py"])

    def test_a_failed_export_leaves_the_earlier_file(self) -> None:
        Path("b.npz").write_text("earlier")
        Path("bad.txt").write_text("1 2 x")
        Path("lazy.py").write_text("import rql\nw = rql.writer('.npz')(lambda path, batches: open(path, 'w').close())")
        for options, reason in [
            ("--plugin site.py --with key=bad", r"(?s)writer 'save' failed: KeyError: 'bad'.*site.py\", line"),
            ("--plugin site.py --source a=bad.txt", "bad.txt"),
            ("--plugin lazy.py", "it returned before it had taken all the records"),
        ]:
            self.assertRegex(self.shell(f"! rql run q.rql --export b=b.npz {options} 2>&1"), reason)
            self.assertEqual(Path("b.npz").read_text(), "earlier")
            self.assertEqual([name for name in os.listdir() if name.startswith(".")], [])
