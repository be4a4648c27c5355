"""Checks several results, ACROSS, axes and the operators along them against NumPy and SciPy.

usage: across_slots.py RQL PLUGIN...

Each plan reads the stream `a`, in which NaN stands for NULL. Three channels are narrow columns, and twenty a wide one.
"""

import json
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
from scipy import fft, signal

RQL, *PLUGINS = sys.argv[1:]
RATE = 100


def noise(channels, size=300, gaps=0.0):
    dice = np.random.default_rng(channels)
    x = dice.normal(size=(size, channels))
    x[dice.random(x.shape) < gaps] = np.nan
    return x


def spectra(x, size, hop, window="hann"):
    """Records by channels by bins."""
    hz, _, density = signal.spectrogram(x.T, RATE, window, size, size - hop, detrend=False)
    return hz, density.transpose(2, 0, 1)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        warnings.simplefilter("ignore", RuntimeWarning)

    def rql(self, *arguments):
        return subprocess.run([RQL, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)

    def attempt(self, x, query, *more):
        for earlier in self.folder.glob("o*"):
            earlier.unlink()
        fields = ", ".join(f"c{k} DOUBLE" for k in range(x.shape[1]))
        lines = (" ".join(map(repr, row)).replace("nan", "NULL") for row in x.tolist())
        (self.folder / "a.txt").write_text("\n".join(lines) + "\n")
        (self.folder / "q.rql").write_text(f"DECLARE {fields} STREAM a, 1/{RATE} FILE 'a.txt'\n{query}\n")
        plugins = [word for plugin in PLUGINS for word in ("--plugin", plugin)]
        return self.rql("run", "q.rql", "--print", "o", "--format", "csv", *plugins, *more)

    def check(self, x, query, wanted, names=None, *more):
        done = self.attempt(x, query, *more)
        self.assertEqual(done.returncode, 0, done.stderr)
        heading, *lines = done.stdout.splitlines()
        got = np.array([[float(cell or "nan") for cell in line.split(",")[1:]] for line in lines])
        wanted = np.column_stack([np.reshape(each, (len(each), -1)) for each in wanted])
        np.testing.assert_allclose(got, wanted, rtol=1e-9, atol=1e-11 * np.nanmax(np.abs(wanted)))
        if names is not None:
            self.assertEqual(heading.split(",")[1:], names.split())

    def refuses(self, x, query, words):
        done = self.attempt(x, query)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(words, done.stderr)

    def axis(self, stream="o"):
        return json.loads((self.folder / f"{stream}.rql.json").read_text()).get("axis")


def tracked(x):
    positions, velocities = np.full_like(x, np.nan), np.full_like(x, np.nan)
    for channel, values in enumerate(x.T):
        position = velocity = 0
        for n in np.flatnonzero(~np.isnan(values)):
            miss = values[n] - (position + velocity)
            position, velocity = position + velocity + 0.5 * miss, velocity + 0.25 * miss
            positions[n, channel], velocities[n, channel] = position, velocity
    return positions, velocities


class Results(Case):
    def test_each_form_on_narrow_and_wide_columns(self):
        for channels in (3, 20):
            x = noise(channels, gaps=0.1)
            y = x[:, :1]
            self.check(x, "SELECT polar(a[_], c0) STREAM o FROM a", [np.hypot(x, y), np.arctan2(y, x)])
            self.check(x, "SELECT sides(a[_]) STREAM o FROM a", [np.where(s * x > 0, x, np.nan) for s in (-1, 1)])
            self.check(x, "SELECT track(a[_]) STREAM o FROM a", tracked(x))
            windows = np.lib.stride_tricks.sliding_window_view(x, 2, axis=0)
            for query, frames, along in [
                ("extent(a[_] : 2) STREAM o FROM a", windows, 2),
                ("extent(a[_] : 2) STREAM o FROM a EVERY 50", windows[48::50], 2),
                ("extent(a[_]) STREAM o FROM a EVERY 3", x.reshape(-1, 3, channels), 1),
                ("extent(ACROSS a[_]) STREAM o FROM a", x, 1),
            ]:
                self.check(x, f"SELECT {query}", [np.nanmin(frames, along), np.nanmax(frames, along)])

    def test_names(self):
        x = noise(2)
        position, velocity = tracked(x)
        wanted = [position[:, 0], velocity[:, 0], 2 * velocity[:, 0]]
        self.check(x, "SELECT track(c0) AS k, 2 * k_velocity AS v STREAM o FROM a", wanted, "k_position k_velocity v")
        self.check(x, "SELECT -track(c1) STREAM o FROM a", [-position[:, 1], -velocity[:, 1]], "position velocity")
        names = "position_c0 position_c1 velocity_c0 velocity_c1"
        self.check(x, "SELECT track(a[_]) AS * STREAM o FROM a", [position, velocity], names)

    def test_constants_and_null(self):
        wanted = [np.tile([3, 1, np.nan, np.nan], (300, 1))]
        self.check(noise(1), "SELECT divmod(7, 2) AS p, divmod(7, 0) AS q STREAM o FROM a", wanted)

    def test_one_computation(self):
        self.attempt(noise(1), "SELECT track(c0) AS k STREAM o FROM a")
        done = self.rql(
            "compile", "q.rql", "--plugin", PLUGINS[0], "--stop-after", "shareColumns", "--format", "listing"
        )
        self.assertEqual(done.stdout.count("track("), 1, done.stdout + done.stderr)

    def test_refusals(self):
        self.refuses(noise(1), "SELECT track(track(c0)) STREAM o FROM a", "unclear which result")
        rule = "SELECT c0 AS v STREAM o FROM a\nRULE r ON o WHEN track(v) > 0 DO DUMP -1 TO 1"
        self.refuses(noise(1), rule, "gives several results")


class Operators(Case):
    def test_reads_an_axis_and_names_its_slots(self):
        x = noise(1)
        hz, s = spectra(x, 50, 25)
        wanted = [hz[s[:, 0].argmax(1)], s.max(2)]
        self.check(x, "SELECT * STREAM o FROM summit(spectrum(a, 50, 25))", wanted, "at height")
        self.check(x, "SELECT height, at STREAM o FROM summit(spectrum(a, 50, 25))", wanted[::-1])
        self.check(x, "SELECT mean(at : 1) STREAM o FROM summit(spectrum(a, 50, 25))", wanted[:1])

    def test_states_channels_along_listed_positions(self):
        x = noise(2)
        self.check(x, "SELECT o[_] * axis() STREAM o FROM octaves(a)", [x[:, :, None] * [1, 4, 16]])
        self.assertEqual(
            self.axis(), {"unit": "x", "step": 1, "positions": [1, 2, 4], "channels": 2, "names": ["c0", "c1"]}
        )
        self.check(
            x, "SELECT argmax(ACROSS o[_]) AS at_* STREAM o FROM octaves(a)", [np.where(x > 0, 4, 1)], "at_c0 at_c1"
        )
        self.refuses(x, "SELECT * STREAM o FROM octaves(a, 1)", "an axis that does not fit")


class Across(Case):
    def test_aggregates(self):
        for channels in (1, 3, 20):
            x = noise(channels, gaps=0.1)
            x[:, 0] = noise(1)[:, 0]
            items = {
                "mean(ACROSS a[_])": np.nanmean(x, 1),
                "MAX(ACROSS -a[_])": np.nanmax(-x, 1),
                "SUMC(ACROSS (a[_] - c0) * axis())": np.nansum((x - x[:, :1]) * np.arange(channels), 1),
                "count(ACROSS a[_])": (~np.isnan(x)).sum(1),
                "quantile(ACROSS a[_], 0.25)": np.nanquantile(x, 0.25, 1),
                "argmin(across a[_])": np.nanargmin(x, 1),
                "rise(ACROSS a[_])": np.array([row[~np.isnan(row)][-1] - row[0] for row in x]),
                "mean(ACROSS (a[_] - mean(ACROSS a[_]))^2)": np.nanvar(x, 1),
                "a[_] - median(ACROSS a[_])": x - np.nanmedian(x, 1, keepdims=True),
            }
            self.check(x, f"SELECT {', '.join(items)} STREAM o FROM a", items.values())

    def test_with_windows_and_blocks(self):
        for channels in (3, 20):
            x = noise(channels)
            blocks, pairs = x.reshape(-1, 10, channels), (x[1:] + x[:-1]) / 2
            query = "SELECT maximum(ACROSS mean(a[_])), mean(maximum(ACROSS a[_])), sum(ACROSS a[_]) STREAM o FROM a"
            self.check(x, f"{query} EVERY 10", [blocks.mean(1).max(1), blocks.max(2).mean(1), blocks[:, -1].sum(1)])
            query = "SELECT MIN(ACROSS AVG(a[_] : 2)), AVG(sum(ACROSS a[_]) : 2) STREAM o FROM a"
            self.check(x, query, [pairs.min(1), pairs.sum(1)])
            self.check(x, "SELECT rms(ACROSS cumsum(a[_])) STREAM o FROM a", [np.sqrt((x.cumsum(0) ** 2).mean(1))])
            self.check(
                x, "SELECT stddev(ACROSS o[_]) STREAM o FROM a + a>1", [np.hstack([x[1:], x[:-1]]).std(1, ddof=1)]
            )

    def test_along_a_spectrum(self):
        x = noise(1)
        hz, s = spectra(x, 64, 16)
        s = s[:, 0]
        share = s / s.sum(1, keepdims=True)
        query = """SELECT * STREAM s FROM spectrum(a, 64, 16) VOLATILE
            SELECT argmax(ACROSS if(axis() >= 5, s[_])), sum(ACROSS axis() * s[_]) / sum(ACROSS s[_]),
                   slope(ACROSS s[_]), s[_] / sum(ACROSS s[_]) AS p, sum(ACROSS p * log(p)) STREAM o FROM s"""
        top = hz[np.where(hz >= 5, s, -1).argmax(1)]
        self.check(x, query, [top, share @ hz, np.polyfit(hz, s.T, 1)[0], share, (share * np.log(share)).sum(1)])
        self.assertIsNone(self.axis())

    def test_a_position_equals_the_decimal_that_names_it(self):
        edge = 3 / RATE
        query = f"""SELECT * STREAM w FROM around(a, -7, 7) VOLATILE
            SELECT count(ACROSS if(axis() = {edge} OR axis() = -{edge}, 1 + null2zero(w[_]))) STREAM o FROM w"""
        self.check(noise(1), query, [np.full(300, 2)])

    def test_slots_of_unlike_types_and_a_field_of_that_name(self):
        x = noise(1)
        query = """SELECT 1 AS ACROSS, c0 AS b, 2 AS c STREAM m FROM a VOLATILE
            SELECT maximum(ACROSS m[_] / 2), Abs(ACROSS - 3), Abs(ACROSS) STREAM o FROM m"""
        self.check(x, query, [np.maximum(x, 2) / 2, np.full(300, 2), np.ones(300)])

    def test_refusals(self):
        for item, words in [
            ("mean(ACROSS c0)", "no [_] of its own"),
            ("log(ACROSS a[_])", "only an aggregate"),
            ("meen(ACROSS a[_])", "did you mean 'mean'"),
            ("mean(ACROSS a[_] : 3)", "takes no width"),
            ("quantile(ACROSS a[_], 2)", "q.rql:2"),
            ("c0 * axis()", "no [_]"),
            ("mean(ACROSS a[_]) AS *", "have no names"),
        ]:
            self.refuses(noise(3), f"SELECT {item} STREAM o FROM a", words)
        self.refuses(noise(3), "SELECT sum(ACROSS a[_] * o[_]) STREAM o FROM a + a>1", "3 slots and 6")


class Spectra(Case):
    def test_windows_and_channels(self):
        for channels, window in [(1, "hamming"), (2, "blackman"), (3, "flattop"), (20, "boxcar")]:
            x = noise(channels)
            x[100, 0] = np.nan
            _, s = spectra(x, 45, 20, window)
            self.check(x, f"SELECT * STREAM o FROM spectrum(a, 45, 200ms, '{window}')", [s])
        self.refuses(x, "SELECT * STREAM o FROM spectrum(a, 8, 8, 'han')", "the window must be")

    def test_across_each_channel(self):
        for size in (8, 64):
            x = noise(3)
            hz, s = spectra(x, size, 32 if size > 32 else size)
            first = f"SELECT * STREAM s FROM spectrum(a, {size}, {min(size, 32)}) VOLATILE\n"
            query = first + "SELECT argmax(ACROSS s[_]) AS * STREAM o FROM s"
            self.check(x, query, [hz[s.argmax(2)]], "c0 c1 c2")
            self.check(x, first + "SELECT s[_] / sum(ACROSS s[_]) STREAM o FROM s", [s / s.sum(2, keepdims=True)])
            self.assertEqual(self.axis()["names"], ["c0", "c1", "c2"])

    def test_mel_and_dct(self):
        for channels in (1, 3):
            x = noise(channels)
            x[100, 0] = np.nan
            hz, s = spectra(x, 64, 32)
            edges = 700 * (10 ** (np.linspace(*2595 * np.log10(1 + np.array([2, 50]) / 700), 11) / 2595) - 1)
            bands = s @ np.transpose([np.interp(hz, edges[k : k + 3], [0, 1, 0]) for k in range(9)])
            mel = "mel(spectrum(a, 64, 32), 9, 2, 50)"
            self.check(x, f"SELECT * STREAM o FROM {mel}", [bands])
            np.testing.assert_allclose(self.axis()["positions"], edges[1:-1])
            query = f"SELECT log(m[_]) STREAM m FROM {mel} VOLATILE\nSELECT * STREAM o FROM dct(m, 5)"
            self.check(x, query, [fft.dct(np.log(bands), norm="ortho")[..., :5]])
        self.check(noise(20), "SELECT * STREAM o FROM dct(a, 20)", [fft.dct(noise(20), norm="ortho")])
        self.refuses(x, "SELECT * STREAM o FROM mel(a, 2, 0, 10)", "needs a spectrum")
        self.refuses(x, "SELECT * STREAM o FROM mel(spectrum(a, 8, 8), 2, 0, 100)", "ends at 50 Hz")
        self.refuses(x, "SELECT * STREAM o FROM dct(a, 4)", "from 1 to 3")

    def test_mix(self):
        for channels in (2, 21):
            x, matrix = noise(channels, gaps=0.01), noise(channels, 5)
            matrix[0, 1:] = 0
            np.savetxt(self.folder / "m.txt", matrix)
            self.check(x, "SELECT * STREAM o FROM mix(a, 'm.txt')", [x[:, 0] * matrix[0, 0], x @ matrix[1:].T])
        self.check(x, f"SELECT * STREAM o FROM mix(a, {matrix[1:].tolist()})", [x @ matrix[1:].T])
        self.refuses(noise(3), "SELECT * STREAM o FROM mix(a, [1, 2])", "the list has 2 numbers")
        self.refuses(noise(3), "SELECT * STREAM o FROM mix(a, 'm.txt')", "line 1 of 'm.txt' has 21 numbers")

    def pair(self):
        """The second lags by three records, and is far weaker on a large offset."""
        x = noise(2, 600)
        x[:, 1] = 1e3 + (np.roll(x[:, 0], 3) + x[:, 1] / 2) / 100
        x[130, 0] = np.nan
        x[480:, 1] = 7
        return x

    def test_xcorr(self):
        x = self.pair()
        for size, hop, lags in [(60, 40, 5), (33, 50, 32), (64, 64, 0)]:
            frames = np.lib.stride_tricks.sliding_window_view(x, size, axis=0)[::hop]
            wanted = [
                signal.correlate(b, a, method="direct")[size - 1 - lags : size + lags] / np.sqrt(a @ a * (b @ b))
                for a, b in frames - frames.mean(2, keepdims=True)
            ]
            self.check(x, f"SELECT * STREAM o FROM xcorr(a, {size}, {hop}, {lags})", [wanted])
        self.check(x[200:400], "SELECT argmax(ACROSS o[_]) STREAM o FROM xcorr(a, 1s, 1s, 100ms)", [[0.03, 0.03]])
        self.refuses(noise(3), "SELECT * STREAM o FROM xcorr(a, 8, 8, 2)", "two slots")

    def test_coherence(self):
        x = self.pair()
        for size in (32, 25):
            wanted = [signal.coherence(*block.T, RATE, nperseg=size)[1] for block in x.reshape(5, 120, 2)]
            self.check(x, f"SELECT * STREAM o FROM coherence(a, {size}, 120)", [wanted])


class Views(Case):
    def test_long_form(self):
        x = noise(2)
        x[70, 1] = np.nan
        hz, s = spectra(x, 64, 64)
        wanted = [np.tile(hz, len(s)), s.transpose(0, 2, 1).reshape(-1, 2)]
        self.check(x, "SELECT * STREAM o FROM spectrum(a, 64, 64)", wanted, "hz c0 c1", "--long")
        printed = self.attempt(x, "SELECT * STREAM o FROM spectrum(a, 64, 64)", "--long").stdout
        self.assertEqual(self.rql("cat", "o", "--long", "--format", "csv").stdout, printed)
        self.check(x, "SELECT * STREAM o FROM a", [np.tile([0, 1], 300), x.ravel()], "position o", "--long")
        self.assertIn("cannot share a column", self.attempt(x, "SELECT c0, 1 STREAM o FROM a", "--long").stderr)
        done = self.attempt(x, "SELECT * STREAM o FROM a", "--long", "--export", "o=o.wav")
        self.assertIn("cannot take a row for each position", done.stderr)

    def test_pictures(self):
        self.attempt(noise(2), "SELECT mean(o[_]) STREAM o FROM spectrum(a, 64, 32) EVERY 8")
        picture = self.rql("plot", "o", "-o", "-").stdout
        for words in (">c0<", ">c1<", ">frequency (Hz)<", ">50<"):
            self.assertIn(words, picture)
        self.assertEqual(picture.count("L"), 2 * 32)
        self.attempt(noise(2), "SELECT * STREAM o FROM spectrum(a, 64, 32)")
        self.assertIn("the first of 2", self.rql("plot", "o", "-o", "-").stderr)
        self.assertIn("<title>o: c1</title>", self.rql("plot", "o", "-o", "-", "--field", "c1").stdout)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
