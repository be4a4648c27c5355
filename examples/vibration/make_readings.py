"""Writes pump.csv as a data logger might: 12 s of acceleration at 2 kHz. A bearing knocks in the middle of them."""

import csv
import math
import random

RATE = 2000
# How hard the bearing knocks in each second.
KNOCKS = [0, 0, 0, 0, 2, 4, 2.5, 4, 2.5, 1, 0, 0]


def main() -> None:
    dice = random.Random(1)
    with open("pump.csv", "w", newline="") as file:
        rows = csv.writer(file, delimiter=";")
        rows.writerow(["Time", "X", "Y", "Z", "Temperature"])
        for sample in range(len(KNOCKS) * RATE):
            time = sample / RATE
            since_knock = sample % 100 / RATE
            knock = KNOCKS[sample // RATE] * math.exp(-400 * since_knock) * math.sin(math.tau * 600 * since_knock)
            turn = math.tau * 25 * time
            axes = [0.3 * math.sin(turn) + knock, 0.3 * math.cos(turn) + knock / 2, 1 + 0.1 * math.sin(2 * turn)]
            values = [time, *(axis + dice.uniform(-0.05, 0.05) for axis in axes), 41 + time / 10]
            cells = [f"{value:.4f}".replace(".", ",") for value in values]
            if sample % 3000 == 550:
                cells[1] = ""  # The logger drops a reading now and then.
            rows.writerow(cells)


if __name__ == "__main__":
    main()
