"""Checks every function of signal processing against NumPy and SciPy, on signals that are hard in different ways.

usage: against_scipy.py RQL

A signal is a masked array, whose masked values are NULL. Each plan holds many functions, so that few runs are needed.
"""

import csv
import math
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal, stats

Array = Any
Value = float | None
RATE = 1000
SIZE = 1400
SECTIONS = signal.ellip(9, 1, 60, 120, fs=RATE, output="sos")
FILTERS = ("lowpass", "highpass", "bandpass", "bandstop", "notch", "sosfilt", "fir(", "lfilter", "ema")
TAPS = signal.firwin(37, 100, fs=RATE) * np.linspace(1, 2, 37)


@dataclass
class Stream:
    """A SELECT's FROM, and what each of its items should give. `*` stands for all slots."""

    source: str
    items: dict[str, Array]


def masked(values: list[Value]) -> Array:
    return np.ma.array([value or 0.0 for value in values], mask=[value is None for value in values])


def listed(x: Array) -> list[Value]:
    return list(x.tolist())


def signals() -> Iterator[tuple[str, Array]]:
    dice = np.random.default_rng(1)
    noise = np.sin(np.arange(SIZE) * 0.05) + dice.normal(0, 0.5, SIZE)
    yield "noise", np.ma.array(noise, mask=False)
    yield "offset", np.ma.array(noise + 1e9, mask=False)
    rough = np.ma.array(noise.copy(), mask=dice.random(SIZE) < 0.004)
    rough[:2] = rough[200:240] = np.ma.masked
    rough[300:420] = 0.1
    rough[420:500] = np.round(noise[420:500])
    rough[[520, 580, 583, 700]] = [math.inf, math.inf, -math.inf, math.nan]
    # In the very middle of a window a spike cancels out of the slope, and leaves only rounding, in SciPy too.
    rough[801] = 1e15
    yield "rough", rough


def scalars(x: Array) -> Stream:
    def finite(values: Array) -> Array:
        return np.ma.array(values, mask=x.mask | ~np.isfinite(values))

    def nulls_of_x(values: Array) -> Array:
        return np.ma.array(values, mask=x.mask)

    v, n = x.data, np.arange(SIZE, dtype=float)
    items = {
        "log10(x)": finite(np.log10(v)),
        "asin(x)": finite(np.arcsin(v)),
        "acos(x)": finite(np.arccos(v)),
        "atan(x)": finite(np.arctan(v)),
        "atan2(x, -2)": finite(np.arctan2(v, -2)),
        "hypot(x, 2)": finite(np.hypot(v, 2)),
        "mod(x, -0.75)": nulls_of_x(np.fmod(v, -0.75)),
        "least(x, 0.5)": nulls_of_x(np.minimum(v, 0.5)),
        "greatest(0.5, x)": nulls_of_x(np.maximum(v, 0.5)),
        "if(x > 0, x, 7)": nulls_of_x(np.where(v > 0, v, 7)),
        "if(x > 0, index())": np.ma.array(n, mask=x.mask | ~(v > 0)),
        "coalesce(x, pi())": np.ma.array(x.filled(math.pi)),
        "time()": np.ma.array(n / RATE),
    }
    return Stream("a", items)


def shape(statistic: Callable[[Array], float]) -> Callable[[Array], Value]:
    """Taking one value from the others is exact at a large offset, where SciPy's own subtraction of the mean is not."""
    return lambda v: None if np.isfinite(v).all() and np.ptp(v) == 0 else statistic(v - v[0])


def quantile(v: Array, q: float) -> float:
    """NumPy gives NaN next to an infinity, where the line between the two values is plainly infinite."""
    near = np.quantile(v, q, method="lower"), np.quantile(v, q, method="higher")
    return float(np.quantile(v, q) if np.isfinite(near).all() else sum(near) / 2)


AGGREGATES: dict[str, Callable[[Array], Value]] = {
    "sum(x": np.sum,
    "mean(x": np.mean,
    "rms(x": lambda v: np.sqrt(np.mean(v * v)),
    "variance(x": lambda v: np.var(v - v[0], ddof=1) if len(v) > 1 else None,
    "stddev(x": lambda v: np.std(v - v[0], ddof=1) if len(v) > 1 else None,
    "skewness(x": shape(stats.skew),
    "kurtosis(x": shape(stats.kurtosis),
    "median(x": np.median,
    "quantile(x, 0.3": lambda v: quantile(v, 0.3),
    "quantile(x, 1": np.max,
    "first(x": lambda v: v[0],
    "last(x": lambda v: v[-1],
    "minimum(x": lambda v: v[-1] if np.isnan(v[-1]) else np.nanmin(v),
    "maximum(x": lambda v: v[-1] if np.isnan(v[-1]) else np.nanmax(v),
}


def correlation(x: Array, y: Array) -> Value:
    is_flat = np.isfinite(x).all() and (np.ptp(x) == 0 or np.ptp(y) == 0)
    return None if is_flat or len(x) < 2 else np.corrcoef(x - x[0], y - y[0])[0, 1]


def slope(n: Array, x: Array) -> Value:
    if len(x) < 2:
        return None
    return stats.linregress((n - n[0]) / RATE, x - x[0]).slope if np.isfinite(x).all() else math.nan


def other(n: Array) -> Array:
    return np.fmod(n * n, 17) + 1e8


OTHER = "mod(index() * index(), 17) + 100000000"
# These are also given the indices of the values.
PAIRED: dict[str, Callable[[Array, Array], Value]] = {
    "argmin(x": lambda n, v: n[np.argmin(v)] / RATE,
    "argmax(x": lambda n, v: n[np.argmax(v)] / RATE,
    "slope(x": slope,
    f"covariance(x, {OTHER}": lambda n, v: np.cov(v - v[0], other(n) - 1e8)[0, 1] if len(v) > 1 else None,
    f"correlation({OTHER}, x": lambda n, v: correlation(v, other(n)),
}


def band_power(window: Array, low: float) -> Value:
    if window.mask.any():
        return None
    if not np.isfinite(window.data).all():
        return math.nan
    values = window.data - (window.data[0] if low else 0)
    density = signal.periodogram(values, RATE, "hann", detrend="constant" if low else False)[1]
    hertz = np.arange(len(density)) * RATE / len(window)
    return float(density[(hertz >= low) & (hertz <= 250)].sum() * RATE / len(window))


def aggregates(x: Array, width: int, step: int, slides: bool) -> Stream:
    """SciPy is slow, so sliding windows are looked at only in every `step`-th record."""
    ends = range(step - 1, SIZE, step)
    windows = [x[end - width + 1 : end + 1] for end in ends if end >= width - 1]
    close = f" : {width})" if slides else ")"
    items = {
        call + close: masked([model(window.compressed()) if window.count() else None for window in windows])
        for call, model in AGGREGATES.items()
    }
    indices = [end - width + 1 + np.flatnonzero(~x.mask[end - width + 1 : end + 1]) for end in ends if end >= width - 1]
    for call, paired in PAIRED.items():
        items[call + close] = masked([paired(n, x.data[n]) if len(n) else None for n in indices])
    items["count(x" + close] = masked([window.count() for window in windows])
    for low in (0, 1):
        items[f"bandpower(x, {low}, 250" + close] = masked([band_power(window, low) for window in windows])
    return Stream(f"a EVERY {step}", items)


def extremes(x: Array, width: int) -> Stream:
    """Every window, since a run of results is delivered at once."""
    windows = [x[end - width : end].compressed() for end in range(width, SIZE + 1)]
    calls = ("minimum(x", "maximum(x")
    return Stream(
        "a",
        {f"{call} : {width})": masked([AGGREGATES[call](v) if len(v) else None for v in windows]) for call in calls},
    )


def over_kept(x: Array, kept: Array, model: Callable[[Array], Array]) -> Array:
    result = np.ma.array(np.zeros(SIZE), mask=True)
    result[kept] = model(x.data[kept])
    return result


def filters(x: Array) -> Stream:
    good = ~x.mask & np.isfinite(x.data)

    def cascade(sections: Array) -> Array:
        return over_kept(x, good, lambda v: signal.sosfilt(sections, v))

    items = {}
    for kind, edges in {"lowpass": [40], "highpass": [2.5], "bandpass": [5, 100], "bandstop": [45, 55]}.items():
        for order in (1, 2, 3, None, 7, 12):
            settings = ", ".join(str(setting) for setting in [*edges, order] if setting)
            design = signal.butter(order or 4, np.squeeze(edges), kind, fs=RATE, output="sos")
            items[f"{kind}(x, {settings})"] = cascade(design)
    items["notch(x, 50)"] = cascade(signal.tf2sos(*signal.iirnotch(50, 30, RATE)))
    items["notch(x, 60, 2)"] = cascade(signal.tf2sos(*signal.iirnotch(60, 2, RATE)))
    items["sosfilt(x, 'sections.txt')"] = cascade(SECTIONS)
    reads_bad = np.convolve(~good, np.ones(len(TAPS)))[:SIZE] > 0
    items["fir(x, 'taps.txt')"] = np.ma.array(signal.lfilter(TAPS, 1, np.where(good, x.data, 0)), mask=reads_bad)
    items[f"sosfilt(x, {SECTIONS.tolist()})"] = items["sosfilt(x, 'sections.txt')"]
    items[f"fir(x, {TAPS.tolist()})"] = items[f"lfilter(x, {(2 * TAPS).tolist()}, 2)"] = items["fir(x, 'taps.txt')"]
    for b, a in [(np.array([2, -2]), np.array([2, -1.9])), signal.butter(2, 0.2), signal.cheby1(5, 1, 0.3)]:
        items[f"lfilter(x, {b.tolist()}, {a.tolist()})"] = over_kept(x, good, partial(signal.lfilter, b, a))
    items["ema(x, 0.1)"] = over_kept(x, good, lambda v: signal.lfilter([0.1], [1, -0.9], v, zi=[0.9 * v[0]])[0])
    items[f"ema(x, 2 * {-500 / RATE / math.log(0.9):.14f}ms)"] = items["ema(x, 0.1)"]
    items["unwrap(mod(x * 4, 7))"] = over_kept(x, good, lambda v: np.unwrap(np.fmod(v * 4, 7)))
    items["unwrap(mod(x, 8), 2)"] = over_kept(x, good, lambda v: np.unwrap(np.fmod(v, 8), period=2))
    items["cumsum(x)"] = over_kept(x, good, np.cumsum)
    return Stream("a", items)


def trackers(x: Array) -> Stream:
    filled: list[Value] = []
    held: list[Value] = []
    latched: list[Value] = []
    newest, last_event, state = None, -math.inf, 0
    for n, value in enumerate(listed(x)):
        newest = newest if value is None else value
        if value is not None and value > 1 and n - last_event > 9:
            last_event = n
        if value is not None:
            state = 1 if value > 1 else 0 if value < -1 else state
        filled.append(newest)
        held.append(None if value is None else float(last_event == n))
        latched.append(state)
    items = {
        "previous(x)": over_kept(x, ~x.mask, lambda v: masked([None, *v[:-1]])),
        "diff(x)": over_kept(x, ~x.mask, lambda v: masked([None, *np.diff(v)])),
        "rising(x > 0)": over_kept(x, ~x.mask, lambda v: np.diff(1 * (v > 0), prepend=0) == 1),
        "ffill(x)": masked(filled),
        "holdoff(x > 1 : 9)": masked(held),
        "latch(x > 1, x < -1)": masked(latched),
    }
    return Stream("a", items)


def reads(flags: Array, firsts: Array, lasts: Array) -> Array:
    """Whether each range of records holds one that is flagged."""
    totals = np.concatenate([[0], np.cumsum(flags)])
    return totals[lasts + 1] > totals[np.maximum(firsts, 0)]


def resampled(x: Array, ratio: Fraction) -> Stream:
    up, down = ratio.numerator, ratio.denominator
    reach = 10 * max(up, down) if ratio != 1 else 0
    n = np.arange(-(-SIZE * up // down))
    spans = -((reach - n * down) // up), np.minimum((n * down + reach) // up, SIZE - 1)
    # SciPy pads its taps with zeros, and so spreads an infinity further than the filter reaches.
    values = signal.resample_poly(np.nan_to_num(x.filled(0), posinf=0, neginf=0), up, down, padtype="edge")
    values[reads(~np.isfinite(x.data), *spans)] = math.nan
    return Stream(f"resample(a, {1 / ratio / RATE})", {"*": np.ma.array(values, mask=reads(x.mask, *spans))})


def interpolated(x: Array, ratio: Fraction) -> Stream:
    ticks = np.arange((SIZE - 1) * ratio.numerator // ratio.denominator + 1) * ratio.denominator
    values = np.interp(ticks, np.arange(SIZE) * ratio.numerator, x.data)
    nulls = x.mask[ticks // ratio.numerator] | x.mask[-(-ticks // ratio.numerator)]
    return Stream(f"interpolate(a, {1 / ratio / RATE})", {"*": np.ma.array(values, mask=nulls)})


def spectra(x: Array, size: int, hop: int) -> Stream:
    density = signal.spectrogram(x.data, RATE, "hann", size, size - hop, detrend=False)[2].T
    firsts = np.arange(len(density)) * hop
    nulls = np.broadcast_to(reads(x.mask, firsts, firsts + size - 1)[:, None], density.shape)
    return Stream(f"spectrum(a, {size}, {hop})", {"*": np.ma.array(density, mask=nulls)})


def streams(x: Array) -> Iterator[Stream]:
    yield from (scalars(x), filters(x), trackers(x))
    yield from (aggregates(x, width, step, True) for width, step in [(1, 29), (6, 13), (31, 17), (333, 23)])
    yield from (aggregates(x, width, width, False) for width in (20, 601))
    yield from (extremes(x, width) for width in (15, 16, 23, 600))
    for ratio in (Fraction(160, 441), Fraction(3), Fraction(1, 4), Fraction(1)):
        yield from (resampled(x, ratio), interpolated(x, ratio))
    # A power of two, small factors, an odd size, a large prime, twice one, and the smallest.
    yield from (spectra(x, size, hop) for size, hop in [(64, 48), (70, 70), (45, 40), (101, 99), (74, 50), (2, 2)])
    # Each radix, as the first stage and as a later one.
    yield from (spectra(x, size, 400) for size in (1, 4, 12, 24, 36, 54, 143, 168, 248, 360, 512, 1000))


def mismatch(call: str, got: Array, wanted: Array) -> str | None:
    if got.shape != wanted.shape:
        return f"has the shape {got.shape}, not {wanted.shape}"
    nulls, a, b = np.ma.getmaskarray(wanted), got.data, wanted.data.astype(float)
    finite = np.isfinite(b) & ~nulls
    # A filter's errors are in proportion to all that it has seen, but a spike must not hide those of other windows.
    if call.startswith(FILTERS):
        scale = np.maximum.accumulate(np.where(finite, np.abs(b), 0))
    else:
        scale = np.maximum(np.abs(b).max(axis=1, keepdims=True), 1e-3) if b.ndim == 2 else np.maximum(np.abs(b), 1)
    same = np.where(finite, np.abs(a - b) <= 1e-9 * scale, (a == b) | (np.isnan(a) & np.isnan(b)))
    if call.startswith(("resample", "spectrum", "bandpower")):
        same |= ~np.isfinite(a) & ~finite
    wrong = np.argwhere((np.ma.getmaskarray(got) != nulls) | ~(same | nulls))
    return f"gives {got[tuple(wrong[0])]} at {wrong[0]}, not {wanted[tuple(wrong[0])]}" if len(wrong) else None


def check(rql: str, x: Array, folder: Path) -> Iterator[str]:
    def run(*arguments: str) -> str:
        done = subprocess.run([rql, *arguments], cwd=folder, capture_output=True, text=True)
        return done.stdout if done.returncode == 0 else sys.exit(done.stderr)

    wanted = list(streams(x))
    # Only a binary file can hold an infinity, and it has no NULL.
    plan = [f"DECLARE value DOUBLE, gap DOUBLE STREAM raw, 1/{RATE} FILE 'x.bin'"]
    plan += ["SELECT if(gap = 0, value) AS x STREAM a FROM raw VOLATILE"]
    plan += [f"SELECT {', '.join(stream.items)} STREAM s{i} FROM {stream.source}" for i, stream in enumerate(wanted)]
    (folder / "plan.rql").write_text("\n".join(plan))
    np.column_stack([x.data, x.mask]).tofile(folder / "x.bin")
    np.savetxt(folder / "sections.txt", SECTIONS, header="b0 b1 b2 a0 a1 a2")
    np.savetxt(folder / "taps.txt", TAPS)
    run("run", "plan.rql")
    for i, stream in enumerate(wanted):
        rows = list(csv.reader(run("cat", f"s{i}", "--format", "csv").splitlines()))[1:]
        table = np.ma.stack([masked([float(cell) if cell else None for cell in row]) for row in rows])
        for k, (item, values) in enumerate(stream.items.items(), 1):
            call = stream.source if item == "*" else item
            if problem := mismatch(call, table[:, 1:] if values.ndim == 2 else table[:, k], values):
                yield f"{item} FROM {stream.source} {problem}"


def main() -> None:
    warnings.simplefilter("ignore")
    problems = []
    for name, x in signals():
        with tempfile.TemporaryDirectory() as folder:
            problems += [f"{name}: {problem}" for problem in check(sys.argv[1], x, Path(folder))]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
