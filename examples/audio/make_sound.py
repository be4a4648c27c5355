"""Writes tone.wav, two seconds of 440 Hz under a 15 kHz whistle, and lowpass.txt, a filter that ends at 3 kHz."""

import math
import struct
import wave
from pathlib import Path

RATE = 48_000
TAPS = 96


def lowpass(cutoff: float) -> list[float]:
    """A sinc under a Hamming window, with a gain of 1 at 0 Hz."""
    offsets = [tap - (TAPS - 1) / 2 for tap in range(TAPS)]
    shape = [math.sin(math.tau * cutoff * x) / x * (0.54 + 0.46 * math.cos(math.tau * x / (TAPS - 1))) for x in offsets]
    return [tap / sum(shape) for tap in shape]


def main() -> None:
    with wave.open("tone.wav", "wb") as file:
        file.setnchannels(2)
        file.setsampwidth(2)
        file.setframerate(RATE)
        for sample in range(2 * RATE):
            tone, whistle = (math.sin(math.tau * hertz * sample / RATE) for hertz in (440, 15_000))
            file.writeframesraw(struct.pack("=hh", round(8192 * (tone + whistle)), round(8192 * (tone + 2 * whistle))))
    Path("lowpass.txt").write_text("".join(f"{tap!r}\n" for tap in lowpass(3000 / RATE)))


if __name__ == "__main__":
    main()
