"""The ways of running a plan must all give the same records."""

import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from support import SOURCE, Case, push_at_random

import rql

TWO_RATES = """
DECLARE x DOUBLE STREAM a, 1/100
DECLARE y DOUBLE STREAM b, 1/40
SELECT lowpass(x, 5) AS low STREAM smooth FROM a
SELECT * STREAM late FROM smooth>700
SELECT smooth[0] - late[0] AS change STREAM both FROM smooth + late
SELECT smooth[0] * y AS product STREAM mixed FROM smooth + b
SELECT lowpass(mixed[0], 3) AS low, MAX(mixed[0] : 30) AS most STREAM after FROM mixed
SELECT * STREAM woven FROM a # b
SELECT * STREAM rare FROM smooth - 7/10
SELECT AVG(y : 9) AS mean STREAM alone FROM b
"""


class Agreement(Case):
    def test_a_sparse_reader_leaves_a_lagging_one_its_records(self) -> None:
        plan = rql.compile("""DECLARE x DOUBLE STREAM a, 1/100
                              SELECT x STREAM slow FROM a EVERY 10
                              SELECT mean(x) AS m STREAM base FROM a EVERY 25
                              SELECT x - ema(m, 0.5) AS y STREAM clean FROM a + base""")
        samples = np.arange(300.0) ** 2
        for size in (1, 7, 10):
            session = plan.start()
            pieces = [session.push({"a": samples[at : at + size]})["clean"]["y"] for at in range(0, 300, size)]
            got = np.concatenate(pieces)
            self.assertGreater(len(got), 250)
            np.testing.assert_array_equal(got, plan.run({"a": samples})["clean"]["y"][: len(got)])

    def test_an_operator_of_which_few_records_are_kept(self) -> None:
        samples: Any = np.ma.masked_array(np.sin(np.arange(3000.0)), np.arange(3000) % 701 == 700)
        for operator in ("spectrum(a > 5, 16, 3)", "resample(a > 5, 2/3)", "interpolate(a, 1/7)"):
            for step in (2, 37):
                query = f"""DECLARE x DOUBLE STREAM a, 1
                            SELECT * STREAM all FROM {operator} VOLATILE
                            SELECT all[0] AS y STREAM few FROM all EVERY {step}"""
                few = rql.run(query, {"a": samples})["few"]
                every = rql.run(query, {"a": samples}, streams=["all"])["all"]
                kept = next(iter(every.values()))[(few.index + 1) * step - 1 - every.origin]
                self.assertEqual(few["y"].tolist(), kept.tolist())

    def test_the_heartbeat_plan_from_files_arrays_chunks_and_threads(self) -> None:
        shutil.copytree(SOURCE / "examples/heartbeat", ".", dirs_exist_ok=True)
        self.shell(f"{sys.executable} make_ecg.py && rql run heartbeat.rql --storage out")
        query = Path("heartbeat.rql")
        plan = rql.compile(query)
        ecg = rql.run(plan, streams=["ecg"])["ecg"]["microvolts"]
        Path("ecg.csv").unlink()

        with ThreadPoolExecutor(8) as threads:
            compiled_apart = list(threads.map(lambda _: rql.run(query, {"ecg": ecg}), range(8)))
            sharing_a_plan = list(threads.map(lambda _: plan.run({"ecg": ecg}), range(8)))
        whole = plan.run({"ecg": ecg})
        chunks = push_at_random(plan.start(), {"ecg": ecg}, seed=1, most=900)
        self.assertGreater(len(whole), 0)
        for name in whole:
            stored = rql.load(f"out/{name}")
            self.assertEqual(stored.schema, whole[name].schema)
            self.assert_same_records([chunk[name] for chunk in chunks], stored)
            for result in [whole, *compiled_apart, *sharing_a_plan]:
                self.assert_same_records([result[name]], stored)

    def test_sources_pushed_out_of_step(self) -> None:
        random = np.random.default_rng(2)
        sources = {"a": np.ma.masked_greater(random.normal(size=9000), 3), "b": random.normal(size=3000)}
        plan = rql.compile(TWO_RATES)
        whole = plan.run(sources)
        for seed, most in enumerate([40, 2000]):
            chunks = push_at_random(plan.start(), sources, seed, most)
            for name in whole:
                self.assert_same_records([chunk[name] for chunk in chunks], whole[name])
        for first, second in [("a", "b"), ("b", "a")]:
            session = plan.start()
            chunks = [session.push({name: half}) for name in (first, second) for half in np.split(sources[name], 2)]
            for name in whole:
                self.assert_same_records([chunk[name] for chunk in chunks], whole[name])

    def test_threads_parts_and_long_chunks(self) -> None:
        values = np.ma.masked_equal(np.arange(400_000, dtype=np.int32) % 150_001, 150_000)
        plan = rql.compile("DECLARE v INTEGER STREAM a, 1\nSELECT v AS v, MAX(v : 50) AS most STREAM x FROM a")
        whole = plan.run({"a": values}, threads=1)["x"]
        self.assertEqual(whole["v"].tolist(), values[49:].tolist())
        self.assert_same_records([plan.run({"a": values}, threads=4)["x"]], whole)
        self.assert_same_records([plan.run({"a": values}, part=(i, 3))["x"] for i in (1, 2, 3)], whole)
        session = plan.start(threads=4)
        self.assert_same_records([session.push({"a": half})["x"] for half in np.split(values, 2)], whole)

    def test_plans_results_and_errors_can_be_pickled(self) -> None:
        plan = rql.compile("DECLARE v INTEGER STREAM a, 1\nLET K = 1\nSELECT v*?K AS y STREAM x FROM a", set={"K": 3})
        result = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(plan)).run({"a": [1, None]})))
        self.assertEqual(result["x"]["y"].tolist(), [3, None])
        with self.assertRaises(rql.Error) as caught:
            plan.run()
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).diagnostics, caught.exception.diagnostics)
