"""Gives the host the table of a file of plugins, or of one object: Python's side of core/host/python.hpp."""

import collections
import contextlib
import ctypes
import inspect
import itertools
import os
import sys
import types
import weakref
from collections.abc import Iterable, Iterator
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from ._abi import TABLE_VERSION, VOCABULARY_LEVEL, RqlPlugin, null_ended
from ._arguments import FilePath
from ._bundles import folder_of_bundle
from ._callbacks import Refusal, callback
from ._library import library
from ._messages import refusal
from ._plugin import Plugin
from ._plugin_code import PluginCode, digest_of

_LOAD = CFUNCTYPE(None, c_char_p, POINTER(c_void_p), c_void_p, c_size_t)
_ASK = CFUNCTYPE(None, c_char_p, c_void_p, c_size_t)


class _Loader(ctypes.Structure):
    _fields_ = [("load", _LOAD), ("find_bundle", _ASK), ("digest", _ASK), ("is_finalizing", c_void_p)]


# The table of each file, by its path and digest. They last for good, as a shared library's do.
_files: dict[tuple[Path, str], RqlPlugin] = {}
# What the host calls each object, and its table. They last as long as the object, which its plans keep.
_objects: "weakref.WeakKeyDictionary[Plugin, tuple[str, RqlPlugin]]" = weakref.WeakKeyDictionary()
_named: "weakref.WeakValueDictionary[str, Plugin]" = weakref.WeakValueDictionary()
_counters_by_name: dict[str, Iterator[int]] = collections.defaultdict(lambda: itertools.count(1))
_bundles: dict[str, str] = {}


def has_loaded_plugins() -> bool:
    return bool(_files or _named)


def _plugins_in(module: types.ModuleType) -> list[Plugin]:
    return [*dict.fromkeys(each for each in [*vars(module).values()] if type(each) is Plugin)]


def _table_of(plugins: list[Plugin], module: object) -> RqlPlugin:
    table = RqlPlugin(ctypes.sizeof(RqlPlugin), TABLE_VERSION, VOCABULARY_LEVEL)
    table.version = str(getattr(module, "__version__", "")).encode()
    for kind in ("passes", "functions", "sources", "writers"):
        setattr(table, kind, null_ended(each._rql_descriptor for each in plugins if each._rql_kind == kind))
    return table


def expand_plugins(plugins: Iterable[object]) -> list[Plugin | FilePath]:
    """The objects and paths that `plugins=` stands for."""
    found: list[Plugin | FilePath] = []
    for each in plugins:
        if isinstance(each, Plugin | str | os.PathLike):
            found.append(each)
        elif isinstance(each, types.ModuleType):
            if not (held := _plugins_in(each)):
                raise refusal(f"the module '{each.__name__}' holds no plugin")
            found += held
        elif callable(each):
            name = getattr(each, "__name__", type(each).__name__)
            raise refusal(f"'{name}' is no plugin", "say what kind it is, with a decorator such as @rql.function")
        else:
            raise refusal(f"each of the plugins must be text, a path or a decorated object, not {type(each).__name__}")
    return [each for at, each in enumerate(found) if not isinstance(each, Plugin) or each not in found[:at]]


def name_for_host(plugin: Plugin | FilePath) -> FilePath:
    """The host remembers what it has loaded by name, so no two objects ever get the same one."""
    if not isinstance(plugin, Plugin):
        return plugin
    if plugin not in _objects:
        name = f"{plugin.__module__}.{plugin._rql_name}"
        name = f"<{name}>" if (number := next(_counters_by_name[name])) == 1 else f"<{name} {number}>"
        _named[name] = plugin
        _objects.setdefault(plugin, (name, _table_of([plugin], sys.modules.get(plugin.__module__))))
    return _objects[plugin][0]


def _source_of(target: Any) -> bytes:
    """The source of a function or a class, or its bytecode if it was typed at a prompt."""
    try:
        return inspect.getsource(target).encode()
    except (OSError, TypeError, SyntaxError):
        members = vars(target).values() if inspect.isclass(target) else [target]
        return b"".join(_bytecode(each.__code__) for each in members if inspect.isfunction(each))


def _bytecode(code: types.CodeType) -> bytes:
    constants = (_bytecode(each) if inspect.iscode(each) else repr(each).encode() for each in code.co_consts)
    return b" ".join([code.co_code, *constants, *map(str.encode, code.co_names)])


def _run_file(code: PluginCode) -> RqlPlugin:
    module = code.run()
    if not (plugins := _plugins_in(module)):
        raise Refusal("it holds no plugin", "mark a function or a class with a decorator such as @rql.function")
    return _table_of(plugins, module)


def _write_text(words: str, address: int, room: int) -> None:
    encoded = os.fsencode(words)[: room - 1] + b"\0"
    ctypes.memmove(address, encoded, len(encoded))


def _load(name: bytes, result: Any, address: int, room: int) -> None:
    if (plugin := _named.get(os.fsdecode(name))) is not None:
        table, digest = _objects[plugin][1], digest_of(_source_of(plugin.__wrapped__))
    else:
        path = Path(os.fsdecode(name)).resolve()
        digest = (code := PluginCode(path)).digest
        table = _files.get((path, digest)) or _files.setdefault((path, digest), _run_file(code))
    _write_text(digest, address, room)
    result[0] = ctypes.addressof(table)


def _digest(name: bytes, address: int, room: int) -> None:
    with contextlib.suppress(OSError):
        _write_text(PluginCode(Path(os.fsdecode(name)).resolve()).digest, address, room)


def _find_bundle(name: bytes, address: int, room: int) -> None:
    # Looking through the installed packages takes longer than a compilation.
    bundle = os.fsdecode(name)
    if not os.path.isdir(_bundles.get(bundle, "")):
        _bundles[bundle] = folder_of_bundle(bundle)
    _write_text(_bundles[bundle], address, room)


loader = _Loader(
    callback(_LOAD, _load, lambda words, _name, _result, address, room: _write_text(words, address, room)),
    callback(_ASK, _find_bundle),
    callback(_ASK, _digest),
    ctypes.cast(ctypes.pythonapi["Py_IsFinalizing" if sys.version_info >= (3, 13) else "_Py_IsFinalizing"], c_void_p),
)
library.rql_python_set_loader(ctypes.byref(loader))
