"""Functions that choose a method by the size of their work are right by each, and give the same bits by all."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal
from support import Case

import rql

SLOTS = 18
DECLARE = f"DECLARE v DOUBLE[{SLOTS}] STREAM a, 1/1000\n"


def channels(size: int) -> Any:
    """The first channels have gaps, and the second also equal values and a spike."""
    random = np.random.default_rng(size)
    x = np.ma.masked_array(random.normal(size=(size, SLOTS)), random.random((size, SLOTS)) < 0.002)
    x.mask[:, 6:] = False
    x[:5, 1] = x[300:330, 1] = np.ma.masked
    x[400:500, 1] = np.round(x[400:500, 1])
    x[550, 1] = 1e7
    return x


def values(stream: Any) -> Any:
    return np.ma.filled(stream.array.astype(float), np.nan).reshape(len(stream.index), -1)


class Lanes(Case):
    def test_a_slot_has_the_same_bits_alone_among_many_and_in_any_batches(self) -> None:
        x = channels(1500)
        sliding = ["mean(@ : 3)", "stddev(@ : 42)", "kurtosis(@ : 17)", "median(@ : 200)", "argmax(@ : 9)"]
        sliding += ["ema(@, 0.1)", "diff(@)", "ffill(@)", "holdoff(@ > 0 : 4)", "hilbert(@ : 170)"]
        sliding += ["filtfilt(lowpass(@, 200))", "filtfilt(fir(@, [1, 2, -1]))", "count(@ : 20)"]
        sliding += ["latch(@ > 1, @ < 0)", "latch(@ > 1, 0)", "steady(lowpass(@, 50))"]
        sliding += ["bandpass(@, 50, 90, 6)", "bandpower(@, 50, 200 : 37)", "bandpower(@, 0, 200 : 50)"]
        sliding += [f"lfilter(@, [1, 2], {[1] + [0.05] * order})" for order in (3, 7, 11)]
        selects = [f"{item} STREAM o FROM a" for item in sliding]
        selects += [f"{name}(@) STREAM o FROM a EVERY 531" for name in ("variance", "maximum", "argmin", "last")]
        selects += [f"@ STREAM o FROM {name}(a, 1/750)" for name in ("resample", "interpolate")]
        for select in selects:
            with self.subTest(select):
                wide = values(rql.run(f"{DECLARE}SELECT {select.replace('@', 'o[_]')}", {"a": x})["o"])
                for slot in (1, SLOTS - 1):
                    query = f"DECLARE x DOUBLE STREAM a, 1/1000\nSELECT {select.replace('@', 'x')}"
                    with rql.compile(query).start() as session:
                        parts = [session.push({"a": part})["o"] for part in np.split(x[:, slot], [1, 8, 30, 700, 703])]
                        parts.append(session.close()["o"])
                    alone = np.concatenate([values(part) for part in parts if len(part.index)])
                    np.testing.assert_array_equal(wide[:, [slot]], alone)

    def test_a_frame_has_the_same_bits_alone_and_among_others(self) -> None:
        x = channels(900)[:, 1:3]
        x[700, 0] = np.inf
        operators = [f"spectrum(a, {size}, 20)" for size in (8, 15, 37, 74, 100, 256)]
        for operator in [*operators, "xcorr(a, 30, 20, 7)"]:
            with self.subTest(operator):
                plan = rql.compile(f"DECLARE v DOUBLE[2] STREAM a, 1/1000\nSELECT * STREAM o FROM {operator}")
                with plan.start() as session:
                    parts = [session.push({"a": part})["o"] for part in np.split(x, 45)]
                alone = np.concatenate([values(part) for part in parts if len(part.index)])
                np.testing.assert_array_equal(values(plan.run({"a": x})["o"]), alone)

    def test_powers_and_lengths_are_within_a_unit_in_the_last_place_alone_or_in_a_vector(self) -> None:
        x, y = np.random.default_rng(1).uniform([0, -30], [50, 30], (300, 2)).T
        plan = rql.compile("DECLARE x DOUBLE, y DOUBLE STREAM a, 1\nSELECT x^y, hypot(x, y) STREAM o FROM a")
        together = values(plan.run({"a": {"x": x, "y": y}})["o"])
        exact = np.stack([each(x, y, dtype=np.longdouble) for each in (np.power, np.hypot)], 1)
        self.assertLessEqual((np.abs(together - exact) / np.spacing(together)).max(), 1)
        with plan.start() as session:
            alone = [values(session.push({"a": {"x": x[[k]], "y": y[[k]]}})["o"]) for k in range(len(x))]
        np.testing.assert_array_equal(np.concatenate(alone), together)

    def computed(self, item: str, x: Any, source: str = "a") -> Any:
        query = f"DECLARE x DOUBLE STREAM a, 1/1000\nSELECT {item} STREAM o FROM {source}"
        return values(rql.run(query, {"a": x})["o"])[:, 0]

    def test_polynomials_step_over_nulls_and_infinities(self) -> None:
        x = channels(1500)
        x[[600, 601, 1499], 3], x[0, 9], x[77, 17] = np.inf, -np.inf, np.inf
        for a in ([1] + [0.05] * order for order in (3, 7, 11)):
            got = values(rql.run(f"{DECLARE}SELECT lfilter(a[_], [1, 2], {a}) STREAM o FROM a", {"a": x})["o"])
            for own, given in zip(got.T, x.filled(np.nan).T, strict=True):
                exists = np.isfinite(given)
                np.testing.assert_array_equal(np.isfinite(own), exists)
                np.testing.assert_allclose(own[exists], signal.lfilter([1, 2], a, given[exists]), atol=1e-8)

    def test_wide_quantiles(self) -> None:
        for x in (channels(2500)[:, 1], channels(2500)[:, 7], np.ma.arange(2500.0), np.ma.ones(2500)):
            windows = sliding_window_view(x.filled(np.nan), 200)[::7]
            for q in (0, 0.5, 0.93):
                wanted = [np.quantile(each[~np.isnan(each)], q) for each in windows]
                np.testing.assert_allclose(self.computed(f"quantile(x, {q} : 200)", x)[::7], wanted, atol=1e-14)

    def test_wide_hilbert(self) -> None:
        angle = np.arange(3000) * 0.3
        x = np.ma.masked_array(5 + np.cos(angle))
        x[1000], x[2000] = np.ma.masked, np.inf
        wanted = np.sin(angle)
        wanted[1000 - 201 : 1000 + 202] = wanted[2000 - 201 : 2000 + 202] = np.nan
        np.testing.assert_allclose(self.computed("hilbert(x : 201)", x)[201:-201], wanted[201:-201], atol=1e-3)

    def test_a_long_filter_both_ways(self) -> None:
        x, taps = channels(6000)[:, 7].data, signal.firwin(170, 0.1)
        got = self.computed(f"filtfilt(fir(x, {taps.tolist()}))", x)
        np.testing.assert_allclose(got, signal.filtfilt(taps, 1, x), atol=1e-12)

    def test_hypot_is_within_a_unit_in_the_last_place(self) -> None:
        x = channels(5000)[:, 7].data * 10.0 ** np.random.default_rng(1).integers(-320, 300, 5000)
        for ratio in (0, 1e-9, 0.3, 0.999):
            exact = np.hypot(x.astype(np.longdouble), x * ratio)
            errors = np.abs(self.computed(f"hypot(x, x * {ratio:.9f})", x) - exact) / np.spacing(exact.astype(float))
            self.assertLess(errors.max(), 1)
