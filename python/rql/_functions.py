"""The four forms of function: their decorators, their descriptors and the life cycle of a call."""

import ctypes
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from inspect import Parameter
from typing import Any

import numpy as np

from . import _function_abi as abi
from ._abi import DTYPES, OK, RqlAxis, RqlText, null_ended, numbers, text
from ._batches import Lender, Types
from ._callbacks import Refusal, callback, keep, kept, release
from ._function_abi import RqlBatch, RqlCall, RqlFacts, RqlFunction, RqlOverload
from ._kernels import Aggregate, Operation, Operator, RowByRow
from ._library import TYPE_NAMES
from ._plugin import Plugin, summary_of
from ._settings import Settings, is_required, parameters_of

_Kernel = RowByRow | Aggregate | Operator

_FORM_NAMES = {
    abi.SCALAR: "function",
    abi.AGGREGATE: "aggregate",
    abi.RECURRENCE: "recurrence",
    abi.OPERATOR: "operator",
}
_METHODS = {abi.RECURRENCE: "step", abi.OPERATOR: "records"}
# What an operator may declare, and what it is taken to have declared otherwise.
_OPERATION = {"stride": 1, "oldest": 0, "newest": 0, "edges": "none", "pads": False, "slots": 0, "axis": None}
_TYPES = {name: kind for kind, name in TYPE_NAMES.items() if name != "RATIONAL"}
_PYTHON_TYPES = {float: "DOUBLE", int: "INTEGER", bool: "BYTE", str: "STRING"}


def _type_of(spelt: Any) -> int:
    if kind := _TYPES.get(spelt.upper() if isinstance(spelt, str) else _PYTHON_TYPES.get(spelt, "")):
        return kind
    for kind, dtype in DTYPES.items():
        if not isinstance(spelt, str) and spelt is not None and dtype == spelt:
            return kind
    raise TypeError(f"{spelt!r} is no type of RQL's; give float, int, bool, str or one of {', '.join(_TYPES)}")


def _whole(value: Any, what: str) -> int:
    """Checks the range of an integer, since ctypes would wrap one that is too large."""
    if not isinstance(value, int | np.integer) or abs(int(value)) >= 2**62:
        raise Refusal(f"its {what} must be a whole number that fits 62 bits, not {value!r}")
    return int(value)


def _state_facts(call: RqlCall, stated: Mapping[str, Any]) -> None:
    facts = RqlFacts(ctypes.sizeof(RqlFacts))
    for name, value in stated.items():
        if name in ("sections", "taps"):
            setattr(facts, name, numbers(value))
        elif name in ("memory", "frame", "fading"):
            setattr(facts, name, _whole(value, name))
        elif name == "band":
            facts.band_low, facts.band_high = value
        elif name == "quantile":
            facts.is_quantile, facts.quantile = True, value
        else:
            known = "sections, taps, band, quantile, memory, frame and fading"
            raise Refusal(f"it states the unknown fact '{name}'", f"the facts are {known}")
    call.state(ctypes.addressof(call), facts)


class _Definition:
    """One decorated function or class."""

    def __init__(
        self,
        target: Any,
        form: int,
        declared: dict[str, Any],
        *,
        name: str | None = None,
        takes: Any = float,
        returns: Any = float,
        length: int = 32,
        results: Sequence[str] = (),
        nulls: bool = False,
        options: Iterable[str] = (),
    ) -> None:
        self.target, self.form, self.declared = target, form, declared
        self.name = name or str(getattr(target, "__name__", ""))
        if not callable(target) or not self.name.isidentifier():
            raise TypeError(f"@rql.{_FORM_NAMES[form]} needs a function with a name; give a lambda one with name=")
        for_rows, for_call = self._parameters()
        self.wants_phase = form == abi.OPERATOR and any(
            each.name == "phase" and is_required(each, each.KEYWORD_ONLY) for each in for_rows
        )
        arguments = [p.name for p in for_rows if is_required(p, p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        self.takes_any_slots = form == abi.OPERATOR and any(each.kind is each.VAR_POSITIONAL for each in for_rows)
        if not arguments and not self.takes_any_slots:
            raise TypeError(f"'{self.name}' needs a parameter without a default, to take the values")
        if for_call is None:
            for_call = [p for p in for_rows if p.name not in arguments and not (self.wants_phase and p.name == "phase")]
        self.arguments = len(arguments)
        self.settings = Settings(self.name, ["x"] if form == abi.OPERATOR else arguments, for_call, options)
        arity = 1 if form == abi.OPERATOR else len(arguments)
        taken = tuple(map(_type_of, takes if isinstance(takes, tuple | list) else [takes] * arity))
        if len(taken) != arity:
            raise TypeError(f"'{self.name}' has {arity} arguments, but takes= gives {len(taken)} types")
        if isinstance(results, str) or len(results) == 1:
            raise TypeError("results= names two results or more, as in ('low', 'high')")
        self.types = Types(taken, _type_of(returns), tuple(results), length, bool(nulls))
        # A function is trusted once for all its calls, but each object of a class has its own state to keep views in.
        self._lender = None if inspect.isclass(target) else Lender()

    def _parameters(self) -> tuple[list[Parameter], list[Parameter] | None]:
        """Those of what is called for each batch, and those of the constructor if there is one."""
        method = _METHODS.get(self.form)
        if not inspect.isclass(self.target) and self.form != abi.RECURRENCE:
            return parameters_of(self.target), None
        if method is None or not callable(getattr(self.target, method, None)):
            wanted = f"a class with a method '{method}'" if method else "a function"
            raise TypeError(f"@rql.{_FORM_NAMES[self.form]} needs {wanted}, which '{self.name}' is not")
        return parameters_of(getattr(self.target, method))[1:], parameters_of(self.target)

    def _computation(self, keywords: dict[str, Any]) -> tuple[Callable[..., Any], object]:
        """What to call for each batch, and the author's object if there is one. No two share a list of numbers."""
        keywords = {name: each.copy() if isinstance(each, np.ndarray) else each for name, each in keywords.items()}
        if not inspect.isclass(self.target):
            return partial(self.target, **keywords), None
        made = self.target(**keywords)
        return getattr(made, _METHODS[self.form]), made

    def prepare(self, call: RqlCall) -> Callable[[], _Kernel]:
        """Checks one call in a query, and gives the way to make its instances."""
        keywords = self.settings.read(call)
        made = self._computation(keywords)[1]
        declared = {name: getattr(made, name, value) for name, value in self.declared.items()}
        if declared["facts"]:
            _state_facts(call, declared["facts"])
        call.skips_nulls = not self.types.sees_nulls and "width" not in self.settings.context
        kernel: Callable[..., _Kernel] = RowByRow
        if self.form == abi.AGGREGATE:
            call.instance_bytes = 2 * 8 * call.width * self.arguments
            kernel = partial(Aggregate, width=call.width, covers_blocks=bool(call.covers_blocks))
        elif self.form == abi.OPERATOR:
            kernel = partial(Operator, operation=self._declare_operation(call, declared))
        return lambda: kernel(self._computation(keywords)[0], self.types, self._lender or Lender())

    def _declare_operation(self, call: RqlCall, declared: dict[str, Any]) -> Operation:
        operation, stride = call.operation.contents, Fraction(str(declared["stride"]))
        interval = stride * Fraction(call.interval_numerator, call.interval_denominator)
        if max(interval.as_integer_ratio()) >= 2**31:
            raise Refusal(f"its stride gives the interval {interval}", "give the stride exactly, as in Fraction(1, 3)")
        if declared["edges"] not in abi.EDGES:
            raise Refusal(f"its edges must be 'none', 'repeated' or 'cut', not {declared['edges']!r}")
        operation.interval_numerator, operation.interval_denominator = interval.as_integer_ratio()
        operation.oldest, operation.newest = (_whole(declared[end], end) for end in ("oldest", "newest"))
        operation.pads, operation.edges = bool(declared["pads"]), abi.EDGES[declared["edges"]]
        operation.sees_nulls = self.types.sees_nulls
        slots = self._declare_slots(call, declared["slots"], declared["axis"])
        is_wide = bool(declared["wide"])
        if is_wide and not slots:
            raise Refusal("it is wide, so it must give its number of slots")
        call.slots = abi.ANY_SLOTS if is_wide else 0
        arguments = call.width if slots and not is_wide else 1
        if arguments < self.arguments or (arguments > self.arguments and not self.takes_any_slots):
            advice = "it gets an argument for each slot if it gives slots=, and with wide=True one for them all"
            raise Refusal(f"it takes {self.arguments} slots at once, and would be given {arguments}", advice)
        return Operation(stride, operation.oldest, operation.newest, slots, arguments, is_wide, self.wants_phase)

    @staticmethod
    def _declare_slots(call: RqlCall, slots: Any, axis: Any) -> tuple[str, ...]:
        names = [*slots] if isinstance(slots, tuple | list) else []
        if axis is not None:
            unit, positions = axis
            stated = RqlAxis(ctypes.sizeof(RqlAxis), unit.encode(), positions=numbers(positions), channels=1)
            call.state_axis(ctypes.addressof(call), stated)
            slots = slots or stated.positions.size
        count = call.operation.contents.slots = len(names) or _whole(slots, "slots")
        if names:
            texts = [*map(text, names)]
            call.name_slots(ctypes.addressof(call), (RqlText * count)(*texts), count)
        # The host refuses a count beyond its limit, which is below this one.
        return tuple(names or (f"slot_{k}" for k in range(min(count, 1 << 22))))

    def descriptor(self) -> RqlFunction:
        types, has_life_cycle = self.types, self.form != abi.SCALAR or self.settings or self.declared["facts"]
        overload = RqlOverload(
            size=ctypes.sizeof(RqlOverload),
            arity=len(types.takes),
            parameters=(ctypes.c_uint32 * len(types.takes))(*types.takes),
            result=types.gives,
            handles_nulls=self.form != abi.OPERATOR
            and (types.sees_nulls or bool(types.results) or self.form == abi.AGGREGATE),
            length=types.length if types.gives == abi.STRING else 0,
            results=len(types.results),
        )
        if has_life_cycle:
            overload.prepare = callback(abi.PREPARE, self._prepare, self._refuse)
            overload.start, overload.kernel, overload.finish, overload.discard = _START, _RUN, _RELEASE, _RELEASE
        else:
            overload.kernel = callback(abi.KERNEL, partial(_run_plain, RowByRow(self.target, types, Lender())), _fail)
        return RqlFunction(
            size=ctypes.sizeof(RqlFunction),
            name=self.name.encode(),
            summary=summary_of(self.target).encode(),
            takes_width=self.form in _METHODS and "width" in self.settings.context,
            overloads=null_ended([overload]),
            form=self.form,
            arguments=self.settings.usage.encode(),
            options=null_ended(self.settings.options),
            results=null_ended(types.results),
        )

    def _prepare(self, _overload: int, call: int, prototype: Any) -> int:
        prototype[0] = keep(self.prepare(RqlCall.from_address(call)))
        return OK

    def _refuse(self, words: str, _overload: int, call: int, _prototype: Any) -> Any:
        return RqlCall.from_address(call).refuse(call, abi.WHOLE_CALL, text(f"'{self.name}' failed: {words}"))


class _Instance:
    """The author's constructor runs with the first batch, since `start` has no way to say why it failed."""

    def __init__(self, make: Callable[[], _Kernel]) -> None:
        self.make = make
        self.kernel: _Kernel | None = None


def _run_plain(kernel: RowByRow, _overload: int, address: int) -> int:
    kernel.run(RqlBatch.from_address(address))
    return OK


def _run(_overload: int, address: int) -> int:
    batch = RqlBatch.from_address(address)
    instance = kept(batch.instance)
    instance.kernel = instance.kernel or instance.make()
    instance.kernel.run(batch)
    return OK


# NumPy's words for the commonest mistakes, which do not say why the function was given such an array.
_ADVICE = {
    "truth value of an array": "it is given many rows at once, so write np.where(x > 0, a, b) instead of 'if'",
    "converted to Python scalars": "it is given many rows at once, so use NumPy's functions, or loop over x.tolist()",
    "is read-only": "its arguments cannot be changed, so write x = x * 2 instead of x *= 2, or take x.copy()",
}


def _fail(words: str, _overload: int, batch: int) -> Any:
    problem, *details = words.split("\n")
    advice = [line for symptom, line in _ADVICE.items() if symptom in problem]
    return RqlBatch.from_address(batch).fail(batch, text("\n".join([problem, *advice, *details])))


_START = callback(abi.START, lambda prototype: keep(_Instance(kept(prototype))), lambda *_: None)
_RUN = callback(abi.KERNEL, _run, _fail)
_RELEASE = callback(abi.RELEASE, release)


def _decorate(target: Any, form: int, keywords: dict[str, Any]) -> Any:
    if target is None:
        return lambda later: _decorate(later, form, keywords)
    defaults = {"facts": None} | (_OPERATION | {"wide": False} if form == abi.OPERATOR else {})
    declared = {name: keywords.get(name, default) for name, default in defaults.items()}
    others = {name: value for name, value in keywords.items() if name not in declared}
    if unknown := others.keys() - inspect.signature(_Definition).parameters.keys():
        raise TypeError(f"@rql.{_FORM_NAMES[form]} has no keyword '{min(unknown)}'")
    definition = _Definition(target.__wrapped__ if isinstance(target, Plugin) else target, form, declared, **others)
    return Plugin(definition.target, "functions", definition.name, definition.descriptor())


def function(target: Any = None, /, **keywords: Any) -> Any:
    """Makes a scalar function of RQL: arrays in, and an array out. Result i must depend on row i alone.

    A parameter without a default takes an argument, as a read-only array from which the NULL rows are left out. One
    with a default, or a keyword-only one, is a setting: a constant that the query gives after the arguments. But the
    keyword-only `rate`, `interval` and `width` are filled in for you. A masked result, or None in a list, is NULL.

    Every form of function takes these keywords:
        name: Its name in queries, if not its own.
        takes: The type of the arguments, or a tuple of one for each: float, int, bool, str, or a name such as "FLOAT".
        returns: The type of the result. Both are float by default.
        length: The most bytes in a result that is a str; 32 by default.
        results: The names of several results. It then returns a tuple of arrays.
        nulls: Whether it is given the NULL rows too, in masked arrays.
        options: The settings that a manifest gives instead of the query.
        facts: What passes may know of it, as in {"taps": [1, 2]}: see <rql/abi/facts.h>. Or set `self.facts`.
    """
    return _decorate(target, abi.SCALAR, keywords)


def aggregate(target: Any = None, /, **keywords: Any) -> Any:
    """Makes an aggregate. Each argument is a 2-D array with a row for each window, and it gives a result for each.

    Windows with NULLs come apart from the others, without those, and an empty one is NULL. See `function` for the rest.
    """
    return _decorate(target, abi.AGGREGATE, keywords)


def recurrence(target: Any = None, /, **keywords: Any) -> Any:
    """Makes a recurrence of a class. Its constructor takes the settings, and `step` the batches of one signal in order.

    See `function` for the rest.
    """
    return _decorate(target, abi.RECURRENCE, keywords)


def operator(target: Any = None, /, **keywords: Any) -> Any:
    """Makes a stream operator, of a function or of a class with a method `records`.

    It is given a 2-D array with a row for each record, which holds the excerpt of the operand that the record reads. A
    keyword-only `phase` gets each record's own time, in records from the start of its excerpt. A constructor may set
    these keywords as attributes instead, and a keyword-only `axis` gets the positions of the operand's slots:
        oldest, newest: Record n reads those from n * stride + oldest to n * stride + newest. If the stride is p/q,
            they count q-ths of a record.
        stride: Its interval, as a multiple of the operand's.
        edges: What it reads beyond the operand's ends: "none", "repeated" or "cut".
        pads: Whether records before the operand's first read as 0.
        slots: The number or the names of its slots. It then gets an argument for each slot of the operand, and gives
            a 2-D array or a tuple of arrays. Otherwise each slot is treated apart.
        wide: Whether it gets all those slots as one array instead: records by excerpt by slots.
        axis: A unit and the position of each slot, as in ("Hz", frequencies).

    See `function` for the rest.
    """
    return _decorate(target, abi.OPERATOR, keywords)
