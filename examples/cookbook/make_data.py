"""Writes the synthetic recordings that the cookbook's plans read, into the working directory."""

import wave
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Signal = NDArray[np.float64]


def times(seconds: float, rate: float) -> Signal:
    return np.arange(round(seconds * rate), dtype=np.float64) / rate


def tone(t: Signal, hz: float) -> Signal:
    return np.asarray(np.sin(2 * np.pi * hz * t))


def bump(t: Signal, centre: float, width: float) -> Signal:
    return np.asarray(np.exp(-(((t - centre) / width) ** 2) / 2))


def write_table(path: str, **columns: Signal) -> None:
    rows = np.column_stack(list(columns.values()))
    np.savetxt(path, rows, fmt="%.6g", delimiter=",", header=",".join(columns), comments="")


def write_sound(path: str, rate: int, samples: Signal) -> None:
    with wave.open(path, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(rate)
        file.writeframes(np.round(32767 * samples).astype("<i2").tobytes())


def heart(dice: Generator) -> None:
    """The spacing of the beats swings by 40 ms at 0.1 Hz, and by 25 ms at 0.25 Hz."""
    t = times(180, 200)
    mv = 0.3 * tone(t, 0.2) + dice.normal(0, 0.03, t.size)
    beat = 0.5
    while beat < 179.5:
        near = np.abs(t - beat) < 0.5
        for delay, width, height in [(-0.16, 0.02, 0.12), (0, 0.012, 1.2), (0.03, 0.01, -0.25), (0.24, 0.04, 0.3)]:
            mv[near] += height * bump(t[near], beat + delay, width)
        beat += 0.8 + 0.04 * np.sin(2 * np.pi * 0.1 * beat) + 0.025 * np.sin(2 * np.pi * 0.25 * beat)
    write_table("ecg.csv", seconds=t, mv=mv)


def brain(dice: Generator) -> None:
    """Pz answers each stimulus after 300 ms, Oz has an alpha rhythm, and all channels share a hum and a drift."""
    t = times(80, 125)
    onsets = np.round(125 * (np.arange(2, 78, 1.25) + dice.uniform(0, 0.3, 61))) / 125
    response = np.sum([bump(t, onset + 0.3, 0.04) for onset in onsets], axis=0)
    shared = 20 * tone(t, 50) + 40 * tone(t, 0.3)
    channels = {
        name: shared + answer * response + alpha * tone(t, 10.2) + dice.normal(0, 4, t.size)
        for name, answer, alpha in [("Fz", 0, 0), ("Cz", 6, 1), ("Pz", 16, 3), ("Oz", 2, 8)]
    }
    write_table("eeg.csv", seconds=t, **channels)
    write_table("stimuli.csv", onset=onsets, code=dice.choice([1.0, 1.0, 2.0], onsets.size))


def bearing(dice: Generator) -> None:
    """A fault strikes 87 times a second and rings at 2 kHz, beneath the far stronger 25 Hz of the shaft."""
    t = times(4, 8000)
    since = t % (1 / 87)
    ringing = 0.2 * np.exp(-600 * since) * tone(since, 2000)
    write_sound("bearing.wav", 8000, 0.5 * tone(t, 25) + ringing + dice.normal(0, 0.03, t.size))


def speech(dice: Generator) -> None:
    """Three vowels, each the harmonics of a pitch under two formants, and a hiss between the last two."""
    t = times(2, 8000)
    x = dice.normal(0, 0.001, t.size) + bump(t, 1.25, 0.04) * dice.normal(0, 0.05, t.size)
    for centre, pitch, formants in [(0.3, 120, (700, 1200)), (0.85, 150, (300, 2300)), (1.65, 110, (350, 800))]:
        for hz in range(pitch, 3500, pitch):
            height = sum(0.05 / (1 + ((hz - formant) / 100) ** 2) / (1 + hz / 1000) for formant in formants)
            x += height * np.exp(-(((t - centre) / 0.16) ** 6)) * tone(t, hz)
    write_sound("speech.wav", 8000, x)


def loggers(dice: Generator) -> None:
    """Two loggers with starts and intervals of their own. The one outdoors loses five hours."""
    for name, first, step, level, swing in [("indoor", 560, 10, 20, 1), ("outdoor", 840, 30, 6, 4)]:
        minutes = np.arange(first, 7 * 1440 - 200, step)
        if name == "outdoor":
            minutes = np.delete(minutes, slice(100, 110))
        days = minutes / 1440
        degrees = level + swing * (tone(days - 0.375, 1) + tone(days, 0.11) + dice.normal(0, 0.1, days.size))
        clock = np.datetime64("2024-03-01T00:00:00") + minutes.astype("timedelta64[m]")
        rows = "".join(f"{when},{value:.2f}\n" for when, value in zip(clock, degrees, strict=True))
        Path(f"{name}.csv").write_text(f"time,degrees\n{rows}")


def sensors(dice: Generator) -> None:
    """Both hear one rumble, the far one 23 ms later."""
    t = times(20, 1000)
    rumble = np.convolve(dice.normal(0, 1, t.size + 23), np.hanning(9) / 2, "same")
    near, far = rumble[23:] + dice.normal(0, 0.2, t.size), rumble[:-23] + dice.normal(0, 0.2, t.size)
    write_table("sensors.csv", seconds=t, near=near, far=far)


def ground(dice: Generator) -> None:
    """Three tremors in steady noise."""
    t = times(180, 50)
    v = dice.normal(0, 1, t.size)
    for start, height in [(45, 12), (95, 30), (150, 8)]:
        since = np.maximum(t - start, 0)
        v += height * since * np.exp(1 - since) * tone(since, 5)
    write_table("ground.csv", seconds=t, v=v)


def pumps(dice: Generator) -> None:
    """A short recording for each of 200 days. From day 140 on, the pump knocks ever harder."""
    Path("pump").mkdir(exist_ok=True)
    t = times(0.5, 1000)
    for day in range(200):
        knocks = max(day - 140, 0) / 100 * (np.arange(t.size) % 100 == 0)
        write_sound(f"pump/day{day:03}.wav", 1000, 0.1 * tone(t, 50) + knocks + dice.normal(0, 0.02, t.size))


if __name__ == "__main__":
    for write in (heart, brain, bearing, speech, loggers, sensors, ground, pumps):
        write(np.random.default_rng(1))
