"""Tables with times, and those of pandas, Arrow and Polars."""

import gc
import importlib.util
import unittest
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from support import Case
from test_arrays import through

import rql

HOURLY = """DECLARE v DOUBLE STREAM a, 1h
            DECLARE w DOUBLE STREAM b, 1h
            SELECT v - w AS d STREAM x FROM a + b"""
MIXED = """DECLARE n INTEGER, v DOUBLE, s STRING[20] STREAM a, 1/2
           SELECT n AS n, v AS v, s AS s, AVG(n : 1) AS r STREAM x FROM a"""
RECORDS: dict[str, Any] = {"n": [1, None, 3], "v": [None, 0.5, 1.5], "s": ["żółw", "more than 12 bytes", None]}
RESULT = {"time": [0, 0.5, 1], **RECORDS, "r": [1, None, 3]}


def needs(module: str) -> Callable[[Any], Any]:
    return unittest.skipUnless(importlib.util.find_spec(module), f"{module} is not installed")


def hours(*numbers: float, zone: str | None = None) -> Any:
    return pd.DatetimeIndex(pd.Timestamp("2024-03-01", tz=zone) + pd.to_timedelta(numbers, "h"))


class Times(Case):
    def test_tables_are_lined_up_by_their_times(self) -> None:
        forms: list[Any] = [
            lambda name, values, at: pd.DataFrame({name: values}, index=at),
            lambda name, values, at: pd.Series(values, index=at),
            lambda name, values, at: pd.Series(values, index=at.to_period("60min")),
            lambda name, values, at: pd.Series(values, index=pd.MultiIndex.from_product([["probe"], at])),
            lambda name, values, at: {name: pd.Series(values, index=at)},
            lambda name, values, at: pd.DataFrame({name: values, "when": at}),
            lambda name, values, at: {name: values, "time": list(at.to_pydatetime())},
            lambda name, values, at: np.rec.fromarrays(
                [values, at.values.astype("M8[m]")], dtype=[(name, "f8"), ("taken", "M8[m]")]
            ),
        ]
        for form in forms:
            sources = {"a": form("v", [1, 2, 3], hours(9, 10, 11)), "b": form("w", [2, 3, 4], hours(10, 11, 12))}
            stream = rql.run(HOURLY, sources)["x"]
            self.assertEqual((stream["d"].tolist(), stream.index.tolist(), stream.origin), ([0, 0], [1, 2], 1))
            np.testing.assert_array_equal(stream.clock, hours(10, 11).values)
            self.assertEqual(stream.to_pandas()["d"].to_dict(), dict.fromkeys(hours(10, 11), 0))

    def test_zones_unix_times_and_seconds(self) -> None:
        a = pd.Series([1, 2, 3], hours(10, 11, 12, zone="Europe/Warsaw"))
        unix = int(hours(10, zone="UTC")[0].timestamp()) + 3600 * np.arange(3)
        times: Any
        for times in unix, unix * 1e3, unix * 10**9 + 1:
            stream = rql.run(HOURLY, {"a": a, "b": {"w": [2, 3, 4], "timestamp": times}})["x"]
            self.assertEqual(stream["d"].tolist(), [0, 0])
            self.assertEqual(stream.to_pandas().index[0].isoformat(), "2024-03-01T11:00:00+01:00")
        for times in [3600, 7200], np.array([1, 2], "m8[h]"):
            stream = rql.run(HOURLY, {"a": [1, 2, 3], "b": {"w": [2, 3], "time": times}})["x"]
            self.assertEqual((stream["d"].tolist(), stream.index.tolist(), stream.clock), ([0, 0], [1, 2], None))

    def test_a_result_keeps_its_times_as_a_source(self) -> None:
        late = rql.run("DECLARE w DOUBLE STREAM a, 1h\nSELECT a[0] AS w STREAM x FROM a > 1", {"a": [2, 3]})["x"]
        for source in late, late.to_pandas():
            self.assertEqual(rql.run(HOURLY, {"a": [1, 2, 3], "b": source})["x"]["d"].tolist(), [0, 0])

    def test_gaps_are_null_and_jitter_loses_nothing(self) -> None:
        def placed(*numbers: float) -> Any:
            source = pd.Series(range(len(numbers)), hours(*numbers))
            return rql.run("DECLARE v INTEGER STREAM a, 1h", {"a": source}, streams="a")["a"]["v"].tolist()

        self.assertEqual(placed(0, 1.1, 3.9), [0, 1, None, None, 2])
        self.assertEqual(placed(0.3, 0.7, 2.3, 2.7), [0, 1, 2, 3])

    def test_times_that_place_no_rows_are_refused(self) -> None:
        for times, reason in [
            ([2, 1, 0], "does not go forward at row 1"),
            ([0, 1, 1], "does not go forward at row 2"),
            ([0, 0.1, 0.2], "declare an interval shorter than 1 s"),
            ([0, None, 2], "holds no dates or seconds"),
            ([0, np.nan, 2], "has no time at row 1"),
            (["09:00", "10:00", "11:00"], "pandas.to_datetime"),
            ([0, 1000, 2000], "may not be in seconds"),
            ([0, 1, 1e12], "spreads 3 rows"),
            ([0, 1], "does not have 3 times"),
        ]:
            with self.refused(reason):
                through("v INTEGER", {"v": [1, 2, 3], "time": times})
        with self.refused("both 'began' and 'ended'"):
            through("v INTEGER", {"v": [1], "began": hours(1), "ended": hours(2)})
        with self.refused("different times"):
            through("v INTEGER, w INTEGER", {"v": pd.Series([1], hours(1)), "w": pd.Series([1], hours(2))})
        self.assertEqual(through("time DOUBLE", {"time": [5, 1]}), [[5, 1]])

    def test_chunks_with_times(self) -> None:
        a, b = pd.Series([1, 2, 3, 5], hours(9, 10, 11, 13)), pd.Series([2, 3, 4, 5], hours(10, 11, 12, 13))
        plan = rql.compile(HOURLY)
        whole, session = plan.run({"a": a, "b": b})["x"], plan.start()
        results = [session.push({"a": a.iloc[:3]}), session.push({"b": b})]
        with self.refused("at or before"):
            session.push({"a": a.iloc[1:]})
        with self.refused("some have none"):
            session.push({"a": [1]})
        results += [session.push({"a": a.iloc[3:]}), session.close()]
        self.assertEqual(whole["d"].tolist(), [0, 0, None, 0])
        self.assert_same_records([result["x"] for result in results], whole)
        np.testing.assert_array_equal(results[2]["x"].clock, hours(12, 13).values)

        session = plan.start()
        session.push({"a": [1]})
        with self.refused("lined up without it"):
            session.push({"b": b})

    def test_a_clock_is_exact_to_the_nanosecond(self) -> None:
        query = "DECLARE v INTEGER STREAM a, 1/3 WITH (start = '2026-01-01T00:00:00.000000001')"
        clock = rql.run(query, {"a": [1, 2, 3, 4]}, streams="a")["a"].clock
        self.assertEqual((clock.view(np.int64) - 1767225600 * 10**9).tolist(), [1, 333333334, 666666668, 1000000001])


class Frames(Case):
    def test_to_pandas_and_back(self) -> None:
        frame = rql.run(MIXED, {"a": RECORDS})["x"].to_pandas()
        self.assertEqual((frame.index.name, str(frame["n"].dtype)), ("time", "Int32"))
        table = frame.reset_index()
        self.assertEqual({name: [None if pd.isna(v) else v for v in table[name]] for name in table}, RESULT)
        self.assertEqual(
            through("n INTEGER, v DOUBLE, s STRING[20]", frame.reset_index(drop=True)), [*RECORDS.values()]
        )

    def test_an_arrow_stream_needs_no_arrow_library(self) -> None:
        class Arrow:
            def __arrow_c_stream__(self, requested_schema: object = None) -> object:
                return stream.__arrow_c_stream__()

        stream = rql.run(MIXED, {"a": RECORDS})["x"]
        self.assert_same_records([rql.run(MIXED, {"a": Arrow()})["x"]], stream)

    @needs("pyarrow")
    def test_to_arrow(self) -> None:
        import pyarrow as pa

        table = pa.table(rql.run(MIXED, {"a": RECORDS})["x"])
        gc.collect()
        table.validate(full=True)
        self.assertEqual(table.to_pydict(), RESULT)
        self.assertEqual(pa.table(rql.run(MIXED, {"a": []})["x"]).to_pydict(), dict.fromkeys(RESULT, []))
        dated = rql.run(HOURLY, {"a": pd.Series([1, 2], hours(9, 10, zone="UTC")), "b": [0, 0]})["x"]
        self.assertEqual(pa.table(dated)["clock"].to_pylist(), list(hours(9, 10, zone="UTC")))

    @needs("pyarrow")
    def test_from_arrow(self) -> None:
        import pyarrow as pa

        table = pa.table({**RECORDS, "ignored": [{"a": 1}] * 3})
        sliced = pa.concat_tables([table, table]).combine_chunks().slice(3)
        chunked = pa.concat_tables([table.slice(0, 1), table.slice(1, 0), table.slice(1)])
        for source in table, sliced, chunked, table.to_batches()[0], chunked.to_reader(), table.to_pandas():
            self.assertEqual(through("n INTEGER, v DOUBLE, s STRING[20]", source), [*RECORDS.values()])
        start = datetime(2024, 3, 1, tzinfo=timezone(timedelta(hours=2)))
        for fields, source, wanted in [
            ("v DOUBLE", pa.array([1.0, None]), [[1, None]]),
            ("v DOUBLE", pa.array([None, None]), [[None, None]]),
            ("v DOUBLE", pa.array([Decimal("-1.25"), None]), [[-1.25, None]]),
            ("v BYTE", pa.array([False] * 9 + [True, None]).slice(9), [[1, None]]),
            ("s STRING[2]", pa.array(["a", None, "a"]).dictionary_encode(), [["a", None, "a"]]),
            ("s STRING[2]", pa.array(["a", None], pa.large_string()), [["a", None]]),
            ("v INTEGER[2]", pa.array([[0, 0], None, [1, None]]).slice(1), [[None, 1], [None, None]]),
            ("v INTEGER[2]", pa.array([[0, 0], [1, 2], None], pa.list_(pa.int8(), 2))[1:], [[1, None], [2, None]]),
            ("v INTEGER", pa.table({"v": [1, 2], "at": [start, start + timedelta(seconds=2)]}), [[1, None, 2]]),
        ]:
            self.assertEqual(through(fields, source), wanted)
        with self.refused("no one length"):
            through("v INTEGER[2]", pa.array([[1, 2], [3]]))
        with self.refused("'+s', is no number"):
            through("ignored INTEGER", table)

    @needs("pyarrow")
    def test_arrow_data_is_released(self) -> None:
        import pyarrow as pa

        before = pa.total_allocated_bytes()
        through("v DOUBLE", pa.table({"v": [0.5, None] * 1000}))
        gc.collect()
        self.assertEqual(pa.total_allocated_bytes(), before)

    @needs("polars")
    def test_polars(self) -> None:
        import polars as pl

        stream = rql.run(MIXED, {"a": pl.DataFrame(RECORDS)})["x"]
        self.assertEqual(stream.to_polars().to_dict(as_series=False), RESULT)
        self.assert_same_records([rql.run(MIXED, {"a": stream.to_polars()})["x"]], stream)
        self.assertTrue(pl.DataFrame({"v": stream["v"]})["v"].is_nan()[0])
        pairs = pl.Series([[1, None], None], dtype=pl.Array(pl.Float64, 2))
        self.assertEqual(through("v DOUBLE[2]", pairs), [[1, None], [None, None]])
