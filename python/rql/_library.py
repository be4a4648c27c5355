"""The declarations of <rql/librql.h>. ctypes releases the GIL for every call."""

import ctypes
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_size_t, c_ssize_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

DECLARED_WITHOUT_FILE, DECLARED_WITH_FILE, SELECTED_VOLATILE, SELECTED = 1, 2, 3, 4
TYPE_NAMES = dict(enumerate(["BYTE", "INTEGER", "UINT", "RATIONAL", "FLOAT", "DOUBLE", "STRING"], start=1))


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
    ]


class RqlTable(ctypes.Structure):
    _fields_ = [
        ("stream", POINTER(RqlStream)),
        ("first", c_int64),
        ("count", c_int64),
        ("values", POINTER(c_void_p)),
        ("nulls", POINTER(c_void_p)),
        ("indices", c_void_p),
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
    ]


class RqlArray(ctypes.Structure):
    _fields_ = [("values", c_void_p), ("stride", c_ssize_t), ("nulls", c_void_p), ("nulls_stride", c_ssize_t)]


_RECORDS = [c_void_p, c_char_p, c_int64, POINTER(RqlArray), c_size_t, c_void_p]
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
    "rql_run_feed": (c_int32, _RECORDS),
    "rql_run_push": (c_int32, _RECORDS),
    "rql_run_want": (c_int32, [c_void_p, c_char_p, c_void_p]),
    "rql_run_advance": (c_int32, [c_void_p, c_void_p]),
    "rql_run_finish": (c_int32, [c_void_p, c_void_p]),
    "rql_run_stop": (None, [c_void_p]),
    "rql_run_take": (POINTER(RqlTable), [c_void_p, c_char_p, c_void_p]),
}


def _load() -> ctypes.CDLL:
    here = Path(__file__).resolve().parent
    # In a wheel; in a build tree, from python/rql; and in a prefix, from lib/python3/dist-packages/rql.
    for folder in ("native/lib", "../../lib", "../../.."):
        if (path := here / folder / "librql.so.1").exists():
            break
    else:
        raise ImportError(f"{here} has no librql.so.1 near it; build the project, and import rql from build/python")
    loaded = ctypes.CDLL(str(path))
    for name, (result, parameters) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


library = _load()


class Owned:
    """Something of the library's, which is freed when the last reference to this object goes."""

    def __init__(self, pointer: Any, free: Any) -> None:
        self.pointer = pointer
        self._free = free

    @property
    def _as_parameter_(self) -> Any:
        return self.pointer

    def __del__(self) -> None:
        self._free(self.pointer)
