"""Whatever looks ahead agrees with SciPy or with its definition, and gives the same bits however it is run."""

from typing import Any

import numpy as np
from scipy import interpolate, signal
from support import Case, push_at_random

import rql

RATE = 100
DECLARE = f"DECLARE x DOUBLE STREAM a, 1/{RATE}\n"
TAPS = signal.firwin(9, 20, fs=RATE) + np.arange(9) / 100


def noise(size: int, gaps: bool = False) -> Any:
    random = np.random.default_rng(size)
    mask = np.zeros(size, bool)
    for start in random.integers(size, size=size // 25 if gaps else 0):
        mask[start : start + random.integers(1, 7)] = True
    return np.ma.masked_array(1000 + random.normal(size=size), mask)


def computed(expression: str, x: Any, source: str = "a") -> Any:
    query = f"{DECLARE}LET TAPS = {TAPS.tolist()}\n" if "?TAPS" in expression else DECLARE
    return rql.run(f"{query}SELECT {expression} AS y STREAM o FROM {source}", {"a": x})["o"]["y"]


def butter(order: int, hz: Any, kind: str) -> Any:
    return signal.butter(order, hz, kind, fs=RATE, output="sos")


class Definitions(Case):
    def assert_close(self, got: Any, wanted: Any, tolerance: float = 1e-9) -> None:
        np.testing.assert_array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(wanted))
        wanted = np.ma.filled(wanted, 0)
        np.testing.assert_allclose(np.ma.filled(got, 0), wanted, rtol=0, atol=tolerance * np.abs(wanted).max())

    def test_resample_keeps_a_level_to_the_end(self) -> None:
        stream = rql.run(DECLARE + "SELECT * STREAM o FROM resample(a, 1/10)", {"a": np.full(205, 1000.0)})["o"]
        self.assert_close(stream["x"], np.full(21, 1000.0))

    def test_resample_of_less_than_it_reaches(self) -> None:
        for size in (2, 7):
            x = noise(size).data
            self.assert_close(computed("x", x, "resample(a > 2, 1/150)"), signal.resample_poly(x, 3, 2, padtype="edge"))

    def test_windows_are_cut_short(self) -> None:
        x = np.array([1.0, 2, 4, 8])
        self.assertEqual(computed("mean(x : -1 TO 1)", x).tolist(), [1.5, 7 / 3, 14 / 3, 6])
        self.assertEqual(computed("SUMC(x : -15ms TO 5ms)", x).tolist(), [1, 3, 6, 12])
        self.assertEqual(computed("maximum(x : 2 TO 900)", x).tolist(), [8, 8, None, None])
        self.assertEqual(computed("argmin(x : -1 TO 1)", x, "a > 100").tolist(), [1, 1, 1.01, 1.02])

    def test_filtfilt(self) -> None:
        low, band = butter(3, 10, "low"), butter(4, [1, 40], "band")
        for size in (40, 1500, 20_000):
            x = noise(size).data
            self.assert_close(computed("filtfilt(lowpass(x, 10, 3))", x), signal.sosfiltfilt(low, x))
            self.assert_close(computed("filtfilt(bandpass(x, 1, 40))", x, "a > 77"), signal.sosfiltfilt(band, x))
            self.assert_close(computed("filtfilt(fir(x, ?TAPS))", x), signal.filtfilt(TAPS, 1, x))
            chain = signal.sosfiltfilt(np.vstack([low, band]), x, padlen=min(36, size - 1))
            self.assert_close(computed("filtfilt(bandpass(lowpass(x, 10, 3), 1, 40))", x), chain)
        for size in (2, 5):
            x = noise(size).data
            self.assert_close(computed("filtfilt(lowpass(x, 10, 3))", x), signal.sosfiltfilt(low, x, padlen=size - 1))

    def test_filtfilt_holds_the_value_before_a_gap_of_any_length(self) -> None:
        x = noise(6000, gaps=True)
        x[:700] = x[2000:4500] = np.ma.masked
        first = np.flatnonzero(~x.mask)[0]
        held = x.data[np.maximum.accumulate(np.where(x.mask, 0, np.arange(len(x))))][first:]
        wanted = np.r_[np.zeros(first), signal.sosfiltfilt(butter(4, 10, "high"), held)]
        self.assert_close(computed("filtfilt(highpass(x, 10))", x), np.ma.masked_array(wanted, x.mask))

    def test_an_earlier_item_is_no_part_of_the_chain(self) -> None:
        x = noise(500).data
        wanted = signal.sosfiltfilt(butter(4, 5, "high"), signal.sosfilt(butter(4, 20, "low"), x))
        self.assert_close(computed("lowpass(x, 20) AS low, filtfilt(highpass(low, 5))", x), wanted)

    def test_steady(self) -> None:
        x = noise(300)
        x[:3] = np.ma.masked
        sos = np.vstack([butter(4, 5, "low"), butter(2, [20, 30], "stop")])
        wanted = signal.sosfilt(sos, x.data[3:], zi=signal.sosfilt_zi(sos) * x[3])[0]
        got = computed("steady(bandstop(lowpass(x, 5), 20, 30, 2))", x)
        self.assert_close(got, np.ma.masked_array(np.r_[0, 0, 0, wanted], x.mask))
        wanted = signal.lfilter(TAPS, 1, x.data, zi=signal.lfilter_zi(TAPS, 1) * x.data[0])[0]
        self.assert_close(computed("steady(fir(x, ?TAPS))", x.data), wanted)

    def test_savgol(self) -> None:
        for size in (21, 400):
            x = noise(size).data - 990
            for width, order, derivative in [(1, 0, 0), (5, 2, 0), (20, 3, 1), (21, 4, 2), (7, 5, 5)]:
                wanted = signal.savgol_filter(x, width | 1, order, derivative, delta=1 / RATE)
                self.assert_close(computed(f"savgol(x, {order}, {derivative} : {width})", x), wanted)
        short, points = noise(6).data, np.arange(6)
        self.assert_close(computed("savgol(x, 2 : 51)", short), np.polyval(np.polyfit(points, short, 2), points))
        x = noise(300, gaps=True)
        nulls = [x.mask[start : start + 5].any() for start in np.clip(np.arange(300) - 2, 0, 295)]
        self.assert_close(
            computed("savgol(x, 2 : 5)", x), np.ma.masked_array(signal.savgol_filter(x.data, 5, 2), nulls)
        )

    def test_hilbert(self) -> None:
        time = np.arange(1000) / RATE
        for width in (50, 51):
            for hz in (4, 11.3, 46):
                got = computed(f"hilbert(x : {width})", 1000 + np.cos(2 * np.pi * hz * time))
                self.assert_close(got[width:-width], np.sin(2 * np.pi * hz * time)[width:-width], 1e-3)
        self.assertLess(np.abs(computed("hilbert(x : 50)", np.full(5, 1000.0))).max(), 1e-9)

    def test_fill(self) -> None:
        x = noise(3000, gaps=True)
        x[:2] = x[-1] = x[100:130:2] = x[1000:1100] = np.ma.masked
        x[1020], x[1023], x[1050] = 990, 1010, 1000
        knots = np.flatnonzero(~x.mask)
        for width in (1, 3, 5, 40):
            line, cubic = x.copy(), x.copy()
            for span in np.split(knots, np.flatnonzero(np.diff(knots) > width) + 1):
                if len(span) > 1:
                    at = np.arange(span[0], span[-1] + 1)
                    line[at] = np.interp(at, span, x.data[span])
                    cubic[at] = interpolate.PchipInterpolator(span, x.data[span])(at)
            self.assert_close(computed(f"fill(x : {width})", x), line, 1e-13)
            self.assert_close(computed(f"fill(x, 'pchip' : {width})", x), cubic, 1e-13)

    def test_is_peak(self) -> None:
        for size, gaps in [(3, False), (900, False), (900, True)]:
            x = np.ma.round(3 * noise(size, gaps))
            v = x.filled(-np.inf)
            for width in (1, 6, 2000):
                wanted = [
                    0 < n < size - 1 and v[n] > v[max(n - width, 0) : n].max() and v[n] >= v[n : n + width + 1].max()
                    for n in range(size)
                ]
                self.assert_close(computed(f"is_peak(x : {width})", x), np.ma.masked_array(wanted, x.mask, float))

    def test_around(self) -> None:
        x = np.ma.masked_equal([1.0, 2, 3, 4], 3)
        query = DECLARE + "SELECT x, 10 * x STREAM two FROM a\nSELECT * STREAM o FROM around(two, {})"
        for offsets, steps in [("-10ms, 2", range(-1, 3)), ("2, 5", range(2, 6)), ("-2, -1", range(-2, 0))]:
            stream = rql.run(query.format(offsets), {"a": x})["o"]
            at = lambda n, gain: gain * x[n] if 0 <= n < 4 and n != 2 else None  # noqa: E731
            wanted = [[at(n + k, gain) for gain in (1, 10) for k in steps] for n in range(4)]
            self.assertEqual(np.ma.column_stack([stream[field] for field in stream]).tolist(), wanted)


class SameBits(Case):
    PLAN = f"""{DECLARE}DECLARE y DOUBLE STREAM b, 1/{RATE}
        SELECT filtfilt(bandpass(x, 5, 20)) AS clean, savgol(x, 3, 1 : 31) AS slope STREAM filtered FROM a
        SELECT fill(x, 'pchip' : 5) AS whole, is_peak(x : 40) AS top, hilbert(x : 9) AS turned STREAM marks FROM a
        SELECT ema(median(x : -3 TO 25), 0.5) AS level STREAM joined FROM (a > 300) + b
        SELECT mean(mean(x) : 0 TO 2) AS soon, rms(savgol(x, 2 : 9)) AS size STREAM blocks FROM a EVERY 50
        SELECT * STREAM slower FROM resample(marks, 3/100)
        SELECT * STREAM near FROM around(b, -2, 3)"""

    def test_in_chunks_parts_and_threads(self) -> None:
        plan = rql.compile(self.PLAN)
        sources = {"a": noise(5000, gaps=True), "b": noise(5100)}
        whole = plan.run(sources, threads=1)
        runs = [[plan.run(sources, threads=4)], [plan.run(sources, part=(i, 3)) for i in (1, 2, 3)]]
        for most in (60, 3000):
            session = plan.start()
            runs.append([*push_at_random(session, sources, seed=most, most=most), session.close()])
        for name in whole:
            for pieces in runs:
                self.assert_same_records([piece[name] for piece in pieces], whole[name])

    def test_a_session_holds_back_what_more_input_could_change(self) -> None:
        session = rql.compile(DECLARE + "SELECT sum(x : 0 TO 2) AS y STREAM o FROM a").start()
        self.assertEqual(session.push({"a": [1, 2, 4]})["o"]["y"].tolist(), [7])
        self.assertEqual(session.push({"a": [8]})["o"]["y"].tolist(), [14])
        self.assertEqual(session.close()["o"]["y"].tolist(), [12, 8])

    def test_a_channel_among_many_is_as_it_is_alone(self) -> None:
        x = np.ma.column_stack([noise(900 + k, gaps=k % 2 == 1)[:900] for k in range(20)])
        for call in ("filtfilt(lowpass({}, 9))", "savgol({}, 2 : 7)", "hilbert({} : 5)", "MAX({} : -2 TO 20)"):
            query = f"DECLARE x DOUBLE[20] STREAM a, 1/{RATE}\nSELECT {call.format('a[_]')} STREAM o FROM a"
            wide = rql.run(query, {"a": x})["o"]
            table = np.ma.column_stack([wide[field] for field in wide])
            for k in (0, 19):
                self.assertEqual(table[:, k].tolist(), computed(call.format("x"), x[:, k]).tolist())

    def test_a_live_source_ends_as_a_file_does(self) -> None:
        with open("plan.rql", "w") as plan:
            plan.write(
                "DECLARE x DOUBLE STREAM a, 1/100 FILE 'in.txt'\nSELECT sum(x : 0 TO 2) STREAM o FROM a VOLATILE"
            )
        printed = self.shell(
            "ln -s /dev/stdin in.txt; echo 1 2 4 8 | rql run plan.rql --print o --format csv | cut -d, -f2"
        )
        self.assertEqual(printed.split()[1:], ["7", "14", "12", "8"])
