"""Generates the inputs of the throughput benchmark, in the working directory. They depend on the length alone."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import signal

Array = NDArray[Any]

RATE = 360
LOWPASS: Array = signal.firwin(64, 40, fs=RATE)
BANDPASS: Array = np.rint(1000 * signal.firwin(25, [5, 15], pass_zero=False, fs=RATE, scale=False)).astype(np.int32)
SLOPE: Array = np.array([1, 2, 0, -2, -1], np.int32)
MISSING = -32768


def electrocardiogram(records: int) -> Array:
    """Two leads of an 11-bit converter: uneven beats, a wandering baseline and noise. It repeats after half an hour."""
    random = np.random.default_rng(1)
    seconds = np.arange(min(records, 1800 * RATE)) / RATE
    phase = (1.3 * seconds + 0.4 * np.sin(0.3 * seconds)) % 1
    waves = ((0.2, 0.04, 20), (0.38, 0.01, -25), (0.4, 0.012, 260), (0.43, 0.012, -50), (0.7, 0.07, 45))
    beats = np.sum([height * np.exp(-(((phase - at) / width) ** 2)) for at, width, height in waves], axis=0)
    leads = np.outer(beats, [1, 0.4]) + np.outer(np.sin(1.7 * seconds), [30, -20]) + 960
    return np.resize(np.rint(random.normal(leads, 4)).astype(np.int32), (records, 2))


def write_binary(records: int) -> Array:
    """What the first five workloads read."""
    ecg = electrocardiogram(records)
    ecg.tofile("ecg.bin")
    np.ascontiguousarray(ecg[: records // 160 * 160, 0]).tofile("fast.bin")
    np.ascontiguousarray(ecg[: records // 160 * 147, 1]).tofile("slow.bin")
    for name, taps in {"lowpass": LOWPASS, "bandpass": BANDPASS, "slope": SLOPE}.items():
        Path(f"{name}.txt").write_text("".join(f"{tap!r}\n" for tap in taps.tolist()))
    return ecg


def write_all(records: int) -> None:
    ecg = write_binary(records)
    ecg[: records // 32 * 32].tofile("array.bin")
    ((ecg - 1024) / 200).astype(np.float32).tofile("motion.bin")

    table = pl.DataFrame({"a": ecg[:, 0], "b": ecg[:, 1]})
    table.write_csv("ecg.csv")
    table.write_csv("ecg.txt", separator=" ", include_header=False)

    gaps = ecg.astype(np.int16)
    gaps[np.random.default_rng(2).random(gaps.shape, np.float32) < 0.01] = MISSING
    gaps.tofile("gaps.dat")
    Path("gaps.hea").write_text(f"gaps 2 {RATE} {records}\ngaps.dat 16\ngaps.dat 16\n")
