"""Each plan in plans/, written for the other tools. A peer reads the same files, and leaves the same `result` files."""

from collections.abc import Callable

import duckdb
import numpy as np
import polars as pl
from recordings import BANDPASS, LOWPASS, MISSING, SLOPE, Array
from scipy import ndimage, signal

Job = Callable[[], object]
PEERS: dict[str, dict[str, Job]] = {}
A, B, X = pl.col("a"), pl.col("b"), pl.col("x")


def peer(workload: str, tool: str) -> Callable[[Callable[[], Array | None]], Job]:
    """Registers a function that either writes its result or returns the records to be written."""

    def register(compute: Callable[[], Array | None]) -> Job:
        def job() -> None:
            if (records := compute()) is not None:
                records.tofile("result")

        return PEERS.setdefault(workload, {}).setdefault(tool, job)

    return register


def mapped(path: str, dtype: type, slots: int) -> Array:
    return np.asarray(np.memmap(path, dtype, "r")).reshape(-1, slots)


def columns(path: str = "ecg.bin", dtype: type = np.int32) -> dict[str, Array]:
    return {name: np.ascontiguousarray(column) for name, column in zip("ab", mapped(path, dtype, 2).T, strict=True)}


def lead() -> Array:
    return np.asarray(mapped("ecg.bin", np.int32, 2)[:, 0])


def moving_sum(values: Array, width: int) -> Array:
    """Along the first axis. The running totals may wrap, because their differences fit."""
    totals = np.cumsum(values, axis=0, dtype=np.int32)
    sums: Array = totals[width - 1 :].copy()
    sums[1:] -= totals[:-width]
    return sums


def polars_records(query: pl.LazyFrame, skipped: int = 0) -> Array:
    return np.asarray(query.slice(skipped).collect().to_numpy(order="c"))


def polars_filter(taps: Array) -> pl.Expr:
    return pl.sum_horizontal([X.shift(age) * tap for age, tap in enumerate(taps.tolist())])


def duckdb_records(query: str, table: dict[str, Array] | None = None) -> Array:
    connection = duckdb.connect()
    if table is not None:
        connection.register("input", table)
    return np.stack([np.asarray(column) for column in connection.sql(query).fetchnumpy().values()], axis=1)


@peer("project", "NumPy")
def project_numpy() -> Array:
    a, b = mapped("ecg.bin", np.int32, 2).T
    return np.stack([(a - 1024) * 5, (b - 1024) * 5, a - b], axis=1)


@peer("project", "Polars")
def project_polars() -> Array:
    return polars_records(pl.LazyFrame(columns()).select(x=(A - 1024) * 5, y=(B - 1024) * 5, z=A - B))


@peer("project", "DuckDB")
def project_duckdb() -> Array:
    return duckdb_records("SELECT (a - 1024) * 5, (b - 1024) * 5, a - b FROM input", columns())


@peer("fir", "NumPy")
def fir_numpy() -> Array:
    return np.convolve(lead().astype(np.float64), LOWPASS, "valid")


@peer("fir", "SciPy")
def fir_scipy() -> Array:
    return np.asarray(signal.oaconvolve(lead().astype(np.float64), LOWPASS, "valid"))


@peer("qrs", "NumPy")
def qrs_numpy() -> Array:
    band = np.trunc(np.convolve(lead().astype(np.float64), BANDPASS, "valid") / 1000)
    slope = np.convolve(band, SLOPE, "valid").astype(np.int32)
    envelope = moving_sum(slope * slope // 10, 30) // 30
    return np.asarray(envelope[179:] - 2 * (moving_sum(envelope, 180) // 180))


@peer("qrs", "Polars")
def qrs_polars() -> Array:
    band = pl.LazyFrame({"x": np.ascontiguousarray(lead())}).select(x=(polars_filter(BANDPASS) / 1000).cast(pl.Int32))
    envelope = band.select(x=polars_filter(SLOPE)).select(x=(X * X // 10).rolling_sum(30) // 30)
    return polars_records(envelope.select(X - 2 * (X.rolling_sum(180) // 180)), 24 + 4 + 29 + 179)


@peer("rolling", "SciPy")
def rolling_scipy() -> Array:
    a = np.ascontiguousarray(lead())
    lows, highs = (extreme(a, 1000)[500:-499] for extreme in (ndimage.minimum_filter1d, ndimage.maximum_filter1d))
    return np.stack([lows, highs, moving_sum(a, 1000) // 1000], axis=1)


@peer("rolling", "Polars")
def rolling_polars() -> Array:
    a = pl.LazyFrame({"a": np.ascontiguousarray(lead())})
    return polars_records(a.select(x=A.rolling_min(1000), y=A.rolling_max(1000), z=A.rolling_sum(1000) // 1000), 999)


@peer("interleave", "NumPy")
def interleave_numpy() -> Array:
    period = np.concatenate([mapped("fast.bin", np.int32, 160), mapped("slow.bin", np.int32, 147)], axis=1)
    from_fast = np.diff(np.arange(308) * 160 // 307) == 1
    return np.take(period, np.where(from_fast, np.cumsum(from_fast), 160 + np.cumsum(~from_fast)) - 1, axis=1)


@peer("channels", "NumPy")
def channels_numpy() -> None:
    array = mapped("array.bin", np.int32, 64)
    for number, channel in enumerate(np.ascontiguousarray(((array[31:] - moving_sum(array, 32) // 32) * 5).T)):
        channel.tofile(f"result${number}")


@peer("channels", "Polars")
def channels_polars() -> None:
    array = pl.from_numpy(mapped("array.bin", np.int32, 64), orient="row")
    for number, channel in enumerate(array.select((pl.all() - pl.all().rolling_sum(32) // 32) * 5).slice(31)):
        channel.to_numpy().tofile(f"result${number}")


@peer("decimate", "NumPy")
def decimate_numpy() -> Array:
    x = lead()[1:].astype(np.float64)
    return np.asarray(np.einsum("ij,j->i", np.lib.stride_tricks.sliding_window_view(x, 64)[::8], LOWPASS[::-1].copy()))


@peer("decimate", "SciPy")
def decimate_scipy() -> Array:
    x = lead().astype(np.float64)
    return np.asarray(signal.upfirdn(LOWPASS, x, down=8)[8 : (len(x) + 7) // 8])


@peer("nulls", "NumPy")
def nulls_numpy() -> Array:
    a, b = columns("gaps.dat", np.int16).values()
    has_a = a != MISSING
    difference = (a.astype(np.int32) - b) * 5 * (has_a & (b != MISSING))
    return np.stack([difference[49:], moving_sum(a * has_a, 50) // np.maximum(moving_sum(has_a, 50), 1)], axis=1)


@peer("nulls", "Polars")
def nulls_polars() -> Array:
    ecg = pl.LazyFrame(columns("gaps.dat", np.int16)).select(pl.all().replace(MISSING, None).cast(pl.Int32))
    mean = A.rolling_sum(50, min_samples=1) // A.is_not_null().cast(pl.Int32).rolling_sum(50)
    return polars_records(ecg.select(x=(A - B) * 5, y=mean).fill_null(0), 49)


@peer("floats", "NumPy")
def floats_numpy() -> Array:
    x, y = mapped("motion.bin", np.float32, 2).T
    return np.stack([np.sqrt(x * x + y * y), np.abs(x - y) * np.float32(0.5)], axis=1)


@peer("floats", "Polars")
def floats_polars() -> Array:
    motion = pl.LazyFrame(columns("motion.bin", np.float32))
    return polars_records(motion.select(x=(A * A + B * B).sqrt(), y=(A - B).abs() * 0.5))


@peer("text", "Polars")
def text_polars() -> Array:
    ecg = pl.scan_csv("ecg.txt", separator=" ", has_header=False, schema={"a": pl.Int32, "b": pl.Int32})
    return polars_records(ecg.select(A - B))


@peer("text", "DuckDB")
def text_duckdb() -> Array:
    return duckdb_records("SELECT a - b FROM read_csv('ecg.txt', sep=' ', header=false, columns={a: 'INT', b: 'INT'})")


@peer("csv", "Polars")
def csv_polars() -> Array:
    return polars_records(pl.scan_csv("ecg.csv", schema={"a": pl.Int32, "b": pl.Int32}).select(A - B))


@peer("csv", "DuckDB")
def csv_duckdb() -> Array:
    return duckdb_records("SELECT a - b FROM read_csv('ecg.csv', header=true, columns={a: 'INT', b: 'INT'})")


@peer("print", "Polars")
def print_polars() -> None:
    pl.LazyFrame(columns()).select(x=(A - 1024) * 5, y=A - B).with_row_index().sink_csv("result")
