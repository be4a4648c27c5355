"""The declarations of <rql/librql.h>. ctypes releases the GIL for every call."""

import ctypes
import os
import sys
import threading
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_size_t, c_ssize_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DECLARED_WITHOUT_FILE, DECLARED_WITH_FILE, SELECTED_VOLATILE, SELECTED = 1, 2, 3, 4
PLAIN, LOCAL, ZONED = 1, 2, 3
TYPE_NAMES = dict(enumerate(["BYTE", "INTEGER", "UINT", "RATIONAL", "FLOAT", "DOUBLE", "STRING"], start=1))
TYPE_CODES = {name: code for code, name in TYPE_NAMES.items()}


class RqlMessage(ctypes.Structure):
    _fields_ = [("severity", c_char_p), ("text", c_char_p), ("json", c_char_p)]


class RqlSeconds(ctypes.Structure):
    _fields_ = [("numerator", c_int64), ("denominator", c_int64)]


class RqlField(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_uint32), ("bytes", c_size_t), ("slots", c_size_t)]


class RqlStream(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("kind", c_uint32),
        ("interval", RqlSeconds),
        ("origin", c_int64),
        ("field_count", c_size_t),
        ("fields", POINTER(POINTER(RqlField))),
        ("axis_unit", c_char_p),
        ("axis_step", c_double),
        ("group_count", c_size_t),
        ("group_ends", POINTER(c_size_t)),
        ("axis_start", c_double),
        ("axis_positions", POINTER(c_double)),
        ("channel_count", c_size_t),
        ("channel_names", POINTER(c_char_p)),
    ]


class RqlMatrix(ctypes.Structure):
    _fields_ = [
        ("slots", c_size_t),
        ("values", c_void_p),
        ("record_stride", c_ssize_t),
        ("slot_stride", c_ssize_t),
        ("nulls", c_void_p),
        ("nulls_record_stride", c_ssize_t),
        ("nulls_slot_stride", c_ssize_t),
    ]


class RqlTime(ctypes.Structure):
    _fields_ = [("seconds", c_int64), ("nanoseconds", c_int64), ("kind", c_uint32), ("utc_offset", c_int32)]


class RqlStretch(ctypes.Structure):
    _fields_ = [("index", c_int64), ("time", RqlTime)]


class RqlTable(ctypes.Structure):
    _fields_ = [
        ("stream", POINTER(RqlStream)),
        ("first", c_int64),
        ("count", c_int64),
        ("values", POINTER(c_void_p)),
        ("nulls", POINTER(c_void_p)),
        ("indices", c_void_p),
        ("matrix_count", c_size_t),
        ("matrices", POINTER(RqlMatrix)),
        ("stretch_count", c_size_t),
        ("stretches", POINTER(RqlStretch)),
        ("origin", c_int64),
    ]


class RqlCompileOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("manifest", c_char_p),
        ("plugins", POINTER(c_char_p)),
        ("disabled", POINTER(c_char_p)),
        ("constants", POINTER(c_char_p)),
        ("sources", POINTER(c_char_p)),
        ("overlays", POINTER(c_char_p)),
        ("enabled", POINTER(c_char_p)),
        ("warnings_are_errors", ctypes.c_uint64),
        ("declarations", POINTER(c_char_p)),
    ]


class RqlRunOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("threads", c_int64),
        ("storage", c_char_p),
        ("duration", RqlSeconds),
        ("part", c_int64),
        ("parts", c_int64),
        ("overwrite", c_int32),
        ("append", c_int32),
        ("allow_system", c_int32),
        ("null_bad_values", c_int32),
        ("only_matrices", c_int32),
        ("loop", c_int32),
        ("profile", c_int64),
    ]


class RqlReport(ctypes.Structure):
    _fields_ = [("text", c_char_p), ("json", c_char_p)]


class ArrowColumn(ctypes.Structure):
    """As in apps/librql/python_arrow.cpp."""

    _fields_ = [
        ("name", c_char_p),
        ("format", c_char_p),
        ("null_count", c_int64),
        ("buffer_count", c_size_t),
        ("buffers", c_void_p * 3),
        ("sizes", c_size_t * 3),
    ]


RECEIVE_TEXT = ctypes.CFUNCTYPE(None, c_void_p, c_size_t)
_RECORDS = [c_void_p, c_char_p, c_int64, POINTER(RqlMatrix), c_size_t, c_void_p]
# The result of each function, and its parameters.
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "rql_release": (c_char_p, []),
    "rql_messages_new": (c_void_p, []),
    "rql_messages_free": (None, [c_void_p]),
    "rql_messages_next": (POINTER(RqlMessage), [c_void_p]),
    "rql_table_free": (None, [POINTER(RqlTable)]),
    "rql_load": (POINTER(RqlTable), [c_char_p, c_char_p, c_void_p]),
    "rql_compile": (c_void_p, [c_char_p, c_size_t, POINTER(RqlCompileOptions), c_void_p]),
    "rql_query_free": (None, [c_void_p]),
    "rql_query_stream": (POINTER(RqlStream), [c_void_p, c_size_t]),
    "rql_run_new": (c_void_p, [c_void_p, POINTER(RqlRunOptions), c_void_p]),
    "rql_run_free": (None, [c_void_p]),
    "rql_run_feed_matrices": (c_int32, _RECORDS),
    "rql_run_push_matrices": (c_int32, _RECORDS),
    "rql_run_set_start": (c_int32, [c_void_p, c_char_p, POINTER(RqlTime), c_void_p]),
    "rql_run_want": (c_int32, [c_void_p, c_char_p, c_void_p]),
    "rql_run_explain": (POINTER(RqlReport), [c_void_p, c_void_p]),
    "rql_run_profile": (POINTER(RqlReport), [c_void_p, c_void_p]),
    "rql_run_advance": (c_int32, [c_void_p, c_void_p]),
    "rql_run_finish": (c_int32, [c_void_p, c_void_p]),
    "rql_run_stop": (None, [c_void_p]),
    "rql_run_take": (POINTER(RqlTable), [c_void_p, c_char_p, c_void_p]),
    "rql_python_set_loader": (None, [c_void_p]),
    "rql_python_arrow_stream": (c_void_p, [c_int64, POINTER(ArrowColumn), c_size_t, c_void_p]),
    "rql_python_picture": (c_int32, [POINTER(RqlTable), RECEIVE_TEXT, c_void_p]),
    "rql_python_edges": (c_int32, [c_void_p, RECEIVE_TEXT, c_void_p]),
    "rql_python_field_names": (c_int32, [POINTER(c_char_p), RECEIVE_TEXT, c_void_p]),
    "rql_python_find_server": (c_int32, [c_char_p, c_void_p]),
    "rql_python_ask": (c_void_p, [c_char_p, POINTER(c_char_p), c_int64, c_void_p]),
    "rql_python_hang_up": (None, [c_void_p]),
    "rql_python_descriptor": (c_int32, [c_void_p]),
    "rql_python_await_stream": (c_int32, [c_void_p, c_void_p]),
    "rql_python_gather": (c_int32, [c_void_p, c_int64, POINTER(c_int64), c_void_p]),
    "rql_python_take": (POINTER(RqlTable), [c_void_p, c_void_p]),
}


def _find() -> Path:
    here = Path(__file__).resolve().parent
    # In a wheel; in a build tree, from python/rql; and in a prefix, from lib/python3/dist-packages/rql.
    folders = [here / "native/lib", here / "../../lib", here / "../../.."]
    # `pip install -e` leaves this file in the checkout, and puts the library among the installed packages.
    folders += [Path(entry, "rql/native/lib") for entry in sys.path]
    for folder in folders:
        if (path := folder / "librql.so.1").exists():
            return path
    raise ImportError(f"{here} has no librql.so.1 near it; build the project, and import rql from build/python")


def _load() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(_find()))
    for name, (result, parameters) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


library = _load()
prefix = _find().resolve().parents[1]


class Owned:
    """Something of a C library's, which is freed when the last reference to this object goes."""

    def __init__(self, pointer: Any, free: Any) -> None:
        self.pointer = pointer
        self._free = free

    @property
    def _as_parameter_(self) -> Any:
        return self.pointer

    def __del__(self) -> None:
        self._free(self.pointer)


class _Memory:
    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def array_at(
    owner: object, address: int, dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...] | None = None
) -> Array:
    """Shows NumPy some memory without copying it. The array keeps the owner alive."""
    dtype = np.dtype(dtype)
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {"version": 3, "data": (address, False), "shape": shape, "strides": strides, "typestr": dtype.str}
    array = np.asarray(_Memory(owner, interface))
    return array.view(dtype) if dtype.names else array


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


class _ForkGate:
    """Makes a fork wait for other threads to finish compiling.

    A child gets only the thread that forked. If another was loading a plugin or running a pass, the locks that it held
    would stay locked in the child for ever. The waiting is done here and not in C, so that it releases the GIL.
    """

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(before=self._close, after_in_parent=self._open, after_in_child=self._reset)

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._inside: set[int] = set()
        self._forks = 0

    def _close(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: self._inside <= {threading.get_ident()})

    def _open(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()

    def enter(self, thread: int) -> None:
        with self._changed:
            while self._forks > 0:
                self._changed.wait()
            self._inside.add(thread)

    def leave(self, thread: int) -> bool:
        """Says whether the thread was inside."""
        if thread not in self._inside:
            return False
        with self._changed:
            self._inside.discard(thread)
            if self._forks > 0:
                self._changed.notify_all()
        return True

    def holding_off_forks(self, function: Any, *arguments: object) -> Any:
        self.enter(threading.get_ident())
        try:
            return function(*arguments)
        finally:
            self.leave(threading.get_ident())


fork_gate = _ForkGate()
