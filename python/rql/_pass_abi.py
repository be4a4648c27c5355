"""The host's table for passes, as <rql/abi/pass.h> declares it, and one run of a pass over it."""

from __future__ import annotations

import ctypes
import difflib
import threading
from ctypes import POINTER, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

from ._abi import OK, RqlText, RqlValue
from ._callbacks import Stop
from ._function_abi import RqlFacts

ERROR, WARNING, NOTE, HELP, REMARK = 1, 2, 3, 4, 5
SEMANTIC, ANNOTATION = 1, 2
KINDS, KEYS, TYPES, AGGREGATES = 1, 2, 3, 4


class RqlShape(ctypes.Structure):
    _fields_ = (("type", c_uint32), ("length", c_int64), ("refusal", RqlText))


class RqlBinding(ctypes.Structure):
    _fields_ = (("name", RqlText), ("value", RqlValue))


def _slot(*parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int32, c_void_p, *parameters)


def _unused(names: str) -> list[tuple[str, Any]]:
    return [(name, c_void_p) for name in names.split()]


_NODE = c_uint64
_NODES = POINTER(_NODE)
_SIZE = POINTER(c_size_t)
_WORD = POINTER(c_uint32)


class RqlHost(ctypes.Structure):
    _fields_ = (
        ("root", _slot(_NODES)),
        ("kind", _slot(_NODE, _WORD)),
        ("parent", _slot(_NODE, _NODES, _SIZE)),
        ("owner", _slot(_NODE, _NODES)),
        ("operand", _slot(_NODE, c_size_t, _NODES, _SIZE)),
        ("walk", _slot(_NODE, c_uint32, POINTER(_NODES), _SIZE)),
        ("get", _slot(_NODE, c_uint32, POINTER(RqlValue))),
        ("find", _slot(RqlText, _NODES)),
        ("referent", _slot(_NODE, _NODES)),
        ("user", _slot(_NODE, c_size_t, _NODES)),
        ("equal", _slot(_NODE, _NODE, _WORD)),
        *_unused("hash"),
        ("key", _slot(RqlText, c_uint32, _WORD)),
        ("create", _slot(c_uint32, _NODE, _NODES, c_size_t, _NODES)),
        ("clone", _slot(_NODE, _NODES)),
        ("set", _slot(_NODE, c_uint32, POINTER(RqlValue))),
        ("append", _slot(_NODE, _NODE, _NODES)),
        ("set_operands", _slot(_NODE, _NODES, c_size_t)),
        ("replace", _slot(_NODE, _NODE, _NODES)),
        ("erase", _slot(_NODE)),
        *_unused("reserve"),
        ("record_width", _slot(_NODE, POINTER(c_int64))),
        *_unused("slot_shape"),
        ("result_shape", _slot(_NODE, POINTER(RqlShape), c_size_t, POINTER(RqlShape))),
        ("evaluate", _slot(_NODE, _NODES)),
        *_unused("callee"),
        ("option", _slot(RqlText, POINTER(RqlValue))),
        ("switch_is_on", _slot(RqlText, _WORD)),
        ("diagnose", _slot(c_uint32, _NODE, RqlText)),
        ("fail", _slot(RqlText)),
        *_unused("from_interval reach slot_source field_at blocks prepare_operators substrate_name substrate_profile"),
        ("parse", _slot(RqlText, _NODES)),
        ("add_helper", _slot(_NODE, _NODE, _NODES, c_size_t, _NODES)),
        *_unused("is_expanded unknown_roles form set_kind check_call"),
        ("add_column", _slot(_NODE, _NODE, _NODES)),
        ("facts", _slot(_NODE, POINTER(POINTER(RqlFacts)))),
        *_unused("takes_all_slots results"),
        ("candidates", _slot(RqlText, POINTER(_NODES), _SIZE)),
        ("match", _slot(_NODE, RqlText, POINTER(POINTER(RqlBinding)), _SIZE, _WORD)),
        ("rewrite", _slot(_NODE, RqlText, POINTER(RqlBinding), c_size_t, _NODES)),
        ("word", _slot(c_uint32, _WORD, POINTER(RqlText))),
    )


class Words:
    """One of the host's lists of numbered words, such as the kinds of node."""

    def __init__(self, what: str, names: dict[int, str]) -> None:
        self._what = what
        self.names = names
        self._numbers = {name: number for number, name in names.items()}

    def number(self, name: str) -> int:
        if name not in self._numbers:
            near = difflib.get_close_matches(str(name), self._numbers, n=1)
            raise ValueError(f"no {self._what} is named {name!r}" + (f"; did you mean {near[0]!r}?" if near else ""))
        return self._numbers[name]


# A process has one host, so its words are asked for once.
_words: dict[int, Words] = {}


class PassRun:
    """One run of one pass. The host's plan is gone once that is over, so every call is checked first."""

    def __init__(self, host: RqlHost, plan: int) -> None:
        self._host = host
        self._plan = plan
        self._thread: int | None = threading.get_ident()
        #: The keys of plugins' own attributes for which the pass has asked.
        self.own_keys: dict[str, int] = {}

    @property
    def is_open(self) -> bool:
        return self._thread == threading.get_ident()

    def close(self) -> None:
        self._thread = None

    def ask(self, slot: str, *arguments: object) -> list[Any]:
        """Calls a slot. Its parameters after these arguments receive results, which this gives as ctypes objects."""
        if not self.is_open:
            raise RuntimeError("a plan and its nodes can be used only while their pass runs, and only on its thread")
        function = getattr(self._host, slot)
        results = [pointer._type_() for pointer in function.argtypes[1 + len(arguments) :]]
        if function(self._plan, *arguments, *results) != OK:
            raise Stop
        return results

    def number(self, slot: str, *arguments: object) -> int:
        """For a slot whose result is a handle, a count or a flag."""
        return int(self.ask(slot, *arguments)[-1].value)

    def words(self, which: int) -> Words:
        if which not in _words:
            names = {}
            number = c_uint32(1)
            while name := str(self.ask("word", which, number)[0]):
                names[number.value] = name
                number.value += 1
            what = {KINDS: "kind of node", KEYS: "attribute", TYPES: "type", AGGREGATES: "aggregate"}[which]
            _words[which] = Words(what, names)
        return _words[which]
