"""WHERE, WHILE and blocks of unlike length agree with their definitions, with the same bits however they are run."""

from fractions import Fraction
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal
from support import Case, push_at_random

import rql

DECLARE = "DECLARE x DOUBLE STREAM a, 1/10\n"
# Some merge, some hold their block, and some are built in.
AGGREGATES = {"mean": np.mean, "count": len, "median": np.median, "first": lambda x: x[0], "MAX": max, "SUMC": sum}
LIST = ", ".join(f"{name}(x) AS {name.lower()}" for name in AGGREGATES).replace("AS max", "AS top")
LIST = LIST.replace("AS sumc", "AS total") + ", x AS latest"


def waves(size: int) -> Any:
    """Its runs above 0 are from one record to thousands long."""
    random = np.random.default_rng(size)
    x = np.sin(np.arange(size) / 700) + random.normal(size=size) / 5
    return np.ma.masked_array(x, (random.random(size) < 0.05) & (x < 0.3))


def selected(select: str, x: Any, **options: Any) -> Any:
    return rql.run(DECLARE + select, {"a": x}, **options)["o"]


def runs_of(is_true: Any) -> list[range]:
    edges = np.flatnonzero(np.diff(np.r_[0, np.ma.filled(is_true, False), 0]))
    return [range(first, end) for first, end in zip(edges[::2], edges[1::2], strict=True)]


class Definitions(Case):
    def assert_blocks(self, stream: Any, x: Any, blocks: list[range], indices: Any) -> None:
        self.assertEqual(stream.index.tolist(), list(indices))
        self.assertEqual(stream["latest"].tolist(), [x[block].tolist()[-1] for block in blocks])
        for field, (name, fold) in zip(stream, AGGREGATES.items(), strict=False):
            values = [x[block].compressed() for block in blocks]
            wanted = [fold(each) if len(each) > 0 or name == "count" else np.nan for each in values]
            np.testing.assert_allclose(np.ma.filled(stream[field], -7), np.nan_to_num(wanted, nan=-7), rtol=1e-9)

    def test_a_block_holds_only_the_records_that_where_keeps(self) -> None:
        x = np.array([1.0, 5, 2, 8, 3, 3, 9, 1])
        items = "mean(coalesce(x, 0)), sum(isnull(x)), count(isnull(x))"
        whole = selected(f"SELECT {items} STREAM o FROM a WHERE x > 4 EVERY ALL", x)
        self.assertEqual(whole.array.tolist(), [[22 / 3, 0, 3]])
        halves = selected(f"SELECT {items} STREAM o FROM a WHERE x > 4 EVERY 4", x)
        self.assertEqual(halves.array.tolist(), [[6.5, 0, 2], [9, 0, 1]])

    def test_short_blocks_have_the_same_bits_four_at_a_time(self) -> None:
        x = waves(2000)
        for width in 1, 3, 8, 13, 80:
            query = rql.compile(
                f"{DECLARE} SELECT mean(x), stddev(x), kurtosis(x), slope(x) STREAM o FROM a EVERY {width}"
            )
            session = query.start()
            singly = [session.push({"a": x[first : first + width]})["o"].array for first in range(0, 24 * width, width)]
            self.assertEqual(query.run({"a": x})["o"].array[:24].tolist(), np.ma.concatenate(singly).tolist())

    def test_every_all_of_a_constant_is_refused(self) -> None:
        Path("k.txt").write_text("10")
        select = "SELECT mean(k) AS m STREAM t FROM c EVERY ALL SELECT x - m STREAM o FROM a + t"
        with self.assertRaisesRegex(rql.Error, "declare it ONESHOT"):
            selected(f"DECLARE k DOUBLE STREAM c, 1 FILE 'k.txt' {select}", np.arange(3.0))
        once = selected(f"DECLARE k DOUBLE STREAM c, 1 FILE 'k.txt' ONESHOT {select}", np.arange(3.0))
        self.assertEqual(once.array.ravel().tolist(), [-10, -9, -8])

    def test_blocks_of_a_duration(self) -> None:
        x = waves(5003)
        for duration, records in [
            ("130ms", Fraction(13, 10)),
            ("2.55s", Fraction(51, 2)),
            ("70.01s", Fraction(7001, 10)),
        ]:
            starts = [ceil(n * records) for n in range(ceil(len(x) / records) + 1)]
            blocks = [range(a, min(b, len(x))) for a, b in zip(starts, starts[1:], strict=False) if a < len(x)]
            whole = blocks[: sum(end <= len(x) for end in starts[1:])]
            for clause, wanted in [(duration, whole), (f"{duration} PARTIAL", blocks)]:
                with self.subTest(clause):
                    stream = selected(f"SELECT {LIST} STREAM o FROM a EVERY {clause}", x)
                    self.assert_blocks(stream, x, wanted, range(len(wanted)))

    def test_partial_and_all(self) -> None:
        x = waves(1003)
        blocks = [range(0, 500), range(500, 1000), range(1000, 1003)]
        self.assert_blocks(selected(f"SELECT {LIST} STREAM o FROM a EVERY 500 PARTIAL", x), x, blocks, range(3))
        for clause in ("1h PARTIAL", "1003 PARTIAL", "ALL"):
            self.assert_blocks(selected(f"SELECT {LIST} STREAM o FROM a EVERY {clause}", x), x, [range(1003)], [0])

    def test_runs(self) -> None:
        for x in (waves(5003), waves(3000)):
            runs = runs_of(x > 0)
            stream = selected(f"SELECT {LIST} STREAM o FROM a WHILE x > 0", x)
            self.assert_blocks(stream, x, runs, [run[-1] for run in runs])
            gaps = selected("SELECT diff(first(index())) AS gap STREAM o FROM a WHILE x > 0", x)["gap"]
            self.assertEqual(gaps.tolist(), [None, *np.diff([run[0] for run in runs])])

    def test_a_spectrum_has_the_length_of_its_block(self) -> None:
        x = waves(102).data
        stream = selected("SELECT bandpower(x, 0, 5) AS power STREAM o FROM a EVERY 2.55s", x)
        spectra = [signal.periodogram(block, 10, "hann", detrend=False) for block in np.split(x, [26, 51, 77])]
        np.testing.assert_allclose(stream["power"], [density.sum() * hz[1] for hz, density in spectra], rtol=1e-9)

    def test_where(self) -> None:
        x = waves(5003)
        kept = np.flatnonzero((x > 1).filled(False))
        stream = selected("SELECT x AS x, diff(index()) AS gap, cumsum(1) AS n STREAM o FROM a WHERE x > 1", x)
        self.assertEqual(stream.index.tolist(), kept.tolist())
        self.assertEqual(stream["x"].tolist(), x[kept].tolist())
        self.assertEqual(stream["gap"].tolist(), [None, *np.diff(kept)])
        self.assertEqual(stream["n"].tolist(), list(range(1, len(kept) + 1)))
        blocks = [range(first, first + 500) for first in range(0, 5000, 500)]
        stream = selected(f"SELECT {LIST} STREAM o FROM a WHERE x > 1 EVERY 500", x)
        self.assert_blocks(stream, np.ma.masked_less_equal(x, 1), blocks, range(10))

    def test_readers_of_a_sparse_stream(self) -> None:
        x, sparse = np.array([0.0, 3, 0, 0, 5, 0]), "SELECT x + 1 AS y STREAM s FROM a WHERE x > 0\n"
        alone = selected(sparse + "SELECT 7 AS k, diff(index()) AS gap STREAM o FROM s", x)
        self.assertEqual((alone.index.tolist(), alone["gap"].tolist()), ([1, 4], [None, 3]))
        self.assertEqual(
            selected(sparse + "SELECT y AS y STREAM o FROM a + s", x)["y"].tolist(), [None, 4, None, None, 6, None]
        )
        self.assertEqual(selected(sparse + "SELECT count(y) AS n STREAM o FROM s EVERY 2", x)["n"].tolist(), [1, 0, 1])
        family = rql.run(DECLARE + "SELECT x STREAM g[2] FROM a WHERE x > 4 * $", {"a": x})
        self.assertEqual([family[name].index.tolist() for name in ("g$0", "g$1")], [[1, 4], [4]])

    def test_wide_records_at_events(self) -> None:
        x = waves(20_000).data
        kept = [n for n in np.flatnonzero(x > 1.2) if n >= 39]
        windows = 2 * np.array([x[n - 39 : n + 1] for n in kept])
        query = DECLARE + (
            "SELECT * STREAM w FROM spread VOLATILE\nSELECT spread[_] STREAM spread FROM a@(1,-40) VOLATILE\n"
            "SELECT 2 * w[_] STREAM epochs FROM w + a WHERE x > 1.2\n"
            "SELECT mean(2 * w[_]), median(w[_]) STREAM shape FROM w + a WHERE x > 1.2 EVERY ALL"
        )
        result = rql.run(query, {"a": x})
        self.assertEqual(result["epochs"].index.tolist(), kept)
        np.testing.assert_array_equal(np.array([result["epochs"][name] for name in result["epochs"]]).T, windows)
        shape = [result["shape"][name][0] for name in result["shape"]]
        np.testing.assert_allclose(shape, [*windows.mean(axis=0), *np.median(windows / 2, axis=0)], rtol=1e-9)

    def test_across_at_events(self) -> None:
        x = waves(20_000).data
        kept = np.array([n for n in np.flatnonzero(x > 1.2) if 20 <= n < 19_980])
        windows = np.array([x[n - 20 : n + 21] for n in kept])
        calm = np.ptp(windows, axis=1) < 0.9
        result = rql.run(
            DECLARE + "SELECT x > 1.2 AND index() >= 20 AND index() < 19980 AS r STREAM marks FROM a VOLATILE\n"
            "SELECT a[_] AS * STREAM w FROM around(a, -20, 20) + marks WHERE r VOLATILE\n"
            "SELECT argmax(ACROSS if(axis() > 0, w[_])) AS late STREAM tops FROM w\n"
            "SELECT mean(w[_]) AS * STREAM shape FROM w\n"
            "  WHERE maximum(ACROSS w[_]) - minimum(ACROSS w[_]) < 0.9 EVERY ALL\n"
            "SELECT correlation(ACROSS w[_], shape[_]) AS fit, count(ACROSS w[_]) AS n STREAM fits FROM w + shape",
            {"a": x},
        )
        self.assertEqual(result["tops"].index.tolist(), kept.tolist())
        np.testing.assert_allclose(result["tops"]["late"], (windows[:, 21:].argmax(axis=1) + 1) / 10)
        shape = windows[calm].mean(axis=0)
        np.testing.assert_allclose(result["shape"].array[0], shape, rtol=1e-9)
        fit, n = result["fits"]["fit"], result["fits"]["n"]
        self.assertEqual((np.ma.count(fit), np.ma.count(n), n.sum()), (len(kept), len(x), windows.size))
        np.testing.assert_allclose(fit[kept], [np.corrcoef(each, shape)[0, 1] for each in windows], atol=1e-9)

    def test_a_field_beside_its_own_excerpts(self) -> None:
        x = np.array([0.0, 1, 5, 2, 0])
        for joined in ("around(a, -1, 1) + a", "a + around(a, -1, 1)"):
            found = selected(f"SELECT x AS *, a.x AS again STREAM o FROM {joined} WHERE x > 3", x)
            self.assertEqual((found.index.tolist(), found["x"].tolist(), found["again"].tolist()), ([2], [5], [5]))

    def test_a_plugin_that_reads_the_width_is_told_that_of_the_whole_block(self) -> None:
        @rql.aggregate
        def coverage(windows: Any, *, width: int) -> Any:
            return np.full(len(windows), windows.shape[1] / width)

        query = DECLARE + "SELECT coverage(x) AS c STREAM o FROM a WHERE x > 5 EVERY ALL"
        self.assertEqual(rql.run(query, {"a": np.arange(8.0)}, plugins=[coverage])["o"]["c"].tolist(), [0.25])

    def test_a_run_bridges_the_gaps_of_a_sparse_stream(self) -> None:
        x = np.array([0.0, 1, 0, 2, 0, 0, 9, 0, 3, 0])
        select = "SELECT x AS y STREAM s FROM a WHERE x > 0\nSELECT sum(y) AS y STREAM o FROM s WHILE ffill(y < 5)"
        found = selected(select, x)
        self.assertEqual((found.index.tolist(), found["y"].tolist()), ([5, 9], [3, 3]))

    def test_band_power_at_events(self) -> None:
        x = waves(3000)
        power = "SELECT bandpower(x, 1, 3 : 0 TO 19) AS p, log(bandpower(x, 0, 2 : 30)) AS q STREAM s FROM a VOLATILE\n"
        everywhere = selected(power + "SELECT s[_] AS * STREAM o FROM s", x)
        for condition in ("x > 0.9", "mod(index(), 20) = 0"):
            found = selected(power + f"SELECT p AS p, q AS q STREAM o FROM s + a WHERE {condition}", x)
            self.assertGreater(np.ma.count(found["q"]), 50)
            for name in "pq":
                self.assertEqual(found[name].tolist(), everywhere[name][found.index - everywhere.origin].tolist())

    def test_all_is_a_constant_in_a_join(self) -> None:
        x = waves(1000).data
        peak = "SELECT maximum(mean(x : 5)) AS top STREAM peak FROM a EVERY ALL\n"
        top = np.convolve(x, np.ones(5) / 5, "valid").max()
        np.testing.assert_allclose(selected(peak + "SELECT x / top AS y STREAM o FROM a + peak", x)["y"], x / top)
        slow = selected(peak + "SELECT x / top AS y STREAM o FROM peak + (a - 1)", x)
        np.testing.assert_allclose(slow["y"], x[::10] / top)
        twice = peak + "SELECT sum(x / top) AS y STREAM s FROM a + peak EVERY ALL\n"
        both = selected(twice + "SELECT y * top AS y STREAM o FROM s + peak", x)
        self.assertEqual(both.index.tolist(), [0])
        np.testing.assert_allclose(both["y"], [x.sum()])

    def test_refusals(self) -> None:
        x, peak = np.ones(20), "SELECT maximum(x) AS top STREAM peak FROM a EVERY ALL\n"
        for select, reason in [
            ("SELECT lowpass(x, 1) STREAM o FROM a WHERE x > 0", "only the records that WHERE keeps"),
            ("SELECT rms(lowpass(x, 1)) STREAM o FROM a WHERE x > 0 EVERY 5", "only the records that WHERE keeps"),
            ("SELECT ema(x, 2s) STREAM o FROM a WHERE x > 0", "cannot take a duration"),
            ("SELECT x STREAM o FROM a WHERE 'yes'", "neither true nor false"),
            ("SELECT o[0] STREAM o FROM a@(1,2) WHILE o[_]", "gives 2 values"),
            ("SELECT x STREAM o FROM a WHERE y", "Stream 'o'"),
            ("SELECT count(x) AS n STREAM o FROM a WHILE x WHERE n > 5", "another SELECT that reads this one"),
            ("SELECT x STREAM o FROM a EVERY 50ms", "interpolate"),
            ("SELECT median(x) STREAM o FROM a EVERY 2000000000 PARTIAL", "limit"),
            (peak + "SELECT top STREAM o FROM peak > 1", "one record"),
        ]:
            with self.refused(reason):
                selected(select, x)
        with self.refused("reads the sources twice"):
            rql.compile(DECLARE + peak + "SELECT x / top STREAM o FROM a + peak").start().push({"a": x})


class Manners(Case):
    QUERY = DECLARE + (
        f"SELECT {LIST} STREAM runs FROM a WHILE x > 0\n"
        f"SELECT {LIST} STREAM uneven FROM a WHERE x < 1 EVERY 33.33s PARTIAL\n"
        f"SELECT {LIST} STREAM everything FROM a EVERY ALL\n"
        "SELECT x AS x, diff(time()) AS gap STREAM events FROM a WHERE x > 1.1\n"
    )

    def test_the_same_bits(self) -> None:
        x, plan = waves(100_000), rql.compile(self.QUERY)
        whole = plan.run({"a": x}, threads=1)
        session = plan.start()
        pushed = [*push_at_random(session, {"a": x}, 1, 9000), session.close()]
        parts = [plan.run({"a": x}, part=(each, 3)) for each in (1, 2, 3)]
        for results in (pushed, parts, [plan.run({"a": x}, threads=3)]):
            for name in whole:
                self.assert_same_records([result[name] for result in results], whole[name])

    def test_a_sparse_artifact(self) -> None:
        Path("v.txt").write_text("0 3 5 0 0 2")
        Path("q.rql").write_text(
            "DECLARE v INTEGER STREAM a, 1 FILE 'v.txt'\n"
            "SELECT count(v) AS n, diff(maximum(v)) AS rise STREAM bursts FROM a WHILE v > 0\n"
            "RULE each ON bursts WHEN coalesce(n, 1) > 0 DO SYSTEM 'echo $RQL_INDEX >> fired'"
        )
        wanted = "index,n,rise\n2,2,\n5,1,-3\n"
        self.assertEqual(self.shell("rql run q.rql --allow-system --print bursts --format csv"), wanted)
        self.assertEqual(Path("fired").read_text(), "2\n5\n")
        self.assertEqual(np.fromfile("bursts", "f8,i4,i4").tolist(), [(2, 2, 0), (5, 1, -3)])
        self.assertEqual(self.shell("rql cat bursts --format csv"), wanted)
        self.assertEqual(self.shell("rql cat bursts --format csv --from 3s"), "index,n,rise\n5,1,-3\n")
        self.assertEqual(self.shell("rql cat bursts --format csv --where 'index() < 3'"), "index,n,rise\n2,2,\n")
        again = rql.run("DECLARE * STREAM b FILE 'bursts'\nSELECT n AS n STREAM o FROM b")["o"]
        self.assertEqual(again["n"].tolist(), [None, None, 2, None, None, 1])
        self.shell("rql run q.rql --allow-system --append")
        self.assertEqual(rql.load("bursts").index.tolist(), [2, 5, 8, 11])

    def test_a_dump_has_the_fields_of_its_stream(self) -> None:
        Path("v.txt").write_text("0 3 5 0 0 2")
        Path("q.rql").write_text(
            "DECLARE v INTEGER STREAM a, 1 FILE 'v.txt'\nSELECT v AS v STREAM b FROM a WHERE v > 0\n"
            "RULE r ON b WHEN v = 5 DO DUMP -2 TO 2"
        )
        self.assertEqual(
            self.shell("rql run q.rql && rql cat b_r_dump.tmp --format csv"), "index,v\n0,\n1,3\n2,5\n3,\n"
        )
        self.assertEqual(rql.load("b_r_dump.tmp")["v"].tolist(), [None, 3, 5, None])

    def test_live(self) -> None:
        Path("q.rql").write_text(
            "DECLARE v BYTE STREAM a, 1 FILE '/dev/stdin'\nSELECT sum(v) AS s STREAM o FROM a WHILE v > 0 VOLATILE"
        )
        Path("bytes").write_bytes(bytes([0, 3, 5, 0, 0, 2]))
        self.assertEqual(self.shell("cat bytes | rql run q.rql --print o --format csv"), "index,s\n2,8\n5,2\n")


class Channels(Case):
    def epochs(self, select: str, reach: int) -> Any:
        """Gives the result, and what `e` holds, by record, channel and position."""
        query = f"""DECLARE x DOUBLE, y DOUBLE STREAM a, 1  SELECT * STREAM e FROM around(a, 0, {reach})
                    SELECT mean(ACROSS e[_]) STREAM base FROM e  SELECT x STREAM lone FROM a
                    SELECT * STREAM reference FROM around(lone, 0, {reach})  {select}"""
        results = rql.run(query, {"a": np.random.default_rng(1).normal(size=(60, 2))})
        return results["o"].array[:10].reshape(10, -1), results["e"].array[:10].reshape(10, 2, -1)

    def test_a_slot_for_each_channel_or_position_is_repeated(self) -> None:
        for reach in 2, 40:
            got, e = self.epochs("SELECT base[_] - e[_] STREAM o FROM e + base", reach)
            np.testing.assert_allclose(got, (e.mean(2, keepdims=True) - e).reshape(10, -1), atol=1e-12)
            got, e = self.epochs("SELECT e[_] / reference[_] STREAM o FROM e + reference", reach)
            np.testing.assert_array_equal(got, (e / e[:, :1]).reshape(10, -1))

    def test_any_other_length_is_refused(self) -> None:
        with self.assertRaisesRegex(rql.Error, "a width of 1 with 2 channels of 3 positions"):
            self.epochs("SELECT e[_] - lone[_] STREAM o FROM e + lone", 2)

    def test_a_name_reads_the_stream_that_is_joined_to_its_own_mix(self) -> None:
        query = "DECLARE x DOUBLE, y DOUBLE STREAM a, 1 SELECT x, y, a[0] STREAM o FROM mix(a, [1, 1, 1, -1]) + a"
        self.assertEqual(rql.run(query, {"a": [[1, 2], [5, 0]]})["o"].array.tolist(), [[1, 2, 3], [5, 0, 5]])
