"""How plugins in Python are loaded, how they fail, and how they bear threads, Ctrl-C, forks and the exit."""

import gc
import hashlib
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
from support import Case

import rql

QUERY = "DECLARE x DOUBLE STREAM a, 1 FILE 'a.txt'\nSELECT f(x) AS y STREAM b FROM a\n"
SITE = '''import rql
__version__ = "1.2"

@rql.function(options=["gain"])
def f(x, gain=2.0):
    """Amplifies."""
    return x * gain
'''
PRINT = "--print b --format csv --overwrite 2>/dev/null"


@rql.function(name="f")
def doubled(x):
    return 2 * x


def run_f(plugin, x=(1, 2), **options):
    plugin = rql.function(plugin, name="f") if callable(plugin) else plugin
    return rql.run(QUERY, {"a": x}, plugins=plugin, **options)["b"]["y"].tolist()


class Site(Case):
    def setUp(self):
        super().setUp()
        self.write({"site.py": SITE, "q.rql": QUERY, "a.txt": "1\n2\n"})
        self.set_environment(RQL_PYTHON=sys.executable)

    def write(self, files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    def set_environment(self, **values):
        patch = mock.patch.dict(os.environ, values)
        patch.start()
        self.addCleanup(patch.stop)


class Loading(Site):
    def test_a_file_is_pinned_labelled_and_read_again_when_it_changes(self):
        digest = hashlib.sha256(SITE.encode()).hexdigest()
        entry = f"{{library: site.py, sha256: {digest}, options: {{gain: 3}}}}"
        self.write({"m.yaml": f"extends: default\nfunctions: [{entry}]"})
        self.assertEqual(run_f((), pipeline="m.yaml", storage="out"), [3, 6])
        about = self.shell("rql cat out/b --about")
        self.assertIn(digest[:12], about)
        self.assertIn("1.2", about)
        self.write({"site.py": SITE.replace("x * gain", "x + gain") + "open('ran', 'w').close()"})
        with self.refused("is not the file that 'sha256' pins"):
            run_f((), pipeline="m.yaml")
        self.assertFalse(os.path.exists("ran"))
        self.assertEqual(run_f("site.py"), [3, 4])

    def test_a_file_imports_its_own_neighbours_as_they_are_now(self):
        ways = {
            "relative": "from .gain import GAIN",
            "whole": "import whole.gain; GAIN = whole.gain.GAIN",
            "lone": "from gain import GAIN",
            "other": "import gain as module; GAIN = module.GAIN",
        }
        self.write({"relative/__init__.py": "", "whole/__init__.py": ""})
        for gain, (folder, line) in enumerate([*ways.items()] * 2):
            self.write({f"{folder}/gain.py": f"GAIN = {gain}"})
            if gain < len(ways):
                self.write({f"{folder}/p.py": f"import rql\n@rql.function\ndef f(x):\n    {line}\n    return x * GAIN"})
            self.assertEqual(run_f(f"{folder}/p.py"), [gain, 2 * gain], folder)

    def test_a_pin_covers_all_that_a_file_imports_from_beside_it(self):
        self.write({"site.py": f"import near\n{SITE}", "near.py": "from deep import far", "deep/far.py": ""})
        digest = self.shell("sha256sum deep/far.py near.py site.py | sha256sum").split()[0]
        self.write({"m.yaml": f"extends: default\nfunctions: [{{library: site.py, sha256: {digest}}}]"})
        self.assertEqual(run_f((), pipeline="m.yaml", storage="out"), [2, 4])
        self.assertIn(digest[:12], self.shell("rql cat out/b --about"))
        self.assertIn(digest, self.shell("rql plugins --lock --pipeline m.yaml"))
        self.write({"deep/far.py": "open('ran', 'w').close()"})
        with self.refused("is not the file that 'sha256' pins"):
            run_f((), pipeline="m.yaml")
        self.assertFalse(os.path.exists("ran"))

    def test_a_module_that_no_digest_would_cover_is_not_run(self):
        hidden = f"import importlib; importlib.import_module('.far', __package__)\n{SITE}"
        self.write({"kit/__init__.py": "", "kit/far.py": "", "kit/p.py": hidden})
        with self.refused("no module 'far' that an import statement names"):
            run_f("kit/p.py")

    def test_a_file_that_cannot_load(self):
        for text, reason in {
            "x = (": "cannot load the plugin 'bad.py': SyntaxError",
            "\nimport no_such_module": 'bad.py", line 2',
            "raise SystemExit(3)": "SystemExit: 3",
            "def f(x): return x": "it holds no plugin",
        }.items():
            self.write({"bad.py": text})
            with self.refused(reason):
                run_f("bad.py")

    def test_an_object_lives_as_long_as_its_plans(self):
        def make(gain):
            return lambda x: x * gain

        self.assertEqual([run_f(make(gain)) for gain in (2, 3)], [[2, 4], [3, 6]])
        target = make(5)
        watched = weakref.ref(target)
        session = rql.compile(QUERY, plugins=[rql.function(target, name="f")]).start()
        del target
        gc.collect()
        self.assertEqual(session.push({"a": [1, 2]})["b"]["y"].tolist(), [5, 10])
        del session
        gc.collect()
        self.assertIsNone(watched())

    def test_whole_batches_leave_no_call_for_a_single_row(self):
        lengths = []
        plugin = rql.function(lambda x: (lengths.append(len(x)), x)[1], name="f")
        rql.run(QUERY, {"a": np.zeros(1 << 19)}, plugins=plugin, threads=1)
        self.assertEqual(sum(lengths), 1 << 19)
        self.assertGreater(min(lengths), 1000)

    def test_a_module_and_a_pickled_plan(self):
        plan = pickle.loads(pickle.dumps(rql.compile(QUERY, plugins=[sys.modules[__name__], doubled])))
        self.assertEqual(plan.run()["b"]["y"].tolist(), [2, 4])


class Command(Site):
    def test_the_native_program_hands_over_with_its_query(self):
        self.assertEqual(self.shell(f"rql run - --plugin site.py {PRINT} <q.rql").split()[1:], ["0,2", "1,4"])
        manifest = f"{{extends: default, functions: [{{library: {os.path.abspath('site.py')}}}]}}"
        self.assertIn("1,4", self.shell(f"echo '{manifest}' | rql run q.rql --pipeline /dev/stdin {PRINT}"))
        listed = json.loads(self.shell(f"{sys.executable} -m rql plugins --plugin ./site.py --format json"))
        self.assertEqual([each["summary"] for each in listed if each["name"] == "f"], ["Amplifies."])

    def test_a_late_handover_shows_nothing_twice(self):
        plain = QUERY.replace("f(x)", "x")
        self.write({"late.rql": plain, "first.cases": f"== one\n{plain}records: b 1 2"})
        self.write({"second.cases": "== two\nDECLARE * STREAM a FILE 'bad.parquet'\nerror: parquet", "bad.parquet": ""})
        shown = self.shell("rql test first.cases second.cases")
        self.assertEqual(shown, "ok      first.cases: one\nok      second.cases: two\n2 cases passed\n")
        self.set_environment(RQL_PYTHON="./absent")
        self.assertIn("needs Python", self.shell("! rql run late.rql --export b=b.parquet --storage out 2>&1"))
        self.assertFalse(os.path.exists("out"))

    def test_cases_and_random_plans(self):
        cases = "DECLARE x DOUBLE STREAM a, 1\ninput: a 1 NULL\n== f\nSELECT f(x) STREAM b FROM a\nrecords: b 2 NULL\n"
        self.write({"f.cases": cases, "wrong.py": "import rql\n@rql.function\ndef f(x): return x - x.mean()"})
        self.assertIn("1 case passed", self.shell("rql test f.cases --plugin site.py"))
        self.assertIn("'f'", self.shell("! rql verify q.rql --plugin wrong.py 2>&1"))

    def test_without_python_only_its_plugins_fail(self):
        self.set_environment(RQL_PYTHON="./absent")
        self.assertIn("'./absent' cannot be started", self.shell("! rql compile q.rql --plugin site.py 2>&1"))
        self.assertIn("cannot read the manifest", self.shell("! rql plugins --pipeline acme 2>&1"))
        self.shell("rql plugins")

    def test_a_bundle_among_the_entry_points(self):
        self.write(
            {
                "lib/acme_kit/__init__.py": "",
                "lib/acme_kit/acme.yaml": "functions: [{library: plugins.py}]",
                "lib/acme_kit/plugins.py": SITE,
                "lib/acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
                "lib/acme-1.dist-info/entry_points.txt": "[rql.bundles]\nacme = acme_kit\n",
                "m.yaml": "extends: [default, acme]",
            }
        )
        self.set_environment(PYTHONPATH=os.path.abspath("lib"))
        self.assertEqual(self.shell(f"rql run q.rql --pipeline m.yaml {PRINT}").split()[1:], ["0,2", "1,4"])


class Failing(Site):
    def test_an_exception_names_the_plugin_and_the_line(self):
        def fails(x):
            return {}["gain"]

        with self.assertRaises(rql.Error) as caught:
            run_f(fails)
        self.assertRegex(str(caught.exception), r"function 'f' \(<test_plugins.f.*>\) failed: KeyError: 'gain'")
        self.assertRegex(str(caught.exception), r'test_plugins.py", line \d+, in fails\n.*return {}\["gain"\]$')
        self.assertIsInstance(caught.exception.__cause__, KeyError)

    def test_exits_and_interruptions_on_any_thread(self):
        for raised, seen in (SystemExit, rql.Error), (GeneratorExit, rql.Error), (KeyboardInterrupt, KeyboardInterrupt):

            def fails(x, raised=raised):
                if x[-1] > 250_000:
                    raise raised
                return x

            with self.subTest(raised), self.assertRaises(seen):
                run_f(fails, np.arange(400_000.0), threads=3)
        self.assertEqual(run_f(doubled), [2, 4])

    def test_a_plugin_may_run_queries_but_not_its_own_session(self):
        self.assertEqual(run_f(lambda x: run_f("site.py", x)), [2, 4])
        session = rql.compile(QUERY, plugins=rql.function(lambda x: session.push({"a": x}), name="f")).start()
        with self.refused("a plugin cannot use a session that is running"):
            session.push({"a": [1, 2]})


class Process(Site):
    def test_ctrl_c_ends_a_plugin_that_never_returns(self):
        ended = threading.Event()

        def spins(x):
            try:
                os.kill(os.getpid(), signal.SIGINT)
                while True:
                    pass
            finally:
                ended.set()

        self.assertRaises(KeyboardInterrupt, run_f, spins)
        self.assertTrue(ended.wait(300))
        self.assertEqual(run_f(doubled), [2, 4])

    def test_threads_and_forks_from_within_and_without(self):
        def in_a_child():
            with multiprocessing.get_context("fork").Pool(1) as pool:
                return pool.apply_async(run_f, ("site.py",)).get(300)

        @rql.recurrence(name="f")
        class Forks:
            def __init__(self):
                self.gain = in_a_child()[0]

            def step(self, x):
                return x * self.gain

        def work(number):
            return rql.run(QUERY, plugins=[doubled if number > 1 else Forks])["b"]["y"].tolist()

        with ThreadPoolExecutor(4) as pool:
            results = pool.map(work, range(20))
            self.assertEqual([in_a_child(), *results], [[2, 4]] * 21)

    def test_the_interpreter_exits_while_plugins_run(self):
        script = f"""
import itertools, threading, numpy as np, rql
inside = threading.Semaphore(0)
@rql.aggregate
def g(windows): return windows[:, 0]
@rql.function
def f(x):
    inside.release()
    while x[0] < 0: pass
    return x
session = rql.compile({QUERY.replace("f(x)", "g(x : 2)")!r}, plugins=[g]).start()
session.push({{"a": [1, 2, 3]}})
def work(value):
    for _ in itertools.count(): rql.run({QUERY!r}, {{"a": np.full(500_000, value)}}, plugins=[f], threads=2)
for value in -1.0, 1.0:
    threading.Thread(target=work, args=(value,), daemon=True).start()
    inside.acquire()
"""
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_a_plugin_that_was_left_behind_wakes_while_the_interpreter_exits(self):
        script = f"""
import functools, operator, os, signal, sys, threading, rql
rql._callbacks._MOST_INTERRUPTIONS = 1
stuck, wake = os.pipe()
@rql.function
def f(x):
    global thread
    thread = threading.get_native_id()
    # No Python runs between these two, so nothing can interrupt it there.
    calls = functools.partial(os.kill, os.getpid(), signal.SIGINT), functools.partial(os.read, stuck, 1)
    list(map(operator.methodcaller("__call__"), calls))
class Last:
    def __del__(self, write=os.write, wake=wake, open=os.open, read=os.pread, step=os.sched_yield):
        assert self.is_finalizing()
        place = open(self.task + "/syscall", 0)
        before = read(place, 64, 0)
        write(wake, b"!")
        while read(place, 64, 0) in (before, b"running\\n"):
            step()
        write(1, b"woken")
try:
    rql.run({QUERY!r}, plugins=[f])
except KeyboardInterrupt:
    sys.last = Last()
    sys.last.task, sys.last.is_finalizing = f"/proc/self/task/{{thread}}", sys.is_finalizing
"""
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300, check=False)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "woken", ""))
