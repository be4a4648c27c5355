"""Sources that are lined up by their starts agree with pandas, and tables declare themselves."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
from support import Case

import rql

HOURLY = """
START MIDNIGHT
DECLARE * STREAM air {}
DECLARE * STREAM soil {}
SELECT mean(a) AS a STREAM air_hours FROM air EVERY 1h
SELECT mean(s) AS s STREAM soil_hours FROM soil EVERY 1h
SELECT * STREAM both FROM air_hours + soil_hours
"""


def logger(field, start, end, step):
    times = pd.date_range(start, end, freq=step, name="time")
    return pd.DataFrame({field: np.random.default_rng(len(times)).normal(10, 3, len(times)).round(3)}, times)


class TwoLoggers(Case):
    def setUp(self):
        super().setUp()
        self.air = logger("a", "2024-02-28 21:20:00", "2024-03-01 05:59:50", "10s")
        self.soil = logger("s", "2024-02-29 01:45:00", "2024-03-01 08:55:00", "5min")
        self.air = self.air.drop(self.air.index[5000:5100])
        hourly = [each.resample("60min").mean() for each in (self.air, self.soil)]
        self.expected = hourly[0].join(hourly[1], how="inner")

    def check(self, clock, values):
        np.testing.assert_array_equal(clock, self.expected.index.values)
        np.testing.assert_allclose(values, self.expected.to_numpy(), rtol=1e-12)

    def test_files_give_the_hourly_means_of_pandas_with_their_clock_times(self):
        self.air.to_csv("air.csv")
        self.soil.to_csv("soil.csv")
        with open("q.rql", "w") as query:
            query.write(HOURLY.format(*(f"FILE '{name}.csv' WITH (time = 'time')" for name in ("air", "soil"))))
        self.shell("rql run q.rql --export both=run.csv && rql cat both -o stored.csv")
        for path in ("run.csv", "stored.csv"):
            table = pd.read_csv(path, parse_dates=["clock"])
            self.check(table["clock"].values, table.iloc[:, -2:].to_numpy())

    def test_so_do_tables(self):
        both = rql.run(HOURLY.format("", ""), {"air": self.air, "soil": self.soil.reset_index()})["both"]
        self.check(both.clock, both.array)


class Declaring(Case):
    def test_a_star_takes_the_columns_and_the_interval_of_a_table(self):
        table = {"time": np.arange(900) / 360, "n": np.arange(900), "name": np.array(["żó"] * 900)}
        result = rql.run("DECLARE * STREAM s\nSELECT n / 2 AS half, name AS name STREAM x FROM s", {"s": table})["x"]
        self.assertEqual((result.interval, result["half"][1], result["name"][0]), (Fraction(1, 360), 0, "żó"))

    def test_a_table_gets_the_fields_that_it_would_as_a_csv_file(self):
        table = {"n": [1, 7], "gaps": [None, -2], "wide": [1, 2**31], "v (mV)": [0.5, 1], "x": [1.0, 2.0], "X": [3, 4]}
        Path("a.csv").write_text("n,gaps,wide,v (mV),x,X\n1,,1,0.5,1.0,3\n7,-2,2147483648,1,2.0,4\n")
        filed = rql.run("DECLARE * STREAM s, 1 FILE 'a.csv'", streams=["s"])["s"]
        given = rql.run("DECLARE * STREAM s, 1", {"s": table}, streams=["s"])["s"]
        self.assertEqual(given.schema.fields, filed.schema.fields)
        self.assert_same_records([given], filed)

    def test_a_plan_is_compiled_for_records_like_some(self):
        plan = rql.compile("DECLARE * STREAM s, 1\nSELECT * STREAM x FROM s", like={"s": np.zeros((0, 2))})
        self.assertEqual(plan.run({"s": np.eye(2)})["x"].array.tolist(), [[1, 0], [0, 1]])

    def test_what_the_records_do_not_say_is_refused(self):
        with self.refused("it has no times"):
            rql.run("DECLARE * STREAM s", {"s": {"v": [1, 2]}})

    def test_a_path_is_not_taken_for_records(self):
        for declared in "*", "s STRING[8]":
            with self.refused("files={'s': 'a.csv'}"):
                rql.run(f"DECLARE {declared} STREAM s, 1", {"s": "a.csv"})

    def test_an_array_takes_a_stated_start(self):
        query = "DECLARE v DOUBLE STREAM a, 1\nDECLARE w DOUBLE STREAM b, 1 WITH (start = 2)\n"
        result = rql.run(query + "SELECT v + w AS sum STREAM x FROM a + b", {"a": [1, 2, 3, 4], "b": [10, 20]})["x"]
        self.assertEqual((result.index.tolist(), result["sum"].tolist()), ([2, 3], [13, 24]))
