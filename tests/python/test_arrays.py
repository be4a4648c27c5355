"""What goes in, and what comes out."""

import gc
import io
import os
import tracemalloc
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from support import Case

import rql


def through(fields: str, source: object) -> list[list[Any]]:
    """The columns of a source, as the engine read them."""
    stream = rql.run(f"DECLARE {fields} STREAM a, 1\nSELECT * STREAM x FROM a", {"a": source})["x"]
    return [column.tolist() for column in stream.values()]


class Inputs(Case):
    def test_every_form_of_source(self) -> None:
        table = np.array([[1, 0.5], [2, 1.5], [3, 2.5]])
        for source in [
            table,
            np.asfortranarray(table),
            table[::-1].copy()[::-1],
            table.astype(">f4"),
            table.tolist(),
            {"w": table[:, 1], "v": [1, 2, 3], "other": "ignored"},
            pd.DataFrame({"w": table[:, 1], "v": [1, 2, 3]}, index=[7, 8, 9]),
            np.array([(1, 0.5), (2, 1.5), (3, 2.5)], [("v", "<i4"), ("w", "<f8")]),
        ]:
            self.assertEqual(through("v INTEGER, w DOUBLE", source), [[1, 2, 3], [0.5, 1.5, 2.5]])
        self.assertEqual(through("v INTEGER", pd.Series([4, 5])), [[4, 5]])
        self.assertEqual(through("v INTEGER", np.broadcast_to(np.int32(7), 3)), [[7, 7, 7]])
        self.assertEqual(through("v INTEGER, w DOUBLE", []), [[], []])
        self.assertEqual(through("v INTEGER[3]", [1, 2, 3]), [[1], [2], [3]])

    def test_every_type(self) -> None:
        source = {"b": [True, False], "u": [2**32 - 1, 0], "f": [0.5, np.inf], "s": np.array(["żó", b"ab"], object)}
        self.assertEqual(
            through("b BYTE, u UINT, f FLOAT, s STRING[4]", source),
            [[1, 0], [2**32 - 1, 0], [0.5, np.inf], ["żó", "ab"]],
        )

    def test_every_form_of_null(self) -> None:
        for source in [
            np.ma.array([1, 2**40, 3], mask=[0, 1, 0]),
            np.ma.array([1, 9, 3], np.int32, mask=[0, 1, 0]),
            [1, None, 3],
            pd.Series([1, pd.NA, 3]),
            pd.Series([1, np.nan, 3]),
            pd.Series([1, np.nan, 3], dtype=object),
            pd.Series([1, None, 3], dtype="category"),
            pd.read_csv(io.StringIO("v,w\n1,0\n,0\n3,0")),
            pd.DataFrame({"v": pd.array([1, None, 3], "Int64")}),
            [np.ma.array([1]), np.ma.array([2], mask=True), np.ma.array([3])],
        ]:
            self.assertEqual(through("v INTEGER", source), [[1, None, 3]])
        self.assertEqual(through("v DOUBLE, w DOUBLE", np.ma.masked_equal([[1, 2], [3, 4]], 3)), [[1, None], [2, 4]])
        for dtype in (None, "string", "category"):
            self.assertEqual(through("s STRING[2]", pd.Series(["a", np.nan], dtype=dtype)), [["a", None]])
        self.assertEqual(through("v DOUBLE", {"v": pd.Series([0.5, np.nan])}), [[0.5, None]])
        self.assertTrue(np.isnan(through("v DOUBLE", [np.nan])[0][0]))

    def test_what_does_not_fit_is_refused(self) -> None:
        for fields, source, reason in [
            ("v INTEGER", np.array([1.5]), "the array is of float64"),
            ("v INTEGER, w DOUBLE", [[1.5, 1]], "it was given 1.5"),
            ("v INTEGER, w DOUBLE", [[np.nan, 1]], "it was given nan"),
            ("v INTEGER, w DOUBLE", [[np.inf, 1]], "it was given inf"),
            ("v INTEGER", pd.DataFrame([[1, 2]], columns=["v", "v"]), "'v'"),
            ("v INTEGER", [2**31], "it was given 2147483648"),
            ("v INTEGER", [10**30], "goes from -2147483648"),
            ("v BYTE", [-1], "goes from 0 to 255"),
            ("v FLOAT", [1e300], "too large"),
            ("v INTEGER", pd.Series([1.5, np.nan]), "it was given 1.5"),
            ("v DOUBLE", np.array([0, 1767225600000000001]), "cannot hold the integer 1767225600000000001"),
            ("v DOUBLE", np.array([2**64 - 1], np.uint64), "cannot hold the integer 18446744073709551615"),
            ("v DOUBLE", [0.5, -(2**53) - 1], "cannot hold the integer -9007199254740993"),
            ("v DOUBLE", [10**30, None], "cannot hold the integer"),
            ("v FLOAT, w FLOAT", np.array([[0, 2**24 + 1]], np.int32), "field 'w' is FLOAT, which cannot hold"),
            ("v STRING[3]", np.array([b"abcdefgh"]), "takes 8 bytes"),
            ("v STRING[3]", ["a\0b"], "holds a zero byte"),
            ("v DOUBLE", ["1"], "the array is of <U1"),
            ("v DOUBLE", [1j], "complex128"),
            ("v DOUBLE", [1, object()], "the object"),
            ("v STRING[2]", ["żó"], "takes 4 bytes"),
            ("v DOUBLE", 3.0, "a single float"),
            ("v DOUBLE", None, "a single NoneType"),
            ("v DOUBLE", np.zeros((4, 2)), "the shape (4, 2)"),
            ("v DOUBLE", np.zeros((4, 1, 1)), "the shape (4, 1, 1)"),
            ("v DOUBLE, w DOUBLE", np.zeros(2), "not (N, 2)"),
            ("v DOUBLE, w DOUBLE", [[1, 2], [3]], "cannot be read"),
            ("volts DOUBLE", {"volt": [1]}, "did you mean 'volt'?"),
            ("v DOUBLE, w DOUBLE", {"v": [1], "w": [1, 2]}, "'w' has 2 values, but 'v' has 1"),
        ]:
            with self.refused(reason):
                through(fields, source)

    def test_large_integers_that_a_float_holds_are_taken(self) -> None:
        self.assertEqual(through("v DOUBLE", np.array([2**53, 2**62, -(2**63)])), [[2**53, 2**62, -(2**63)]])

    def test_bad_values_are_null_if_that_is_asked_for(self) -> None:
        query = "DECLARE b BYTE, v DOUBLE, s STRING[3] STREAM a, 1\nSELECT * STREAM x FROM a"
        source = {"b": [None, 256, 1], "v": [2**53 + 1, 10**400, 2], "s": ["żółć", "abc", None]}
        with self.assertWarnsRegex(rql.Warning, "4 in all"):
            stream = rql.run(query, {"a": source}, on_bad_value="null")["x"]
        self.assertEqual(stream.array.tolist(), [[None, None, None], [None, None, "abc"], [1, 2, None]])

    def test_an_input_of_the_right_type_is_not_copied(self) -> None:
        plan = rql.compile("DECLARE v DOUBLE, w DOUBLE STREAM a, 1\nSELECT * STREAM x FROM a - 1000")
        table = np.ones((200_000, 2))
        table.flags.writeable = False
        for source in [table, table[::-1], np.ma.masked_equal(table, 0), pd.DataFrame(table, columns=["v", "w"])]:
            tracemalloc.start()
            plan.run({"a": source})
            self.assertLess(tracemalloc.get_traced_memory()[1], len(table))
            tracemalloc.stop()

    def test_a_declaration_reads_its_file_unless_it_is_given_records(self) -> None:
        Path("a.txt").write_text("1 2 3")
        Path("b.txt").write_text("4")
        query = "DECLARE v INTEGER STREAM a, 1 FILE 'a.txt' DISPOSABLE\nSELECT v AS v STREAM x FROM a"
        self.assertEqual(rql.run(query, {"a": [9]}, storage="out")["x"]["v"].tolist(), [9])
        self.assertEqual(rql.run(query)["x"]["v"].tolist(), [1, 2, 3])
        self.assertEqual(rql.run(query, duration=4)["x"]["v"].tolist(), [1, 2, 3])
        self.assertEqual(rql.run(query, duration=4, loop=True)["x"]["v"].tolist(), [1, 2, 3, 1])
        self.assertEqual(rql.run(query, files={"a": Path("b.txt")})["x"]["v"].tolist(), [4])
        self.assertEqual(sorted(os.listdir()), ["a.txt", "b.txt", "out"])

    def test_one_record_beside_a_longer_source_is_a_constant(self) -> None:
        plan = rql.compile(
            "DECLARE v INTEGER STREAM a, 1\nDECLARE k INTEGER STREAM gain, 1\nSELECT v*k AS y STREAM x FROM a + gain"
        )
        self.assertEqual(plan.run({"a": [1, 2, 3], "gain": [10]})["x"]["y"].tolist(), [10, 20, 30])
        session = plan.start({"gain": [10]})
        self.assertEqual([session.push({"a": [v]})["x"]["y"].tolist() for v in (1, 2)], [[10], [20]])


class Outputs(Case):
    query = """DECLARE v INTEGER STREAM a, 1/10
               SELECT v STREAM hidden FROM a VOLATILE
               SELECT AVG(v : 3) AS mean, MAX(v : 3) / (MIN(v : 3) - 2) AS odd STREAM x FROM a"""

    def test_a_stream_is_a_mapping_with_times(self) -> None:
        result = rql.run(self.query, {"a": [1, 2, 4, 8]})
        self.assertEqual(list(result), ["x"])
        stream = result["x"]
        self.assertEqual((stream.interval, stream.origin), (Fraction(1, 10), 2))
        self.assertEqual((stream.index.tolist(), stream.time.tolist()), ([2, 3], [0.2, 0.3]))
        self.assertIs(type(stream["mean"]), np.ndarray)
        self.assertEqual(stream["mean"].tolist(), [7 / 3, 14 / 3])
        self.assertEqual(stream.raw("mean").tolist(), [(7, 3), (14, 3)])
        self.assertEqual(stream["odd"].tolist(), [-4, None])
        self.assertEqual(pd.DataFrame(dict(stream)).isna().sum().to_dict(), {"mean": 0, "odd": 1})
        self.assertEqual(os.listdir(), [])

    def test_nan_lies_under_the_mask_of_floats(self) -> None:
        query = "DECLARE v FLOAT, n INTEGER STREAM a, 1\nSELECT v, AVG(n : 1), n STREAM x FROM a"
        stream = rql.run(query, {"a": [[None, None], [1, 2]]})["x"]
        self.assertEqual([np.isnan(np.asarray(each)).tolist() for each in stream.values()], [[1, 0], [1, 0], [0, 0]])
        self.assertEqual(np.isnan(np.asarray(stream.array)).tolist(), [[1, 1, 1], [0, 0, 0]])
        self.assertEqual(stream.array.tolist(), [[None, None, None], [1, 2, 2]])

    def test_a_wide_stream_is_one_array_at_no_cost_for_each_slot(self) -> None:
        plan = rql.compile("DECLARE v DOUBLE STREAM a, 1/1024\nSELECT * STREAM s FROM spectrum(a, 16384, 8192)")
        tone = np.sin(2 * np.pi * 100 * np.arange(32768) / 1024)
        tracemalloc.start()
        stream = plan.run({"a": tone})["s"]
        self.assertEqual(stream.array.shape, (3, 8193))
        self.assertLess(tracemalloc.get_traced_memory()[1], 8 * 8193)
        tracemalloc.stop()
        self.assertIs(type(stream.array), np.ndarray)
        self.assertEqual(stream.axis[stream.array.argmax(1)].tolist(), [100] * 3)
        peak = stream[list(stream)[1600]]
        self.assertTrue(np.shares_memory(peak, stream.array))
        self.assertEqual(peak.tolist(), stream.array[:, 1600].tolist())

    def test_channels_along_an_axis(self) -> None:
        query = """DECLARE x DOUBLE, y DOUBLE STREAM a, 1/64 FILE 'a'
            SELECT * STREAM s FROM spectrum(a, 64, 64)
            SELECT * STREAM m FROM mel(s, 3, 0, 32)
            SELECT * STREAM lags FROM xcorr(a, 64, 64, 1)"""
        turns = 2 * np.pi * np.arange(128) / 64
        result = rql.run(query, {"a": {"x": np.sin(5 * turns), "y": np.sin(9 * turns)}})
        self.assertEqual(result["s"].array.shape, (2, 2, 33))
        self.assertEqual(result["s"].schema.channels, ("x", "y"))
        self.assertEqual(result["s"].axis[result["s"].array.argmax(2)].tolist(), [[5, 9]] * 2)
        self.assertEqual(result["m"].axis.round().tolist(), [8, 16, 24])
        self.assertEqual(result["lags"].axis.tolist(), [-1 / 64, 0, 1 / 64])

    def test_any_stream_can_be_asked_for(self) -> None:
        self.assertEqual(list(rql.run(self.query, {"a": [1]}, streams=["hidden", "a", "a"])), ["hidden", "a"])

    def test_a_wrong_name_is_an_error_and_a_key_error(self) -> None:
        result = rql.run(self.query, {"a": [1]})
        with self.refused("name it in streams="):
            result["hidden"]
        with self.refused("did you mean 'mean'?"):
            result["x"]["meen"]
        self.assertIsNone(result["x"].get("meen"))

    def test_an_array_outlives_its_result_and_plan(self) -> None:
        query = "DECLARE v DOUBLE STREAM a, 1\nSELECT v AS v STREAM x FROM a"
        kept = rql.run(query, {"a": np.ones(100_000)})["x"]["v"][5:]
        gc.collect()
        rql.run(query, {"a": np.zeros(100_000)})
        self.assertEqual(kept.sum(), 99_995)

    def test_a_result_larger_than_memory_is_refused(self) -> None:
        with self.refused("would not fit"):
            rql.run("DECLARE v DOUBLE STREAM a, 1\nSELECT v STREAM x FROM a", {"a": np.broadcast_to(1.0, 1 << 45)})
