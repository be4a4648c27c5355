"""Recurrences that forget start anywhere, and give the same bits wherever that is."""

import numpy as np
from support import Case

import rql

RECORDS = 30_000


def query(item, slots=1):
    return f"DECLARE x DOUBLE[{slots}] STREAM a, 1/1000\nSELECT {item} STREAM o FROM a"


def noise(slots=1, records=RECORDS):
    return np.ma.array(np.random.default_rng(5).normal(size=(records, slots)), mask=False)


def values(plan, x, **options):
    return np.ma.filled(plan.run({"a": x}, **options)["o"].array, np.nan)


class WarmingUp(Case):
    def check(self, item, x):
        plan = rql.compile(query(item, x.shape[1]), pipeline="throughput")
        whole = values(plan, x, threads=1)
        unbroken = values(rql.compile(query(item, x.shape[1]), pipeline="reference"), x)
        np.testing.assert_allclose(whole, unbroken, rtol=0, atol=1e-11)
        np.testing.assert_array_equal(np.concatenate([values(plan, x, part=(k, 7)) for k in range(1, 8)]), whole)
        np.testing.assert_array_equal(values(plan, x, threads=3), whole)
        with plan.start() as session:
            chunks = [session.push({"a": chunk})["o"].array for chunk in np.array_split(x, 11)]
        np.testing.assert_array_equal(np.ma.concatenate(chunks).filled(np.nan), whole)

    def test_parts_and_sessions_agree(self):
        self.check("bandpass(x, 100, 200), lowpass(Abs(highpass(x, 50)), 80), fir(x, [1, 2, 3])", noise())

    def test_long_filters_banks_and_averages(self):
        x = noise()
        x[8500:8503] = np.ma.masked
        taps = np.linspace(0, 0.001, 900).round(6).tolist()
        self.check(f"fir(x, {taps}), fir(x, {taps[:200]}), ema(x, 0.1), ema(x, 1)", x)
        self.check(", ".join(f"lowpass(x, {hz})" for hz in (100, 120, 140, 160)), x)

    def test_threads_agree(self):
        self.check("lowpass(x, 100)", noise(records=220_000))

    def test_a_filter_keeps_its_state_through_a_gap(self):
        x = noise()
        x[3000:12_280] = x[16_380:16_384] = np.ma.masked
        x[20_000:24_570] = np.nan
        self.check("lowpass(x, 100), fir(x, [1, 2, 3])", x)

    def test_one_channel_with_a_gap(self):
        x = noise(16, 14_000)
        x[7000:8190, 3] = np.ma.masked
        self.check("lowpass(a[_], 100)", x)

    def test_the_last_value_comes_through_any_gap(self):
        x = noise(records=210_000)
        x[60_000:140_000] = np.ma.masked
        plan = rql.compile(query("diff(x), previous(x), ffill(x)"))
        parts = np.concatenate([values(plan, x, part=(k, 5)) for k in range(1, 6)])
        np.testing.assert_array_equal(parts[140_000], [x[140_000, 0] - x[59_999, 0], x[59_999, 0], x[140_000, 0]])
        unbroken = rql.compile(query("diff(x), previous(x), ffill(x)"), disable=["limitReplay"])
        np.testing.assert_array_equal(parts, values(unbroken, x))

    def test_a_part_does_not_go_through_what_is_long_past(self):
        seen = []

        @rql.function
        def noted(x):
            seen.append(len(x))
            return x

        plan = rql.compile(query("lowpass(noted(x), 100)"), pipeline="throughput", plugins=[noted])
        values(plan, noise(), part=(6, 6), threads=1)
        self.assertLess(sum(seen), RECORDS / 3)
