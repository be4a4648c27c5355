"""The bundled reader and writer of Parquet files, on pyarrow.

An export is a table as in CSV: `index`, `time`, perhaps `clock`, and then the fields. What a table cannot say is in the
file's metadata, as JSON: the interval, the lengths of texts, and if need be the origin and the pauses. Any other
program may have cut rows or columns from such a file and kept that, so it is believed only as far as the columns agree.
"""

import contextlib
import importlib
import itertools
import json
import re
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._callbacks import Refusal
from ._column import Column
from ._library import Array
from ._readers import reader
from ._recording import Header
from ._stream import Stream, decoded
from ._tables import names_times
from ._writers import Batches, writer

_KEY, _PAUSES_KEY = b"rql", b"rql.pauses"
_VALUES_IN_A_BATCH = 1 << 20
_BUFFER_BYTES = 1 << 16
# Each column costs a line of the footer for each group of rows, so more slots than this, named in a row, are one list.
_MOST_COLUMNS = 256
_TYPES = {"uint8": "BYTE", "int32": "INTEGER", "uint32": "UINT", "float": "FLOAT", "double": "DOUBLE"}


def _load_on_lasting_thread() -> None:
    """Imports pyarrow, if that can be done, on a thread that never ends.

    Its allocator, mimalloc, keeps state in the thread that loaded it. Once that thread has ended, a later one crashes.
    The threads that call readers and writers last only for one run, so none of them may be the first to import it.
    """
    tried = threading.Event()

    def load() -> None:
        with contextlib.suppress(Exception):
            importlib.import_module("pyarrow.parquet")
        tried.set()
        if "pyarrow" in sys.modules:
            threading.Event().wait()

    # No thread can start once the interpreter has begun to exit.
    with contextlib.suppress(RuntimeError):
        threading.Thread(target=load, name="rql pyarrow", daemon=True).start()
        tried.wait()


def _pyarrow() -> Any:
    if "pyarrow" not in sys.modules:
        _load_on_lasting_thread()
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise Refusal(
            f"Parquet needs the Python package pyarrow ({error})",
            "install it with 'pip install pyarrow' or 'conda install -c conda-forge pyarrow'",
            "if another Python has it, name that one in RQL_PYTHON",
        ) from None
    return pyarrow


@reader(".parquet", name="parquet")
def read(path: str, columns: list[str] | None = None) -> Iterator[object]:
    """Reads Parquet files."""
    pa = _pyarrow()
    try:
        # Without a buffer a column is read whole, and a file may be one group of rows.
        with pa.parquet.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            metadata, empty = file.metadata.metadata or {}, _flat(pa.Table.from_batches([], file.schema_arrow))
            pandas = json.loads(metadata.get(b"pandas", "{}"))
            yield _own_header(metadata, empty.schema) or Header(time=_times_in_index(pandas, empty.schema))
            row = 0
            for table in _tables(file, columns) if file.metadata.num_rows else [empty]:
                yield _with_pandas_index(table, pandas, row, file.metadata.num_rows)
                row += len(table)
    except (pa.ArrowException, OSError) as error:
        raise Refusal(str(error)) from None


def _tables(file: Any, columns: list[str] | None) -> Iterator[Any]:
    group = file.metadata.row_group(0)
    chunks = [group.column(each) for each in range(group.num_columns)]
    wanted = [each for each in chunks if columns is None or each.path_in_schema.startswith(tuple(columns))]
    width = sum(each.num_values for each in wanted) / max(group.num_rows, 1)
    rows = max(16, int(_VALUES_IN_A_BATCH / max(width, 4)))
    # pyarrow holds on to what it has read until its iterator ends, so each group of rows has its own.
    for number in range(file.num_row_groups):
        for batch in file.iter_batches(rows, [number], columns, use_threads=False):
            yield _flat(_pyarrow().Table.from_batches([batch]))


def _flat(table: Any) -> Any:
    """With a column for each member of a struct."""
    while any(_pyarrow().types.is_struct(each) for each in table.schema.types):
        table = table.flatten()
    return table


def _own_header(metadata: dict[bytes, bytes], schema: Any) -> Header | None:
    if _KEY not in metadata or "index" not in schema.names:
        return None
    facts = json.loads(metadata[_KEY])
    fields = {}
    for field in schema:
        kind = str(getattr(field.type, "value_type", field.type))
        if field.name not in facts["timing"]:
            fields[field.name] = facts["texts"].get(field.name) or _TYPES.get(kind)
    return Header(
        interval=facts["interval"],
        time=next((name for name in ("clock", "time") if name in facts["timing"] and name in schema.names), None),
        index="index",
        origin=facts.get("origin"),
        pauses=[(index, np.datetime64(time, "ns")) for index, time in json.loads(metadata.get(_PAUSES_KEY, "[]"))],
        fields=fields,
    )


def _times_in_index(pandas: dict[str, Any], schema: Any) -> str | None:
    """As in a DataFrame, an index of times goes before any column."""
    for level in pandas.get("index_columns", []):
        name = level if isinstance(level, str) else level["name"]
        is_stored = name in schema.names
        is_temporal = is_stored and (_pyarrow().types.is_temporal(schema.field(name).type) or _period(pandas, name))
        if is_temporal or (names_times(name) and (is_stored or isinstance(level, dict))):
            return str(name)
    return None


def _period(pandas: dict[str, Any], name: str) -> str | None:
    kinds = (each["numpy_type"] for each in pandas.get("columns", []) if each["field_name"] == name)
    return next((kind for kind in kinds if kind.startswith("period[")), None)


def _with_pandas_index(table: Any, pandas: dict[str, Any], first_row: int, all_rows: int) -> Any:
    """Spells out a named range and the beginnings of periods, and drops row numbers."""
    pa = _pyarrow()
    for level in pandas.get("index_columns", []):
        if isinstance(level, dict):
            numbers = range(level["start"], level["stop"], level["step"])
            if level["name"] is not None and len(numbers) == all_rows:
                own = level["start"] + level["step"] * np.arange(first_row, first_row + len(table))
                table = table.append_column(str(level["name"]), _numbers(own, None))
        elif level in table.schema.names:
            position = table.schema.get_field_index(level)
            if kind := _period(pandas, level):
                from pandas.arrays import PeriodArray

                ordinals = table[level].combine_chunks()
                periods = PeriodArray(getattr(ordinals, "storage", ordinals).to_numpy(), dtype=kind)
                table = table.set_column(position, level, pa.array(periods.to_timestamp().to_numpy()))
            elif level.startswith("__index_level_") and pa.types.is_integer(table.schema.field(level).type):
                table = table.remove_column(position)
    return table


@writer(".parquet", name="parquet")
def write(path: str, batches: Batches, compression: str = "snappy", exact: bool = False) -> None:
    """Writes Parquet files."""
    pa = _pyarrow()
    if compression not in (known := ["snappy", "zstd", "gzip", "brotli", "lz4", "none"]):
        raise Refusal(f"there is no compression '{compression}'", f"there are {', '.join(known)}")
    batch = next(batches)
    layout = _layout(batch)
    table = _table(batch, layout, exact)
    counters = {name: "DELTA_BINARY_PACKED" for name in ("index", "clock") if name in _timing(batch)}
    schema = table.schema.with_metadata({_KEY: json.dumps(_facts(batch, layout))})
    texts = [field.name for field in schema if pa.types.is_large_string(field.type)]
    try:
        with pa.parquet.ParquetWriter(
            path, schema, compression=compression, use_dictionary=texts, column_encoding=counters
        ) as file:
            file.write_table(table)
            for batch in batches:
                file.write_table(_table(batch, layout, exact))
            if batch._clock is not None and len(batch._clock.indices) > 1:
                pauses = [*zip(batch._clock.indices, batch._clock.nanoseconds, strict=True)][1:]
                file.add_key_value_metadata({_PAUSES_KEY: json.dumps(pauses)})
    except OSError as error:
        raise Refusal(str(error)) from None


def _timing(batch: Stream) -> list[str]:
    return [*dict.fromkeys(["index", *batch._times()])]


def _layout(batch: Stream) -> dict[str, tuple[int, int | slice]]:
    """For each column after those of time, its matrix and its slots there. A name that is taken gets a number."""
    columns: list[tuple[str, int, int | slice]] = []
    for matrix, group in enumerate(batch.schema.fields.groups):
        names = [batch.schema.fields[position].name for position in group.positions]
        slot = 0
        for stem, members in itertools.groupby(names, lambda name: re.sub(r"_\d+$", "", name)):
            run = list(members)
            if len(run) > _MOST_COLUMNS and run == [f"{stem}_{each}" for each in range(len(run))]:
                columns.append((stem, matrix, slice(slot, slot + len(run))))
            else:
                columns += [(name, matrix, slot + each) for each, name in enumerate(run)]
            slot += len(run)
    layout: dict[str, tuple[int, int | slice]] = {}
    timing, wanted = _timing(batch), {column[0] for column in columns}
    for name, matrix, slots in columns:
        if name in layout or name in timing:
            numbered = (f"{name}_{number}" for number in itertools.count(2))
            name = next(each for each in numbered if each not in layout and each not in wanted)
        layout[name] = matrix, slots
    return layout


def _facts(batch: Stream, layout: dict[str, tuple[int, int | slice]]) -> dict[str, object]:
    fields = {name: batch.schema.fields.groups[matrix].first for name, (matrix, _) in layout.items()}
    facts: dict[str, object] = {
        "interval": batch.interval and str(batch.interval),
        "timing": _timing(batch),
        "texts": {name: f"STRING[{field.bytes}]" for name, field in fields.items() if field.type == "STRING"},
    }
    if len(batch.index) > 0 and batch.origin < batch.index[0]:
        facts["origin"] = batch.origin
    return facts


def _table(batch: Stream, layout: dict[str, tuple[int, int | slice]], exact: bool) -> Any:
    columns = {"index": Column(batch.index), **batch._times()}
    columns |= {name: batch._matrices[matrix].part(slots) for name, (matrix, slots) in layout.items()}
    return _pyarrow().Table.from_arrays([_array(column, exact) for column in columns.values()], [*columns])


def _array(column: Column, exact: bool) -> Any:
    pa = _pyarrow()
    values, nulls = column.values, column.nulls
    if values.ndim == 2:
        items = _array(column.reshaped((-1,)), exact)
        return pa.FixedSizeListArray.from_arrays(items, values.shape[1])
    if values.dtype.kind == "M":
        offset = None if column.zone is None else column.zone.utcoffset(None)
        minutes = 0 if offset is None else int(offset.total_seconds()) // 60
        zone = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
        return _numbers(values.view(np.int64), None, pa.timestamp("ns", None if offset is None else zone))
    if values.dtype.names and exact:
        terms = [_numbers(values[name], nulls) for name in values.dtype.names]
        return pa.StructArray.from_arrays(terms, values.dtype.names)
    if values.dtype.kind == "S":
        try:
            return pa.array(values, pa.binary(), mask=nulls).cast(pa.large_string())
        except pa.ArrowInvalid:
            raise Refusal("a text is not in UTF-8, as Parquet needs it to be") from None
    return _numbers(decoded(column).values, nulls)


def _numbers(values: Array, nulls: Array | None, kind: object = None) -> Any:
    """pyarrow.array() would do, but it imports pandas, which takes longer than most files do."""
    pa = _pyarrow()
    valid = None if nulls is None else pa.py_buffer(np.packbits(~nulls, bitorder="little"))
    buffers = [valid, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(kind or pa.from_numpy_dtype(values.dtype), len(values), buffers)
