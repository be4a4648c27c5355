"""`@rql.writer`: a function that loops over batches, behind the C interface in <rql/abi/writer.h>.

The host pushes records, but the function pulls them, so it runs on a thread of its own. The two take turns: the
function says that it wants a batch, or that it has ended, and the host answers with a batch, the end, or an order to
give up. Meanwhile the host fills the next batch.
"""

import ctypes
import inspect
import os
import shutil
import threading
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from fractions import Fraction
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from ._abi import OK, STOP, RqlAxis, RqlFraction, RqlText, RqlValue, text
from ._callbacks import Refusal, Stop, callback, keep, kept, release
from ._clock import clock_of
from ._column import Column
from ._formats import (
    DESCRIPTOR_MEMBERS,
    RqlSlot,
    check_extensions,
    fields_of,
    fill_descriptor,
    option_values,
    options_after,
    packed,
)
from ._library import Array, RqlStretch, RqlTime, array_at
from ._plugin import Plugin
from ._schema import Fields, Schema, with_axis
from ._stream import Stream, with_nans

# Batches are of one size, however the run is divided, so that it always gives the same file.
_BATCH_BYTES = 16 << 20
_BATCH_RECORDS = 1 << 19
# Up to so many slots of one type, each is an array of its own in memory, as a format of columns wants it.
_FEW_SLOTS = 256
_SAY = CFUNCTYPE(c_int32, c_void_p, RqlText)


class RqlExport(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("destination", c_char_p),
        ("path", c_char_p),
        ("slots", POINTER(RqlSlot)),
        ("slot_count", c_size_t),
        ("interval", RqlFraction),
        ("wants_time", c_uint32),
        ("is_filtered", c_uint32),
        ("option", CFUNCTYPE(RqlValue, c_void_p, RqlText)),
        ("append", _SAY),
        ("warn", _SAY),
        ("fail", _SAY),
        ("has_clock", c_uint32),
        ("clock", CFUNCTYPE(c_int32, c_void_p, c_int64, POINTER(RqlTime))),
        ("clock_text", c_void_p),
        ("stream", c_char_p),
        ("first_index", c_int64),
        ("end_index", c_int64),
        ("axis", POINTER(RqlAxis)),
        ("sample", c_void_p),
        ("next_stretch", CFUNCTYPE(c_int32, c_void_p, c_int64, POINTER(c_int64))),
    ]


class RqlRows(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("count", c_size_t),
        ("indices", c_void_p),
        ("bytes", c_void_p),
        ("valid", c_void_p),
    ]


_OPEN = CFUNCTYPE(c_int32, POINTER(RqlExport), POINTER(c_void_p))
_WRITE = CFUNCTYPE(c_int32, POINTER(RqlExport), c_void_p, POINTER(RqlRows))
_FINISH = CFUNCTYPE(c_int32, POINTER(RqlExport), c_void_p)
_CLOSE = CFUNCTYPE(None, c_void_p)


class RqlWriter(ctypes.Structure):
    _fields_ = [
        *DESCRIPTOR_MEMBERS,
        ("options", POINTER(c_void_p)),
        ("open", _OPEN),
        ("write", _WRITE),
        ("finish", _FINISH),
        ("close", _CLOSE),
        ("is_parallel", c_uint32),
    ]


class _Abandoned(BaseException):
    """Unwinds a writer's function when the export has failed."""


class Batches:
    """What a writer loops over: each batch is an `rql.Stream`, in order. There is always one, if only of no records.

    Attributes:
        schema: The stream's name, fields and timing.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        # From the function: "more", "done" or its exception. To it: a batch, None at the end, or _Abandoned.
        self._requests: SimpleQueue[str | BaseException] = SimpleQueue()
        self._answers: SimpleQueue[Stream | _Abandoned | None] = SimpleQueue()
        self._warnings: list[str] = []
        self._has_ended = False

    def warn(self, message: str) -> None:
        """Says what the format cannot hold. The same words are shown only once."""
        self._warnings.append(message)

    def __iter__(self) -> "Batches":
        return self

    def __next__(self) -> Stream:
        if not self._has_ended:
            self._requests.put("more")
            if isinstance(answer := self._answers.get(), Stream):
                return answer
            self._has_ended = True
            if answer is not None:
                raise answer
        raise StopIteration


class _Export:
    """The host's side of the turns.

    The function does not get the host's draft, which HDF5 cannot lock, and to whose name NumPy would add an extension.
    It gets a new file of the destination's name in a folder beside the draft, and that becomes the draft at the end.
    """

    def __init__(self, function: Callable[..., object], export: Any) -> None:
        given = export.contents
        fields = fields_of(given.slots, given.slot_count)
        self._groups = packed(fields)
        self._record_bytes = sum(field.bytes for field in fields)
        self._capacity = min(_BATCH_BYTES // self._record_bytes + 1, _BATCH_RECORDS)
        self._batches = Batches(_schema_of(given, Fields(fields.__getitem__, [g.slots.stop for g in self._groups])))
        self._stretches: list[RqlStretch] = []
        self._last_dated = 0
        self._request: str | BaseException | None = None
        self._has_given = False
        self._start_batch()

        self._draft = Path(os.fsdecode(given.path))
        self._path = Path(f"{self._draft}.d", Path(os.fsdecode(given.destination)).name)
        # The host's lock on the draft shows that only a run that was killed can have left this.
        shutil.rmtree(self._path.parent, ignore_errors=True)
        self._path.parent.mkdir()
        self._process = os.getpid()
        self._thread = threading.Thread(target=self._call, args=[function], name="rql writer", daemon=True)
        self._thread.start()

    def _call(self, function: Callable[..., object]) -> None:
        try:
            function(str(self._path), self._batches)
            self._batches._requests.put("done")
        except BaseException as error:
            self._batches._requests.put(error)

    def await_request(self, export: Any) -> str:
        if self._request is None:
            self._request = self._batches._requests.get()
        while self._batches._warnings:
            export.contents.warn(export, text(self._batches._warnings.pop(0)))
        if isinstance(self._request, BaseException):
            raise self._request
        return self._request

    def await_request_for_batch(self, export: Any) -> None:
        if self.await_request(export) == "done":
            raise Refusal("it returned before it had taken all the records", "loop over all the batches")

    def _answer(self, answer: Stream | None) -> None:
        self._request = None
        self._batches._answers.put(answer)

    def _start_batch(self) -> None:
        self._count = 0
        self._indices = np.empty(self._capacity, np.int64)
        self._matrices = []
        for group in self._groups:
            slots = group.slots.stop - group.slots.start
            values = np.empty((self._capacity, slots), group.field.dtype, "F" if slots <= _FEW_SLOTS else "C")
            self._matrices.append(Column(values))

    def _hand_over(self, export: Any) -> None:
        schema, rows = self._batches.schema, slice(self._count)
        matrices = [matrix.rows(rows) for matrix in self._matrices]
        for matrix in matrices:
            with_nans(matrix.values, matrix.nulls)
        batch = Stream(schema, matrices, self._indices[rows], clock_of(self._stretches, schema.interval, 0))
        self.await_request_for_batch(export)
        self._answer(batch)
        self._has_given = True
        self._start_batch()

    def write(self, export: Any, rows: RqlRows) -> None:
        indices = array_at(None, rows.indices, np.int64, (rows.count,))
        records = array_at(None, rows.bytes, "u1", (rows.count, self._record_bytes))
        valid = array_at(None, rows.valid, bool, (rows.count, self._groups[-1].slots.stop)) if rows.valid else None
        first = 0
        while first < rows.count:
            some = slice(first, min(rows.count, first + self._capacity - self._count))
            if export.contents.has_clock:
                self._follow_clock(export, int(indices[some.stop - 1]))
            self._add(indices[some], records[some], None if valid is None else valid[some])
            if self._count == self._capacity:
                self._hand_over(export)
            first = some.stop

    def _add(self, indices: Array, records: Array, valid: Array | None) -> None:
        room = slice(self._count, self._count + len(indices))
        self._indices[room], self._count = indices, room.stop
        for position, (group, matrix) in enumerate(zip(self._groups, self._matrices, strict=True)):
            matrix.values[room] = group.view(records)
            if valid is not None and not valid[:, group.slots].all():
                nulls = np.zeros_like(matrix.values, bool) if matrix.nulls is None else matrix.nulls
                nulls[room] = ~valid[:, group.slots]
                self._matrices[position] = matrix._replace(nulls=nulls)

    def _follow_clock(self, export: Any, last: int) -> None:
        """Notes the pauses up to an index."""

        def time_at(index: int) -> RqlStretch:
            stretch = RqlStretch(index)
            if export.contents.clock(export, index, byref(stretch.time)) != OK:
                raise Stop
            return stretch

        def is_after_pause(index: int) -> bool:
            earlier, later = self._stretches[-1], time_at(index).time
            passed = (later.seconds - earlier.time.seconds) * 10**9 + later.nanoseconds - earlier.time.nanoseconds
            return bool(abs(passed - (index - earlier.index) * (self._batches.schema.interval or 0) * 10**9) > 1)

        self._stretches = self._stretches or [time_at(0)]
        index = c_int64(self._last_dated)
        while export.contents.next_stretch(export, index.value, byref(index)) == OK and 0 <= index.value <= last:
            if is_after_pause(index.value):
                self._stretches.append(time_at(index.value))
        self._last_dated = last

    def finish(self, export: Any) -> None:
        if self._count > 0 or not self._has_given:
            self._hand_over(export)
        if self.await_request(export) == "more":
            self._answer(None)
            self.await_request(export)
        written = [each.name for each in self._path.parent.iterdir()]
        if written != [self._path.name] or not self._path.is_file():
            found = f"it wrote {', '.join(sorted(written))}" if written else "it wrote nothing"
            raise Refusal(f"{found}, and not just the file {self._path.name}", "write to the path that it is given")
        shutil.copymode(self._draft, self._path)
        self._path.replace(self._draft)

    def close(self) -> None:
        if os.getpid() == self._process:
            self._batches._answers.put(_Abandoned())
            self._thread.join()
            shutil.rmtree(self._path.parent, ignore_errors=True)


def _schema_of(export: RqlExport, fields: Fields) -> Schema:
    interval = Fraction(export.interval.numerator, export.interval.denominator) or None
    schema = Schema(export.stream.decode(errors="replace"), fields, interval, export.first_index, None)
    if not export.axis:
        return schema
    axis = export.axis.contents
    return with_axis(schema, axis.unit, axis.start, axis.step, axis.positions.data, axis.channels, axis.channel_names)


def _open(function: Callable[..., object], options: list[Any], export: Any, state: Any) -> int:
    writing = _Export(partial(function, **option_values(export, options)), export)
    try:
        # So the function can refuse the stream before anything is computed.
        writing.await_request_for_batch(export)
    except BaseException:
        writing.close()
        raise
    state[0] = keep(writing)
    return OK


def _write(export: Any, state: int, rows: Any) -> int:
    kept(state).write(export, rows.contents)
    return OK


def _finish(export: Any, state: int) -> int:
    kept(state).finish(export)
    return OK


def _close(state: int) -> None:
    release(state).close()


def _failed(problem: str, export: Any, *_: object) -> int:
    export.contents.fail(export, text(problem))
    return STOP


def writer(*extensions: str, name: str | None = None) -> Callable[[Callable[..., object]], Plugin]:
    """Makes a function the writer of the files with these extensions.

    The function takes a path and the `rql.Batches` to loop over. What it writes there takes the destination's place
    only once it has returned and the run has succeeded. Its other parameters are the options that `--with` may give.
    """
    check_extensions("writer", extensions)

    def decorate(function: Callable[..., object]) -> Plugin:
        if inspect.isgeneratorfunction(function):
            raise TypeError(f"{function.__name__}() must write to its path, and cannot yield")
        options = options_after(function, ["a path", "the batches"])
        descriptor = RqlWriter(
            open=callback(_OPEN, partial(_open, function, options), _failed),
            write=callback(_WRITE, _write, _failed),
            finish=callback(_FINISH, _finish, _failed),
            close=callback(_CLOSE, _close),
        )
        fill_descriptor(descriptor, function, name or function.__name__, extensions, options)
        return Plugin(function, "writers", name or function.__name__, descriptor)

    return decorate
