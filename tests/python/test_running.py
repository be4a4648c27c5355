"""Options, messages, sessions, stored streams, and being a good guest in the process."""

import json
import multiprocessing
import os
import pickle
import shutil
import signal
import threading
import warnings
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from support import SOURCE, Case

import rql

SCALED = "DECLARE v INTEGER STREAM a, 1/4\nLET K = 1\nSELECT v * ?K AS y STREAM x FROM a"


def forked_pool() -> Any:
    return multiprocessing.get_context("fork").Pool(1)


class Compiling(Case):
    def test_a_refusal_is_the_programs_own(self) -> None:
        Path("q.rql").write_text("DECLARE v INTEGER STREAM a, 1\nSELECT w STREAM x FROM a\n")
        with self.assertRaises(rql.Error) as caught:
            rql.compile(Path("q.rql"))
        self.assertEqual(f"{caught.exception}\n", self.shell("! rql compile q.rql 2>&1"))
        lines = self.shell("! rql compile q.rql --diagnostics json 2>&1").splitlines()
        self.assertEqual(caught.exception.diagnostics, [json.loads(line) for line in lines])

    def test_a_query_may_come_through_a_pipe(self) -> None:
        read, write = os.pipe()
        self.addCleanup(os.close, read)
        os.write(write, SCALED.encode())
        os.close(write)
        self.assertEqual(rql.run(Path(f"/dev/fd/{read}"), {"a": [8]})["x"]["y"].tolist(), [8])

    def test_the_wheel_has_the_librarys_version(self) -> None:
        self.assertIn(f'\nversion = "{rql.__version__}"\n', (SOURCE / "pyproject.toml").read_text())

    def test_constants(self) -> None:
        for value in [3, np.int64(-3), 0.5, np.float32(0.25), 1e-7, "2"]:
            self.assertAlmostEqual(rql.run(SCALED, {"a": [8]}, set={"K": value})["x"]["y"][0], 8 * float(str(value)))
        plan = rql.compile("LET STEP = 1\nDECLARE v INTEGER STREAM a, ?STEP", set={"STEP": Fraction(1, 360)})
        self.assertEqual(plan.streams["a"].interval, Fraction(1, 360))

    def test_an_array_sets_a_list(self) -> None:
        query = "LET T = [1]\nDECLARE v DOUBLE STREAM a, 1\nSELECT fir(v, ?T) AS y STREAM x FROM a"
        for taps in [np.array([1e-7, -1 / 3, 2e300]), [2, 0, -1], np.float32([0.1, 0.2, 0.3])]:
            self.assertEqual(list(rql.run(query, {"a": [1.0, 0, 0]}, set={"T": taps})["x"]["y"]), list(taps))

    def test_wrong_arguments(self) -> None:
        cases: list[tuple[dict[str, Any], str]] = [
            ({"set": {"L": 1}}, "no constant of that name"),
            ({"set": {"K": ["one"]}}, "cannot set 'K' to a list"),
            ({"set": {"K": "1 SELECT"}}, "K"),
            ({"set": "K=1"}, "must be a dictionary"),
            ({"plugins": ["./libnone.so"]}, "libnone.so"),
            ({"plugins": [7]}, "must be text"),
            ({"pipeline": "none.yaml"}, "none.yaml"),
            ({"disable": "nothing"}, "cannot disable 'nothing'"),
            ({"sources": {"b": [1]}}, "declares no stream 'b'"),
            ({"sources": {"x": [1]}}, "declares no stream 'x'"),
            ({"sources": np.ones(3)}, "must be a dictionary"),
            ({"sources": {}}, "'a' has no FILE"),
            ({"streams": ["z"]}, "no such stream"),
            ({"storage": "a\0b"}, "zero byte"),
            ({"threads": 2**64}, "threads must be"),
            ({"duration": -1}, "number of seconds"),
            ({"part": (3, 2)}, "no part 3 of 2"),
            ({"on_bad_value": "skip"}, "'stop' or 'null'"),
        ]
        for arguments, reason in cases:
            with self.refused(reason):
                rql.run(SCALED, arguments.pop("sources", {"a": [1]}), **arguments)
        with self.refused("pathlib.Path('q.rql')"):
            rql.compile("q.rql")

    def test_warnings_point_at_the_caller(self) -> None:
        with self.assertWarnsRegex(rql.Warning, "never used") as caught:
            plan = rql.compile(f"LET IDLE = 2\n{SCALED}", set={"K": 2})
        self.assertEqual(caught.filename, __file__)
        with self.assertWarnsRegex(rql.Warning, "overflowed to NULL in 'x'"):
            self.assertEqual(plan.run({"a": [1, 2**30]})["x"]["y"].tolist(), [2, None])


class Sessions(Case):
    def test_a_push_gives_what_it_completes(self) -> None:
        session = rql.compile(
            "DECLARE v INTEGER STREAM a, 1\nSELECT MAX(v : 3) AS y STREAM most FROM a\nSELECT * STREAM late FROM a>5"
        ).start()
        first, second = session.push({"a": [1, 2]}), session.push({"a": [3, 0]})
        self.assertEqual([first["most"].index.tolist(), second["most"].index.tolist()], [[], [2, 3]])
        self.assertEqual([first["late"].index.tolist(), second["late"].index.tolist()], [[5, 6], [7, 8]])

    def test_a_source_that_ends_after_one_record_is_a_constant(self) -> None:
        plan = rql.compile("""DECLARE v INTEGER STREAM a, 1
                              DECLARE k INTEGER STREAM b, 2/3
                              SELECT cumsum(v * k) AS y STREAM x FROM a + b
                              SELECT k AS y STREAM alone FROM b""")
        whole = plan.run({"a": [1, 2, 3], "b": [10]})
        cuts: list[Any] = [[{"a": [1, 2, 3], "b": [10]}], [{"b": [10]}, {"a": [1, 2]}, {"a": [3], "b": []}]]
        for chunks in cuts:
            session = plan.start()
            results = [*map(session.push, chunks), session.close()]
            for name in whole:
                self.assert_same_records([result[name] for result in results], whole[name])

    def test_a_refused_push_changes_nothing(self) -> None:
        Path("c.txt").write_text("1 2 3")
        session = rql.compile(
            f"{SCALED}\nDECLARE w INTEGER STREAM b, 1\nDECLARE u INTEGER STREAM c, 1 FILE 'c.txt'"
        ).start()
        session.push({"a": [1]})
        with self.refused("float64"):
            session.push({"a": [2], "b": [0.5]})
        with self.refused("reading its FILE"):
            session.push({"a": [2], "c": [1]})
        self.assertEqual(session.push({"a": [3]})["x"]["y"].tolist(), [3])
        session.close()
        with self.refused("closed"):
            session.push({"a": [4]})

    def test_a_session_stores_as_it_goes(self) -> None:
        with rql.compile(SCALED).start(storage="out") as session:
            session.push({"a": [1, None]})
            self.assertEqual(rql.load("out/x")["y"].tolist(), [1, None])
            session.push({"a": [3]})
        self.assertEqual(self.shell("rql cat out/x --format csv").split(), ["index,y", "0,1", "1,", "2,3"])
        with rql.compile(SCALED).start(storage="out", append=True) as session:
            session.push({"a": [4]})
        with warnings.catch_warnings(action="ignore"), rql.compile(SCALED).start(storage="out") as session:
            session.push({"a": [5]})
        self.assertEqual([rql.load(f"out/{name}")["y"].tolist() for name in ("x.old0", "x")], [[1, None, 3, 4], [5]])


class Stored(Case):
    def test_segments_archives_and_dumps(self) -> None:
        query = """DECLARE v INTEGER STREAM a, 1/4
                   SELECT v AS v STREAM x FROM a>2 RETENTION 3 3
                   RULE five ON x WHEN x[0] = 5 DO DUMP -1 TO 2"""
        rql.run(query, {"a": [0, 1, 2, 3, 4, 5, 6, 7, 8, None, 10]}, storage="out")
        stream = rql.load("out/x")
        self.assertEqual(stream["v"].tolist(), [3, 4, 5, 6, 7, 8, None, 10])
        self.assertEqual((stream.index[0], stream.time[0], stream.origin), (5, 1.25, 2))
        self.assertEqual(rql.load("out/x", data="out/x_five_dump.tmp")["v"].tolist(), [4, 5, 6])

        Path("out/x_segment_2").unlink()
        with self.assertWarns(rql.Warning):
            stream = rql.load("out/x")
        self.assertEqual((stream.index.tolist(), stream["v"].tolist()), ([5, 6, 7, 11, 12], [3, 4, 5, None, 10]))

        for value in (1, 2):
            rql.run(f"ROTATION 'counter'\n{SCALED}", {"a": [value]}, storage="turns")
        self.assertEqual([rql.load(f"turns/x.old{n}")["y"].tolist() for n in (0, 1)], [[1], [2]])

    def test_files_that_do_not_tell_their_timing(self) -> None:
        Path("x.desc").write_text("{\tINTEGER v[2]\n\tSTRING s[3]\n}")
        Path("x").write_bytes(np.array([1, 2], "<i4").tobytes() + b"a\0z")
        stream = rql.load("x")
        self.assertEqual((stream["v"].tolist(), stream["s"].tolist(), stream.interval), ([[1, 2]], ["a"], None))
        with self.refused("do not tell its interval"):
            _ = stream.time
        self.assertEqual(rql.load("x", interval=0.1, origin=3).time.tolist(), [0.3])
        with self.refused("none"):
            rql.load("none")
        Path("bare").write_bytes(b"1234")
        with self.refused("data='bare'"):
            rql.load("bare")

    def test_commands_need_storage_and_leave(self) -> None:
        query = f"{SCALED}\nRULE r ON x WHEN x[0] > 0 DO SYSTEM 'touch fired'"
        rql.run(query, {"a": [1]}, allow_system=True)
        with self.refused("DO SYSTEM"):
            rql.run(query, {"a": [1]}, storage="out")
        self.assertEqual(os.listdir(), [])
        rql.run(query, {"a": [1]}, storage="out", allow_system=True)
        self.assertTrue(Path("fired").exists())


class Process(Case):
    def test_ctrl_c_ends_a_run_while_other_threads_go_on(self) -> None:
        """The run waits on a FIFO for ever, and only a thread that gets the GIL meanwhile can interrupt it."""
        os.mkfifo("feed")

        def interrupt() -> None:
            with open("feed", "wb"):
                os.kill(os.getpid(), signal.SIGINT)
                interrupted.wait()

        interrupted = threading.Event()
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        self.addCleanup(interrupted.set)
        threading.Thread(target=interrupt).start()
        try:
            rql.run("DECLARE v INTEGER STREAM a, 1 FILE 'feed'\nSELECT v STREAM x FROM a", storage="out")
            self.fail("the run ended by itself")
        except KeyboardInterrupt:
            # The traceback still holds that run, as a notebook's would, but its files are free.
            self.assertEqual(rql.run(SCALED, {"a": [1]}, storage="out", overwrite=True)["x"]["y"].tolist(), [1])

    def test_a_fork_while_another_thread_compiles(self) -> None:
        def compile_until_done() -> None:
            while not done.is_set():
                rql.compile(many)

        many = SCALED + "".join(f"\nSELECT v + {n} STREAM y{n} FROM a" for n in range(100))
        done = threading.Event()
        compiler = threading.Thread(target=compile_until_done)
        compiler.start()
        self.addCleanup(compiler.join)
        self.addCleanup(done.set)
        for _ in range(5):
            with forked_pool() as pool:
                self.assertEqual(pool.apply_async(rql.run, (SCALED, {"a": [7]})).get(300)["x"]["y"].tolist(), [7])

    def test_a_stored_session_outlasts_a_fork_and_a_change_of_directory(self) -> None:
        session = rql.compile(SCALED).start(storage="out")
        session.push({"a": [1]})
        with forked_pool():
            os.mkdir("elsewhere")
            os.chdir("elsewhere")
            session.push({"a": [2]})
            session.close()
            self.assertEqual(os.listdir(), [])
            # The pool's process still has the descriptors that it inherited.
            rql.run(SCALED, {"a": [3]}, storage="../out", append=True)
        self.assertEqual(rql.load("../out/x")["y"].tolist(), [1, 2, 3])

    def test_a_forked_child_leaves_its_parents_session_alone(self) -> None:
        def use() -> None:
            with self.assertRaisesRegex(rql.Error, "belongs to the process"):
                session.push({"a": [9]})
            session.close()

        with rql.compile(SCALED).start(storage="out") as session:
            session.push({"a": [1]})
            child = multiprocessing.get_context("fork").Process(target=use)
            child.start()
            child.join()
            self.assertEqual(child.exitcode, 0)
            session.push({"a": [2]})
        self.assertEqual(rql.load("out/x")["y"].tolist(), [1, 2])

    def test_a_pickled_plan_finds_its_plugin_and_manifest_from_another_directory(self) -> None:
        bundled = Path(shutil.which("rql") or "").resolve().parents[1] / "lib/rql/functions"
        shutil.copy(bundled / "libAbs.so", "libmine.so")
        Path("site.yaml").write_text("extends: default\n")
        pickled = pickle.dumps(rql.compile(SCALED, plugins=["./libmine.so"], pipeline="site.yaml"))
        os.mkdir("elsewhere")
        os.chdir("elsewhere")
        self.assertEqual(pickle.loads(pickled).run({"a": [4]})["x"]["y"].tolist(), [4])

    def test_signal_handlers_and_limits_are_left_alone(self) -> None:
        def state() -> list[str]:
            status = Path("/proc/self/status").read_text().splitlines()
            return [line for line in status if line.startswith(("SigCgt", "SigIgn"))] + [self.shell("ulimit -a")]

        Path("a.txt").write_text("1 2")
        sources = "".join(f"DECLARE v INTEGER STREAM a{n}, 1 FILE 'a.txt'\n" for n in range(300))
        # The C library takes a signal of its own when the first thread starts.
        rql.run(SCALED, {"a": np.ones(100_000, int)})
        before = state()
        rql.run(f"{sources}SELECT v STREAM x FROM a0", storage="out")
        self.assertEqual(state(), before)
