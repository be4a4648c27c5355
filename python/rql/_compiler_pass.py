"""`@rql.compiler_pass`, which makes a pass of a function, and `@rql.macro`, whose pass expands one call."""

from __future__ import annotations

import ctypes
import inspect
from collections.abc import Callable, Iterable, Mapping
from ctypes import POINTER, c_char_p, c_double, c_size_t, c_uint32, c_void_p
from inspect import Parameter
from pathlib import Path
from typing import Any, overload

from . import _abi
from ._callbacks import Refusal, callback
from ._pass_abi import PassRun, RqlHost
from ._plugin import Plugin, summary_of
from ._settings import is_required
from .passes import Node, Plan

_RUN = ctypes.CFUNCTYPE(ctypes.c_int32, POINTER(RqlHost), c_void_p)


class RqlPass(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("summary", c_char_p),
        ("needs", POINTER(c_void_p)),
        ("establishes", POINTER(c_void_p)),
        ("invalidates", POINTER(c_void_p)),
        ("after", c_char_p),
        ("before", c_char_p),
        ("options", POINTER(c_void_p)),
        ("run", _RUN),
        ("level", c_uint32),
        ("inexact", c_uint32),
        ("macros", POINTER(c_void_p)),
        ("attributes", POINTER(c_void_p)),
        ("tolerance", c_double),
    )


class RqlMacro(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("arity", c_size_t),
        ("summary", c_char_p),
        ("takes_width", c_uint32),
    )


Function = Callable[..., object]
# What a macro gives may call it again, but not for ever. The host then blames it for the call that is left.
_MOST_ROUNDS = 16


@overload
def compiler_pass(function: Function, /) -> Plugin: ...


@overload
def compiler_pass(
    *,
    name: str | None = ...,
    after: str | None = ...,
    before: str | None = ...,
    columns: bool = ...,
    needs: str | Iterable[str] | None = ...,
    establishes: str | Iterable[str] = ...,
    invalidates: str | Iterable[str] = ...,
    tolerance: float | None = ...,
    attributes: Mapping[str, type] | None = ...,
    level: int = ...,
) -> Callable[[Function], Plugin]: ...


def compiler_pass(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    after: str | None = None,
    before: str | None = None,
    columns: bool = False,
    needs: str | Iterable[str] | None = None,
    establishes: str | Iterable[str] = (),
    invalidates: str | Iterable[str] = (),
    tolerance: float | None = None,
    attributes: Mapping[str, type] | None = None,
    level: int = 3,
) -> Plugin | Callable[[Function], Plugin]:
    """Makes a pass of a function that takes an `rql.passes.Plan`. Its keyword-only parameters are a manifest's options.

    It goes `after` or `before` another pass, or else where the properties that it `needs` first hold. With none of the
    three, it goes where every expression has its type. With `columns`, it is given the plan of columns. A `tolerance`
    makes it inexact: it may move a floating result by that share of its scale. `attributes` gives the type of each that
    it reads from WITH clauses, as in {"site.unit": str}. `level` is that of the vocabulary which its author considered.
    """
    if function is not None and not callable(function):
        raise TypeError(f"compiler_pass takes its settings by name, as in compiler_pass(after={function!r})")
    if tolerance is not None and not tolerance > 0:
        raise ValueError("a tolerance must be above 0; leave it out if the pass is exact")
    if needs is None:
        needs = () if columns or after or before else ("shapes", "conditions_typed")
    needed = _listed(needs) + (["columns"] if columns else [])

    def decorate(target: Function) -> Plugin:
        own_name = name or target.__name__
        options = _abi.options_of(target)
        option_names = [option.name.decode() for option in options]
        try:
            inspect.signature(target).bind(None, **dict.fromkeys(option_names))
        except TypeError:
            raise TypeError(
                f"the pass '{own_name}' must take the plan, and any options after a '*', as in (plan, *, limit=4)"
            ) from None

        def run(host: Any, plan: int) -> int:
            this = PassRun(host.contents, plan)
            try:
                target(Plan(this), **{option.name.decode(): _value_of(option, this) for option in options})
            finally:
                this.close()
            return _abi.OK

        def failed(reason: str, host: Any, plan: int) -> int:
            return int(host.contents.fail(plan, _abi.text(reason)))

        declared = [_abi.option(key, Parameter.empty, kind=kind) for key, kind in (attributes or {}).items()]
        descriptor = RqlPass(
            size=ctypes.sizeof(RqlPass),
            name=own_name.encode(),
            summary=summary_of(target).encode(),
            needs=_abi.null_ended(needed),
            establishes=_abi.null_ended(_listed(establishes)),
            invalidates=_abi.null_ended(_listed(invalidates)),
            after=after and after.encode(),
            before=before and before.encode(),
            options=_abi.null_ended(options),
            run=callback(_RUN, run, failed),
            level=level,
            inexact=tolerance is not None,
            attributes=_abi.null_ended(declared),
            tolerance=tolerance or 0.0,
        )
        return Plugin(target, "passes", own_name, descriptor)

    return decorate if function is None else decorate(function)


def macro(
    function: Function | None = None, /, *, name: str | None = None, before: str | None = None, level: int = 3
) -> Any:
    """Makes a call that is replaced by other expressions when a query is compiled.

    The function takes the call's node, and then one for each argument. With a keyword-only `width` it is written
    f(x : N), and gets that count. It gives a node, or an expression as text in which its parameters' names stand for
    the arguments. To refuse, it reports `call.error(...)` and gives None.

    Each macro is a pass of its own name, so one that gives a call of an earlier macro must ask to go `before` that.
    `level` is as for `compiler_pass`.
    """
    if function is None:
        return lambda later: macro(later, name=name, before=before, level=level)
    target, own_name = function, name or function.__name__
    parameters = [*inspect.signature(target).parameters.values()]
    arguments = [p.name for p in parameters[1:] if is_required(p, p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    takes_width = any(p.name == "width" and p.kind is p.KEYWORD_ONLY for p in parameters[1:])
    if len(parameters) != 1 + len(arguments) + takes_width:
        raise TypeError(f"the macro '{own_name}' must take the call and its arguments, as in (call, x, y, *, width)")

    def expand(call: Node) -> bool:
        operands = call.operands
        if call.name.lower() != own_name.lower() or len(operands) != len(arguments):
            return False
        made = target(call, *operands, **({"width": call["length"]} if takes_width else {}))
        if isinstance(made, str):
            made = call.plan.parse(made, **dict(zip(arguments, operands, strict=True)))
        if made is not None and not isinstance(made, Node):
            raise Refusal(f"it gave {made!r} for a call, and not a node or text")
        return made is not None and call.replace_with(made) != call

    def run(plan: Plan) -> None:
        for _ in range(_MOST_ROUNDS):
            if not sum(map(expand, plan.expressions("call"))):
                return

    # A helper stream cannot hold a generator's `$`.
    descriptor = compiler_pass(name=own_name, before=before, needs="generators_expanded", level=level)(
        run
    )._rql_descriptor
    descriptor.summary = summary = summary_of(target).encode()
    declared = RqlMacro(ctypes.sizeof(RqlMacro), own_name.encode(), len(arguments), summary, takes_width)
    descriptor.macros = _abi.null_ended([declared])
    return Plugin(target, "passes", own_name, descriptor)


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _value_of(option: _abi.RqlOption, run: PassRun) -> object:
    value = _abi.value_of(run.ask("option", _abi.text(option.name.decode()))[0])
    if value == "" and option.fallback == b"":
        return None
    return bool(value) if option.type == _abi.VALUE_FLAG else Path(value) if option.type == _abi.VALUE_PATH else value
