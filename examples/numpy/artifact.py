"""Loads a stored stream into NumPy: `load("out/result")["result_0"]`."""

import re
from pathlib import Path
from typing import Any

import numpy as np

NUMBERS: dict[str, Any] = {
    "BYTE": "u1",
    "INTEGER": "<i4",
    "UINT": "<u4",
    "FLOAT": "<f4",
    "DOUBLE": "<f8",
    "RATIONAL": [("numerator", "<i4"), ("denominator", "<i4")],
}


def load(stream: str) -> dict[str, Any]:
    """Gives a masked array for each field of a stream that a run stored in one file. A RATIONAL becomes a float."""
    entries = re.findall(r"\t(\w+) ([^\[\n]+)(?:\[(\d+)\])?", Path(f"{stream}.desc").read_text())
    fields = [(name, NUMBERS.get(kind, f"S{length}")) for kind, name, length in entries if kind in NUMBERS or length]
    records = np.fromfile(stream, fields)

    flag_bytes = (len(entries) + 7) // 8
    entry = np.dtype([("gap", "u1"), ("length", "<i8"), ("flag_count", "<i8"), ("flags", "u1", (flag_bytes,))])
    runs = np.fromfile(f"{stream}.meta", entry, offset=8)
    runs = runs[runs["gap"] == 0]
    flags = np.unpackbits(runs["flags"], axis=1, bitorder="little").astype(bool)

    columns: dict[str, Any] = {}
    for position, (name, _) in enumerate(fields):
        values = records[name]
        if values.dtype.names:
            values = values["numerator"] / values["denominator"]
        columns[name] = values.view(np.ma.MaskedArray)
        columns[name].mask = np.repeat(flags[:, position], runs["length"])[: len(values)]
    return columns
