"""Writes tone.wav: 440 Hz that drops to a tenth after a second, under a steady whistle at 15 kHz."""

import math
import struct
import wave

RATE = 44_100
SECONDS = 2.1


def main() -> None:
    with wave.open("tone.wav", "wb") as file:
        file.setnchannels(2)
        file.setsampwidth(2)
        file.setframerate(RATE)
        for sample in range(round(SECONDS * RATE)):
            tone = (0.5 if sample < RATE else 0.05) * math.sin(math.tau * 440 * sample / RATE)
            whistle = 0.2 * math.sin(math.tau * 15_000 * sample / RATE)
            left, right = tone + whistle, tone + 2 * whistle
            file.writeframesraw(struct.pack("=hh", round(32768 * left), round(32768 * right)))


if __name__ == "__main__":
    main()
