"""How streams and plans show themselves, and the client of a server."""

import os
import pickle
import re
import subprocess
import unittest.mock
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from support import Case

import rql

SVG = "{http://www.w3.org/2000/svg}"


def shown(thing: Any) -> tuple[list[str], list[list[str]]]:
    """The texts of the picture, and the rows of the table."""
    page = ElementTree.fromstring(f"<page>{thing._repr_html_()}</page>")
    rows = [[cell.text or "" for cell in row] for row in page.iter("tr")]
    return [each.text or "" for each in page.iter(f"{SVG}text")], rows


class Showing(Case):
    def test_a_stream_is_a_picture_over_its_first_and_last_records(self) -> None:
        source = {"time": np.datetime64("2024-03-01T09:00:00") + np.arange(100), "v": [None, *range(1, 100)]}
        query = "DECLARE v INTEGER STREAM a, 1\nSELECT v AS v, v / 2.0 AS half STREAM b FROM a"
        result = rql.run(query, {"a": source}, storage="out")
        texts, rows = shown(pickle.loads(pickle.dumps(result["b"])))
        self.assertEqual(
            rows[:2], [["index", "time", "clock", "v", "half"], ["0", "0.0", "2024-03-01T09:00:00", "NULL", "NULL"]]
        )
        self.assertEqual([row[0] for row in rows[5:]], ["4", "…", "95", "96", "97", "98", "99"])
        self.assertEqual(texts, re.findall(r">([^<]+)</text>", self.shell("rql plot out/b -o -")))
        self.assertEqual(shown(result), (texts, rows))

    def test_text_stays_text(self) -> None:
        words = ["<script>&amp;</script>", "</td>"]
        texts, rows = shown(rql.run("DECLARE s STRING[30] STREAM a, 1", {"a": words}, streams=["a"])["a"])
        self.assertEqual((texts, [row[2] for row in rows[1:]]), ([], words))

    def test_wide_sparse_and_empty_streams(self) -> None:
        query = """DECLARE l DOUBLE, r DOUBLE STREAM a, 1/100
                   SELECT * STREAM bins FROM spectrum(a, 64, 64)
                   SELECT l AS l STREAM some FROM a WHERE mod(index(), 100) = 7
                   SELECT l AS l STREAM none FROM a WHERE l > 9"""
        result = rql.run(query, {"a": np.ones((256, 2))})
        texts, rows = shown(result["bins"])
        self.assertIn("bins: l", texts)
        self.assertEqual((len(rows[0]), rows[0][-1]), (15, "…"))
        texts, rows = shown(result["some"])
        self.assertEqual([row[0] for row in rows], ["index", "7", "107", "207"])
        self.assertTrue(any(text.startswith("3 records") for text in texts))
        self.assertEqual(shown(result["none"]), ([], [["index", "time", "l"]]))

    def test_a_plan_is_its_graph(self) -> None:
        plan = rql.compile("""DECLARE v DOUBLE STREAM a, 1/10
                              SELECT mean(v : 3) AS m STREAM b FROM a
                              SELECT * STREAM c FROM (a > 1) + b""")
        picture = ElementTree.fromstring(plan._repr_svg_() or "")
        heights = {each.text: float(each.attrib["y"]) for each in picture.iter(f"{SVG}text")}
        self.assertTrue(heights["a"] < heights["b"] < heights["m: DOUBLE"] < heights["c"])
        # That from a to c is in two parts, since it passes b.
        self.assertEqual(sum(each.get("fill") == "none" for each in picture.iter(f"{SVG}path")), 4)


class Connecting(Case):
    def setUp(self) -> None:
        super().setUp()
        surroundings = unittest.mock.patch.dict(os.environ, TMPDIR=os.getcwd(), RDB_NAMESPACE="")
        surroundings.start()
        self.addCleanup(surroundings.stop)

    def serve(self) -> tuple[Any, Any, Any]:
        os.mkfifo("in.txt")
        Path("q.rql").write_text("""DECLARE v INTEGER STREAM a, 1/10 FILE 'in.txt' WITH (start = '2024-03-01T09:00Z')
                                    SELECT AVG(v : 2) AS m STREAM means FROM a
                                    SELECT * STREAM bins FROM spectrum(a, 4, 4)""")
        fifo = open("in.txt", "r+b", buffering=0)
        self.addCleanup(fifo.close)
        process = subprocess.Popen(["rql", "run", "q.rql", "--serve", "bench"], stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return rql.connect("bench", wait=120), fifo, process

    def test_following_and_adding(self) -> None:
        server, fifo, process = self.serve()
        server.add("SELECT v AS v STREAM high FROM a WHERE v > 4")
        self.assertEqual([server.streams[name].fields[0].type for name in ("means", "high")], ["RATIONAL", "INTEGER"])
        means, bins, high = map(rql.connect().follow, ["means", "bins", "high"])
        self.assertEqual((means.schema.origin, len(means.read(timeout=0).index)), (1, 0))
        fifo.write(b"1\n6\nNULL\nNULL\n2\n7\n")

        first = means.read(3)
        self.assertEqual((first.index.tolist(), first["m"].tolist()), ([1, 2, 3], [3.5, 6, None]))
        self.assertEqual(first.to_pandas().index[0].isoformat(), "2024-03-01T09:00:00.100000+00:00")
        self.assertEqual(bins.read(1).axis.tolist(), [0, 2.5, 5])
        events = high.read(2)
        self.assertEqual((events.index.tolist(), events["v"].tolist()), ([1, 5], [6, 7]))
        self.assertEqual(events.clock[1], np.datetime64("2024-03-01T09:00:00.5"))
        server.stop()
        self.assertEqual([value for chunk in means for value in chunk["m"]], [2, 4.5])
        self.assertTrue(means.has_ended)
        self.assertEqual(process.wait(), 0)

    def test_refusals_and_a_lost_server(self) -> None:
        with self.refused("instance 'bench' is not running"):
            rql.connect("bench")
        server, fifo, process = self.serve()
        with self.refused("cannot follow 'mean': stream unknown"):
            server.follow("mean")
        with self.refused("nowhere"):
            server.add("SELECT v STREAM b FROM nowhere")
        with self.assertWarnsRegex(rql.Warning, "already exists"):
            server.add("SELECT v STREAM means FROM a")
        subscription = server.follow("a")
        process.kill()
        with self.refused("the server closed the connection"):
            list(subscription)
