"""Writes pump.csv as a data logger might: 20 s of acceleration at 1 kHz. A bearing starts to fail after 12 s."""

import csv
import math
import random

RATE = 1000
SECONDS = 20


def main() -> None:
    dice = random.Random(1)
    with open("pump.csv", "w", newline="") as file:
        rows = csv.writer(file, delimiter=";")
        rows.writerow(["Time", "Radial", "Axial", "Temperature"])
        for sample in range(SECONDS * RATE):
            time = sample / RATE
            fault = 0.2 * max(0, time - 12) * math.sin(math.tau * 157 * time)
            radial = 0.3 * math.sin(math.tau * 25 * time) + fault + dice.uniform(-0.05, 0.05)
            axial = 0.1 * math.cos(math.tau * 25 * time) + fault / 2 + dice.uniform(-0.05, 0.05)
            cells = [f"{value:.3f}".replace(".", ",") for value in (time, radial, axial, 41 + time / 10)]
            if sample % 1000 == 500:
                cells[1] = ""  # The logger drops a reading now and then.
            rows.writerow(cells)


if __name__ == "__main__":
    main()
