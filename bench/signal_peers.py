"""The workloads of signals.py: each in RQL, and as the other tools would compute it from the DOUBLEs in x.bin."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bottleneck as bn
import numba
import numpy as np
import polars as pl
from peers import mapped
from recordings import Array
from scipy import ndimage, signal

RATE = 1000
BAND: Array = signal.butter(4, [5, 100], "band", fs=RATE, output="sos")

Peers = dict[str, Callable[[], Any]]


@dataclass
class Workload:
    select: str
    peers: Peers
    declaration: str = "x DOUBLE STREAM a, 1/1000"


def x() -> Array:
    return mapped("x.bin", np.float64, 1).ravel()


def sliding(name: str, width: int, **options: int) -> Peers:
    return {
        "Bottleneck": lambda: getattr(bn, f"move_{name}")(x(), width, **options)[width - 1 :],
        "Polars": lambda: getattr(pl.Series(x()), f"rolling_{name}")(width)[width - 1 :].to_numpy(),
    }


def blocks() -> Array:
    seconds = x().reshape(-1, RATE)
    squares = np.square(seconds - seconds.mean(1, keepdims=True))
    kurtosis = np.einsum("ij,ij->i", squares, squares) * RATE / np.square(squares.sum(1)) - 3
    rms = np.sqrt(np.einsum("ij,ij->i", seconds, seconds) / RATE)
    return np.stack([rms, np.abs(seconds).max(1), kurtosis], axis=1)


def chain() -> Array:
    drift = signal.butter(2, 0.5, "high", fs=RATE, output="sos")
    hum = signal.tf2sos(*signal.iirnotch(50, 30, RATE))
    clean = signal.sosfilt(np.vstack([drift, hum, BAND]), x())
    return np.asarray(np.sqrt(bn.move_mean(np.square(clean), 150)[149:]))


def hysteresis(values: Array) -> Array:
    states = np.empty(len(values), np.int32)
    level, state = abs(values[0]), 0
    for i in range(len(values)):
        level += 0.03125 * (abs(values[i]) - level)
        state = 1 if level > 0.75 else 0 if level < 0.5 else state
        states[i] = state
    return states


compiled_hysteresis = numba.njit(hysteresis)

WORKLOADS = {
    "mean": Workload("mean(x : 1000) STREAM result FROM a", sliding("mean", 1000)),
    "wide": Workload("mean(x : 100000) STREAM result FROM a", sliding("mean", 100_000)),
    "stddev": Workload("stddev(x : 1000) STREAM result FROM a", sliding("std", 1000, ddof=1)),
    "median": Workload(
        "median(x : 101) STREAM result FROM a",
        {**sliding("median", 101), "SciPy": lambda: ndimage.median_filter(x(), 101)[50:-50]},
    ),
    "blocks": Workload("rms(x), MAX(Abs(x)), kurtosis(x) STREAM result FROM a EVERY 1s", {"NumPy": blocks}),
    "iir": Workload("bandpass(x, 5, 100) STREAM result FROM a", {"SciPy": lambda: signal.sosfilt(BAND, x())}),
    "channels": Workload(
        "bandpass(a[_], 5, 100) STREAM result FROM a",
        {"SciPy": lambda: np.ascontiguousarray(signal.sosfilt(BAND, x().reshape(-1, 16), axis=0))},
        "x DOUBLE[16] STREAM a, 1/1000",
    ),
    "chain": Workload(
        "rms(bandpass(notch(highpass(x, 0.5, 2), 50), 5, 100) : 150) STREAM result FROM a", {"SciPy": chain}
    ),
    "alarm": Workload(
        "latch(ema(Abs(x), 0.03125) > 0.75, ema(Abs(x), 0.03125) < 0.5) STREAM result FROM a",
        {"Numba": lambda: compiled_hysteresis(x())},
    ),
    "resample": Workload(
        "* STREAM result FROM resample(a, 1/16000)",
        {"SciPy": lambda: signal.resample_poly(x(), 160, 441)},
        "x DOUBLE STREAM a, 1/44100",
    ),
    "spectrum": Workload(
        "* STREAM result FROM spectrum(a, 1024, 512)",
        {"SciPy": lambda: np.ascontiguousarray(signal.spectrogram(x(), RATE, "hann", 1024, 512, detrend=False)[2].T)},
    ),
}
