"""Writes ecg.csv: three minutes of synthetic ECG at 360 Hz, with baseline wander, mains hum and noise."""

import bisect
import csv
import math
import random

RATE = 360
SECONDS = 180
# The P, Q, R, S and T waves: seconds after the R peak, width in seconds, and height in microvolts.
WAVES = [(-0.2, 0.025, 120), (-0.03, 0.01, -140), (0, 0.011, 1200), (0.03, 0.01, -260), (0.26, 0.05, 280)]


def beat_times(dice: random.Random) -> list[float]:
    """The pulse climbs from 60 to 90 a minute."""
    times = [0.1]
    while times[-1] < SECONDS - 1:
        times.append(times[-1] + 60 / (60 + times[-1] / 6) * dice.uniform(0.96, 1.04))
    return times


def microvolts(time: float, beats: list[float]) -> float:
    near = [time - beat for beat in beats[bisect.bisect(beats, time - 0.5) : bisect.bisect(beats, time + 0.5)]]
    heart = sum(height * math.exp(-(((t - delay) / width) ** 2) / 2) for t in near for delay, width, height in WAVES)
    return heart + 150 * math.sin(math.tau * 0.25 * time) + 25 * math.sin(math.tau * 50 * time)


def main() -> None:
    dice = random.Random(1)
    beats = beat_times(dice)
    with open("ecg.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["seconds", "microvolts"])
        for sample in range(SECONDS * RATE):
            rows.writerow([f"{sample / RATE:.4f}", round(microvolts(sample / RATE, beats) + dice.uniform(-20, 20))])
    print(f"ecg.csv holds {len(beats)} beats")


if __name__ == "__main__":
    main()
