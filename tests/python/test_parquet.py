"""Parquet files, as other programs write them and as they come back from an export."""

import importlib.util
import os
import sys
import unittest
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from support import Case

import rql

HAS_PYARROW = importlib.util.find_spec("pyarrow") is not None
if HAS_PYARROW:
    import pyarrow as pa
    import pyarrow.parquet as pq


def read(path: str, declaration: str = "* STREAM a") -> Any:
    return rql.run(f"DECLARE {declaration} FILE '{path}'", streams=["a"])["a"]


def everything(stream: Any) -> tuple[Any, ...]:
    clock = None if stream.clock is None else [each.isoformat() for each in stream.to_pandas().index]
    return stream.interval, stream.index.tolist(), clock, {name: stream[name].tolist() for name in stream}


class WithoutPyarrow(Case):
    def test_the_message_says_what_to_install(self) -> None:
        Path("hidden").mkdir()
        Path("hidden/pyarrow.py").write_text("raise ImportError('no pyarrow here')")
        Path("a.parquet").write_bytes(b"PAR1")
        said = self.shell("! PYTHONPATH=hidden:$PYTHONPATH rql declare a.parquet 2>&1")
        self.assertIn("pip install pyarrow", said)
        self.assertNotIn("Traceback", said)

    def test_other_files_need_no_python(self) -> None:
        Path("a.csv").write_text("v\n1\n")
        Path("q.rql").write_text("DECLARE * STREAM a, 1 FILE 'a.csv'")
        self.shell("export RQL_PYTHON=/bin/false; rql run q.rql --export a=b.csv && rql plugins | grep parquet")


@unittest.skipUnless(HAS_PYARROW, "pyarrow is not installed")
class Parquet(Case):
    def test_a_frame_gives_what_it_does_as_a_source(self) -> None:
        values = {"n": pd.array([1, None, 3, 4], "Int32"), "v": [np.nan, 0.5, 1, 2], "s": ["żółw", None, "", "a"]}
        values |= {"f": np.arange(4, dtype="f4"), "b": [True, False] * 2, "c": pd.Categorical([*"xyyx"])}
        steps = np.array([0, 1, 2, 5])
        dates = pd.DatetimeIndex(np.datetime64("2024-03-31T00:00") + steps * np.timedelta64(30, "m"))
        for index in [
            dates,
            dates.tz_localize("UTC").tz_convert("Europe/Warsaw").rename("taken"),
            pd.to_timedelta(steps * 20, "ms"),
            pd.Index(steps / 4, name="time"),
            pd.RangeIndex(10, 14, name="t"),
            pd.period_range("2024-03-01", periods=4, freq="D"),
        ]:
            with self.subTest(index):
                frame = pd.DataFrame(values, index)
                frame.to_parquet("a.parquet", row_group_size=3)
                given = rql.run("DECLARE * STREAM a", {"a": frame}, streams=["a"])["a"]
                self.assertEqual(everything(read("a.parquet")), everything(given))
                self.assertEqual(read("a.parquet").schema.fields, given.schema.fields)
                self.assertEqual(read("a.parquet", "v DOUBLE STREAM a")["v"].tolist(), given["v"].tolist())
        pd.DataFrame({"v": [1, 2, 3]}, [0, 5, 7]).to_parquet("a.parquet")
        self.assertEqual(read("a.parquet", "* STREAM a, 1").array.tolist(), [[1], [2], [3]])

    def test_arrows_types(self) -> None:
        columns = {
            "date": [date(2024, 3, 1)] * 3,
            "time": [time(9), time(10), time(12)],
            "v": [[1, None], None, [3, 4]],
            "p": [{"x": 1}, None, {"x": 2}],
            "d": [Decimal("1.25"), None, Decimal(2)],
            "ragged": [[1], [], [1, 2]],
        }
        pq.write_table(pa.table(columns), "a.parquet")
        a = read("a.parquet")
        self.assertEqual(
            (a.interval, str(a.clock[0])[:16], [*a]), (3600, "2024-03-01T09:00", ["v_0", "v_1", "p_x", "d"])
        )
        a = read("a.parquet", "v INTEGER[2], p_x DOUBLE, d DOUBLE STREAM a")
        self.assertEqual(a.array.tolist(), [[1, None, 1, 1.25], [None] * 4, [None] * 4, [3, 4, 2, 2]])
        with self.refused("its lists have no one length"):
            read("a.parquet", "ragged DOUBLE STREAM a, 1h")

    @unittest.skipUnless(importlib.util.find_spec("polars"), "Polars is not installed")
    def test_polars_files_are_lined_up_as_the_same_csv_files_are(self) -> None:
        import polars

        Path("a.csv").write_text("time,v\n2024-03-01T09:00:00Z,1\n2024-03-01T10:00:00Z,\n2024-03-01T12:00:00Z,3\n")
        Path("b.csv").write_text("time,w\n2024-03-01T11:00:00+01:00,5\n2024-03-01T13:00:00+01:00,7\n")
        polars.read_csv("a.csv", try_parse_dates=True).write_parquet("a.parquet")
        polars.read_csv("b.csv").write_parquet("b.parquet")
        query = """DECLARE v DOUBLE STREAM a, 1h FILE 'a.{0}' WITH (time = 'time')
                   DECLARE w DOUBLE STREAM b, 1h FILE 'b.{0}' WITH (time = 'time')
                   SELECT v AS v, w AS w STREAM x FROM a + b"""
        ours, csv = (everything(rql.run(query.format(kind))["x"]) for kind in ("parquet", "csv"))
        self.assertEqual(ours, csv)
        self.assertEqual(ours[1::2], ([1, 2, 3], {"v": [None, None, 3], "w": [5, None, 7]}))

    def test_an_export_reads_back_as_the_stored_stream_does(self) -> None:
        Path("a.csv").write_text("n,s\n1,żółw\n,b\n3,\n4,d\n5,e\n")
        Path("q.rql").write_text(
            """DECLARE n INTEGER, s STRING[9] STREAM a, 1/360 FILE 'a.csv' WITH (start = '2024-03-01T09:00+05:30')
               SELECT n AS n, s AS s, to_float(n) AS f, AVG(n : 2) AS r STREAM dense FROM a
               SELECT n AS n STREAM sparse FROM a WHERE n = 3 OR n = 5
               SELECT * STREAM wide FROM around(a0, -150, 150)
               SELECT n STREAM a0 FROM a"""
        )
        self.shell(
            "rql run q.rql " + " ".join(f"--export {name}={name}.parquet" for name in ("dense", "sparse", "wide"))
        )
        for name in "dense", "sparse", "wide":
            with self.subTest(name):
                exported, stored = read(f"{name}.parquet"), read(name)
                self.assertEqual(exported.schema.fields, stored.schema.fields)
                self.assertEqual(everything(exported)[::3], everything(stored)[::3])
                self.assertEqual(exported.index.tolist(), stored.index.tolist())
                self.assertEqual(exported.to_pandas().index.tz, stored.to_pandas().index.tz)
                self.assertLessEqual(np.abs(exported.clock - stored.clock).max().astype(int), 1)
        table = pq.read_table("sparse.parquet")
        self.assertEqual((table.column_names, table["index"].to_pylist()), (["index", "time", "clock", "n"], [2, 4]))
        self.assertEqual(pq.read_table("wide.parquet").num_columns, 4)

        self.shell("rql cat dense -o exact.parquet --with exact=true --with compression=zstd")
        self.assertEqual(pq.read_table("exact.parquet")["r"][2].as_py(), {"numerator": 7, "denominator": 2})

    def test_pauses_are_kept(self) -> None:
        Path("a.txt").write_text("1 2")
        for hour in 10, 11:
            Path("q.rql").write_text(f"""DECLARE v DOUBLE STREAM a, 1 FILE 'a.txt' WITH (start = '2024-03-01T{hour}:00')
                                         SELECT v AS time STREAM b FROM a""")
            self.shell("rql run q.rql --append")
        self.shell("rql cat b -o b.parquet")
        a = read("b.parquet")
        self.assertEqual([str(each)[11:19] for each in a.clock], ["10:00:00", "10:00:01", "11:00:00", "11:00:01"])
        self.assertEqual(a["time_2"].tolist(), [1, 2, 1, 2])

    def test_a_live_stream_that_begins_late_has_its_senders_dates(self) -> None:
        Path("a.csv").write_text("t,v\n2024-03-01T09:00:00,1\n2024-03-01T09:00:01,2\n")
        Path("q.rql").write_text("""DECLARE v DOUBLE STREAM a, 1 FILE '-' WITH (format = 'csv', time = 't')
                                    SELECT AVG(v : 2) STREAM b FROM a""")
        self.shell("cat a.csv | rql run q.rql --export b=b.parquet")
        self.assertEqual([str(each) for each in pq.read_table("b.parquet")["clock"]], ["2024-03-01 09:00:01"])
        self.assertNotIn(b"rql.pauses", pq.read_metadata("b.parquet").metadata)

    def test_a_clock_that_is_wrong_for_a_while(self) -> None:
        years = [2024] * 3 + [2000] * 3 + [2024] * 3
        Path("a.csv").write_text("t,v\n" + "".join(f"{year}-03-01T10:00:0{k},{k}\n" for k, year in enumerate(years)))
        Path("q.rql").write_text("""DECLARE v DOUBLE STREAM a, 1 FILE '-' WITH (format = 'csv', time = 't')
                                    SELECT v STREAM b FROM a""")
        self.shell("cat a.csv | rql run q.rql --export b=b.parquet")
        self.assertEqual([each.year for each in pq.read_table("b.parquet")["clock"].to_pylist()], years)

    def test_pyarrow_outlasts_the_export_that_loads_it(self) -> None:
        Path("a.txt").write_text("1 2")
        Path("q.rql").write_text("DECLARE v DOUBLE STREAM a, 1 FILE 'a.txt'")
        Path("many.py").write_text("""from rql.__main__ import run_command
for _ in range(5):
    assert run_command(["run", "q.rql", "--export", "a=a.parquet"]) == 0""")
        self.shell(f"'{sys.executable}' many.py")
        self.assertEqual(pq.read_table("a.parquet")["v"].to_pylist(), [1, 2])

    def test_a_damaged_file(self) -> None:
        pq.write_table(pa.table({"v": [1.0, 2]}), "a.parquet")
        os.truncate("a.parquet", 40)
        with self.refused("a.parquet: error: reader 'parquet' failed: Parquet magic bytes not found"):
            read("a.parquet")
