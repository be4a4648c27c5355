"""`@rql.reader`: a function that gives tables, behind the C interface in <rql/abi/source.h>."""

import ctypes
import inspect
import os
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from functools import partial
from typing import Any

from ._abi import OK, STOP, RqlFraction, RqlText, RqlValue, option, text
from ._callbacks import Stop, callback, keep, kept, release
from ._formats import (
    DESCRIPTOR_MEMBERS,
    RqlSlot,
    check_extensions,
    fields_of,
    fill_descriptor,
    option_values,
    options_after,
)
from ._library import TYPE_CODES, RqlStretch, RqlTime, array_at
from ._plugin import Plugin
from ._recording import Recording, Request


class RqlProblem(ctypes.Structure):
    _fields_ = [("message", RqlText), ("file", RqlText), ("line", c_int64), ("column", c_int64)]


_REPORT = CFUNCTYPE(c_int32, c_void_p, POINTER(RqlProblem))


class RqlRequest(ctypes.Structure):
    """As far as it is used here."""

    _fields_ = [
        ("size", c_size_t),
        ("path", c_char_p),
        ("slots", POINTER(RqlSlot)),
        ("slot_count", c_size_t),
        ("bad_value", _REPORT),
        ("fail", _REPORT),
        ("interval", RqlFraction),
        ("threads", c_size_t),
        ("option", CFUNCTYPE(RqlValue, c_void_p, RqlText)),
        ("warn", _REPORT),
        ("note", _REPORT),
        ("receive", c_void_p),
        ("begin_stretch", c_void_p),
        ("elements", POINTER(c_int64)),
    ]


class RqlHeader(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("slots", c_void_p),
        ("slot_count", c_size_t),
        ("interval_numerator", c_int64),
        ("interval_denominator", c_int64),
        ("records", c_int64),
        ("other_files", c_void_p),
        ("with", c_char_p),
        ("next", c_void_p),
        ("start", RqlTime),
        ("first_index", c_int64),
        ("stretches", c_void_p),
        ("stretch_count", c_size_t),
    ]


class RqlRecords(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("capacity", c_size_t),
        ("bytes", c_void_p),
        ("valid", c_void_p),
        ("count", c_size_t),
    ]


_OPEN = CFUNCTYPE(c_int32, POINTER(RqlRequest), POINTER(RqlHeader), POINTER(c_void_p))
_READ = CFUNCTYPE(c_int32, POINTER(RqlRequest), c_void_p, POINTER(RqlRecords))
_CLOSE = CFUNCTYPE(None, c_void_p)


class RqlSource(ctypes.Structure):
    _fields_ = [
        *DESCRIPTOR_MEMBERS,
        ("open", _OPEN),
        ("read", _READ),
        ("seek", c_void_p),
        ("close", _CLOSE),
        ("options", POINTER(c_void_p)),
        ("reads_lines", c_uint32),
    ]


# Every reader has these, unless it takes a parameter of that name itself.
_TIME_OPTIONS = {
    "time": "the column of times that places the rows, or false to take them by position",
    "time_unit": "what a number in that column counts: 's', 'ms', 'us', 'ns', 'min', 'h' or 'd'",
}


def _tell(report: Any, request: Any, *lines: str) -> None:
    message = text("\n".join(lines))
    if report(request, byref(RqlProblem(message))) != OK:
        raise Stop


def _open(function: Callable[..., object], options: list[Any], request: Any, header: Any, state: Any) -> int:
    given = request.contents
    values = option_values(request, options)
    parameters = inspect.signature(function).parameters
    ours = {name: values.pop(name) for name in _TIME_OPTIONS if name in values and name not in parameters}
    start = partial(function, os.fsdecode(given.path), **values)
    recording = Recording(
        Request(
            start,
            "columns" in parameters,
            fields_of(given.slots, given.slot_count),
            given.elements[: given.slot_count],
            (given.interval.numerator, given.interval.denominator),
            partial(_tell, given.bad_value, request),
            partial(_tell, given.note, request),
            **ours,
        )
    )
    names = [text(field.name) for field in recording.fields]
    slots = (RqlSlot * len(names))()
    for slot, name, field in zip(slots, names, recording.fields, strict=True):
        slot.name, slot.type, slot.length = name, TYPE_CODES[field.type], field.bytes * (field.type == "STRING")
    stretches = (RqlStretch * len(recording.stretches))(*recording.stretches)
    out = header.contents
    out.slots, out.slot_count = ctypes.addressof(slots), len(slots)
    out.interval_numerator, out.interval_denominator = recording.interval.as_integer_ratio()
    out.start, out.first_index = recording.start, recording.origin
    out.stretches, out.stretch_count = ctypes.addressof(stretches), len(stretches)
    state[0] = keep((recording, names, slots, stretches))
    return OK


def _read(_request: Any, state: int, records: Any) -> int:
    recording, room = kept(state)[0], records.contents
    room.count = recording.read(
        array_at(None, room.bytes, "u1", (room.capacity, recording.record_bytes)),
        array_at(None, room.valid, bool, (room.capacity, len(recording.fields))),
    )
    return OK


def _close(state: int) -> None:
    release(state)[0].close()


def reader(*extensions: str, name: str | None = None) -> Callable[[Callable[..., object]], Plugin]:
    """Makes a function the reader of the files with these extensions.

    The function takes the file's path. It returns a table, or yields one for each batch of rows, in any form that
    `rql.run` takes for a source. It may first yield an `rql.Header`, with the interval and the start. Its other
    parameters are the options that WITH may give, except for `columns`: that gets the list of the columns that are
    needed, or None for all.
    """
    check_extensions("reader", extensions)

    def decorate(function: Callable[..., object]) -> Plugin:
        own_name = name or function.__name__
        options = options_after(function, ["a path"], "columns")
        taken = {each.name.decode() for each in options}
        options += [option(key, None, summary, str) for key, summary in _TIME_OPTIONS.items() if key not in taken]

        def failed(problem: str, request: Any, *_: object) -> int:
            message = text(f"reader '{own_name}' failed: {problem}")
            request.contents.fail(request, byref(RqlProblem(message)))
            return STOP

        source = RqlSource(
            open=callback(_OPEN, partial(_open, function, options), failed),
            read=callback(_READ, _read, failed),
            close=callback(_CLOSE, _close),
        )
        fill_descriptor(source, function, own_name, extensions, options)
        return Plugin(function, "sources", own_name, source)

    return decorate
