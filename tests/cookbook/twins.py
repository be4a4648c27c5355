"""Checks each recipe of the cookbook against its twin: the same job in SciPy or pandas.

usage: twins.py RQL
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft, signal, stats
from scipy.io import wavfile

Array = Any
RECIPES = Path(__file__).resolve().parents[2] / "examples" / "cookbook"
RQL = Path(sys.argv[1]).resolve()


def rql(*arguments: str) -> None:
    done = subprocess.run([str(RQL), *arguments], capture_output=True, text=True)
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr


def run(recipe: str, *streams: str, options: tuple[str, ...] = ()) -> list[Array]:
    """Gives the streams as tables."""
    plan = RECIPES / f"{recipe}.rql"
    assert len(re.findall("^[A-Z]", plan.read_text(), re.MULTILINE)) <= 8, "a recipe has at most eight statements"
    rql("run", str(plan), *(f"--export={name}={name}.csv" for name in streams), *options)
    return [pd.read_csv(f"{name}.csv", index_col="index") for name in streams]


def slots(table: Array) -> Array:
    return table.drop(columns="time").to_numpy()


def agree(found: Array, wanted: Array, tolerance: float = 1e-9) -> None:
    found, wanted = np.squeeze(np.asarray(found, float)), np.squeeze(np.asarray(wanted, float))
    assert found.shape == wanted.shape, f"the shape is {found.shape}, not {wanted.shape}"
    assert np.isfinite(wanted).any()
    np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance * np.nanmax(np.abs(wanted)))


def sound(path: str) -> Array:
    return wavfile.read(path)[1] / 32768


def band(low: float, high: float, rate: float) -> Array:
    return signal.butter(4, [low, high], "band", fs=rate, output="sos")


def power(x: Array, low: float, high: float, rate: float) -> Array:
    hz, density = signal.periodogram(x, rate, "hann", axis=0)
    return density[(hz > low - 1e-9) & (hz < high + 1e-9)].sum(axis=0)


def runs(on: Array) -> Array:
    """Gives the first index of each run, and the one after its last."""
    return np.flatnonzero(np.diff(np.r_[0, on, 0])).reshape(-1, 2)


def heart() -> None:
    beats, shape, balance = run("heart", "beats", "shape", "balance")
    lead = signal.sosfiltfilt(band(1, 40, 200), pd.read_csv("ecg.csv").mv)
    peaks = signal.find_peaks(lead, height=0.5, distance=40)[0]
    rr = np.diff(peaks) / 200
    agree(beats.index, peaks)
    agree(beats.rr, np.r_[np.nan, rr])
    agree(slots(shape), np.mean([lead[peak - 50 : peak + 91] for peak in peaks], axis=0))
    spacing = np.interp(np.arange(peaks[1], peaks[-1] + 1), peaks[1:], rr)
    agree(balance.lf_hf, power(spacing, 0.04, 0.15, 200) / power(spacing, 0.15, 0.4, 200))


def eeg() -> None:
    erp, bands = run("eeg", "erp", "bands")
    raw = pd.read_csv("eeg.csv", index_col="seconds")
    clean = signal.sosfiltfilt(band(1, 30, 125), raw.sub(raw.mean(axis=1), axis=0), axis=0)
    onsets = (pd.read_csv("stimuli.csv").query("code == 1").onset * 125).round().astype(int)
    agree(slots(erp), np.mean([clean[onset - 25 : onset + 76] for onset in onsets], axis=0).T.ravel())
    shares = [power(block, 8, 12, 125) / power(block, 1, 30, 125) for block in np.split(clean, 4)]
    agree(bands[[f"alpha_{name}" for name in raw]], shares)


def bearing() -> None:
    lines, fault = run("bearing", "lines", "fault")
    envelope = np.abs(signal.hilbert(signal.sosfilt(band(1500, 2500, 8000), sound("bearing.wav"))))
    envelope = signal.sosfilt(signal.butter(4, 10, "high", fs=8000, output="sos"), envelope)
    slow = signal.resample_poly(envelope, 1, 8, padtype="edge")
    hz, density = signal.welch(slow, 1000, nperseg=1000, detrend=False)
    # Our Hilbert transform has a finite reach, and SciPy's has not.
    agree(slots(lines), density, 1e-3)
    assert fault.hz.item() == hz[density.argmax()] == 87


def speech() -> None:
    mfcc, voiced = run("speech", "mfcc", "voiced", options=("--export=normalised=normalised.wav",))
    x = sound("speech.wav")
    hz, _, density = signal.spectrogram(x, 8000, "hamming", 200, 120, detrend=False)
    edges = np.geomspace(700 + 100, 700 + 4000, 28) - 700
    triangles = np.array([np.interp(hz, edges[k : k + 3], [0, 1, 0]) for k in range(26)])
    agree(slots(mfcc), fft.dct(np.log(triangles @ density).T, norm="ortho")[:, :13])

    def centred_mean(values: Array) -> Array:
        return pd.Series(values).rolling(161, center=True, min_periods=1).mean()

    on = (centred_mean(x**2) > 0.01**2) & (centred_mean(np.r_[np.nan, x[1:] * x[:-1] < 0]) < 0.3)
    assert len(voiced) == 3
    agree(slots(voiced), [(a / 8000, (b - 1) / 8000, np.sqrt(np.mean(x[a:b] ** 2))) for a, b in runs(on)])
    # The file holds floats of 32 bits.
    agree(wavfile.read("normalised.wav")[1], 0.9 * x / np.abs(x).max(), 1e-7)


def loggers() -> None:
    (days,) = run("loggers", "days")
    inside, outside = (
        pd.read_csv(f"{name}.csv", index_col="time", parse_dates=True).degrees for name in ("indoor", "outdoor")
    )
    # A reading outdoors stands for its half hour, which is three readings indoors.
    held = pd.concat([outside.shift(minutes, freq="min") for minutes in (0, 10, 20)]).sort_index().asfreq("10min")
    both = pd.concat({"inside": inside, "outside": held}, axis=1, join="inner")
    wanted = both.assign(warmer=both.inside - both.outside).resample("1D").mean()
    assert list(pd.to_datetime(days.clock)) == list(wanted.index)
    agree(days[wanted.columns], wanted)


def sensors() -> None:
    match, lag, shared = run("sensors", "match", "lag", "shared")
    pair = pd.read_csv("sensors.csv")
    near, far = (signal.detrend(pair[name].to_numpy().reshape(-1, 2000), type="constant") for name in ("near", "far"))
    frames = [signal.correlate(y, x) / np.sqrt((x @ x) * (y @ y)) for x, y in zip(near, far, strict=True)]
    wanted = np.mean(frames, axis=0)[np.abs(signal.correlation_lags(2000, 2000)) <= 100]
    agree(slots(match), wanted)
    agree(slots(lag), [0.023, wanted.max()])
    agree(slots(shared), signal.coherence(pair.near, pair.far, 1000, nperseg=256)[1])


def tremors() -> None:
    (found,) = run("tremors", "tremors")
    v = signal.sosfilt(band(2, 10, 50), pd.read_csv("ground.csv").v)
    energy = pd.Series(v**2)
    ratio = energy.rolling(50).mean() / energy.rolling(1000).mean()
    on = pd.Series(np.select([ratio > 4, ratio < 1.5], [1, 0], np.nan)).ffill().fillna(0)
    assert len(found) == 3
    agree(slots(found), [(a / 50, (b - 1 - a) / 50, np.abs(v[a:b]).max()) for a, b in runs(on)])


def pump() -> None:
    (health,) = run("pump", "health", options=("--each", "pump=pump/*.wav"))
    files = [f"pump/day{day:03}.wav" for day in range(200)]
    g = np.array([sound(file) for file in files])
    level = np.sqrt(np.mean(g**2, axis=1))
    assert list(health.file) == files
    agree(health.level, level)
    agree(health.crest, np.abs(g).max(axis=1) / level)
    agree(health["kurtosis"], stats.kurtosis(g, axis=1))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run([sys.executable, str(RECIPES / "make_data.py")], check=True)
        for twin in (heart, eeg, bearing, speech, loggers, sensors, tremors, pump):
            twin()
            print(f"{twin.__name__} agrees")


if __name__ == "__main__":
    main()
