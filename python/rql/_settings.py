"""How a query's call fills in the parameters of an author's function or constructor."""

import ctypes
import inspect
import numbers
from collections.abc import Callable, Iterable
from fractions import Fraction
from inspect import Parameter
from typing import Any, NoReturn

import numpy as np

from ._abi import RqlOption, RqlValue, annotated_kind, option, text, value_of
from ._callbacks import Stop
from ._function_abi import RqlCall


def _operand_axis(call: RqlCall) -> Any:
    if not call.operand_axis:
        return None
    axis = call.operand_axis.contents
    if axis.positions.size:
        return np.array(axis.positions.data[: axis.positions.size])
    return axis.start + axis.step * np.arange(call.width // max(axis.channels, 1))


# What a keyword-only parameter without a default is told, if it has one of these names.
_CONTEXT: dict[str, Callable[[RqlCall], Any]] = {
    "rate": lambda call: call.interval_denominator / call.interval_numerator,
    "interval": lambda call: Fraction(call.interval_numerator, call.interval_denominator),
    "width": lambda call: call.width,
    "axis": _operand_axis,
}


def parameters_of(target: Any) -> list[Parameter]:
    if isinstance(target, np.ufunc):
        return [Parameter(f"x{k + 1}" if target.nin > 1 else "x", Parameter.POSITIONAL_ONLY) for k in range(target.nin)]
    if isinstance(target, np.vectorize):
        return parameters_of(target.pyfunc)
    try:
        return [*inspect.signature(target).parameters.values()]
    except ValueError:
        raise TypeError(f"{target!r} does not tell its parameters; call it from a function of your own") from None


def is_required(parameter: Parameter, *kinds: object) -> bool:
    return parameter.default is Parameter.empty and parameter.kind in kinds


def _kind_of(parameter: Parameter) -> type | None:
    """The type of a setting. `gain=2` is so often written for 2.0 that only an annotation makes it an int."""
    default = parameter.default
    if kind := annotated_kind(parameter):
        return kind
    if isinstance(default, list | tuple | np.ndarray):
        return list
    if type(default) is int:
        return numbers.Real
    return next((kind for kind in (bool, float, Fraction, str) if isinstance(default, kind)), None)


_WANTED = {
    str: "a string in quotes",
    list: "a list of numbers, such as [0.5, 0.5]",
    int: "a whole number",
    bool: "0 or 1",
}


class Settings:
    """The parameters that are the same for every row."""

    def __init__(self, name: str, arguments: list[str], parameters: list[Parameter], options: Iterable[str]) -> None:
        parameters = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        self.context = [p.name for p in parameters if p.name in _CONTEXT and is_required(p, p.KEYWORD_ONLY)]
        named = {each.name: each for each in parameters}
        self.options: list[RqlOption] = []
        for each in options:
            if each not in named:
                raise TypeError(f"'{name}' has no setting '{each}' to make an option of")
            self.options.append(option(each, named[each].default, kind=annotated_kind(named.pop(each))))
        self._given = [each for each in named.values() if each.name not in self.context]
        self._name = name
        self.usage = ", ".join([*arguments, *map(self._spelt, self._given)])

    def __bool__(self) -> bool:
        return bool(self.context or self.options or self._given)

    @staticmethod
    def _spelt(parameter: Parameter) -> str:
        default = parameter.default
        if default is Parameter.empty:
            return parameter.name
        if isinstance(default, str | int | float | Fraction):
            return f"{parameter.name} = {repr(default) if isinstance(default, str) else +default}"
        return f"{parameter.name} = ..."

    def read(self, call: RqlCall) -> dict[str, Any]:
        """Gives the keywords for one call, or refuses it."""
        given, count = self._given, call.setting_count
        if count > len(given):
            self._refuse(call, len(given), f"too many arguments for '{self._name}'")
        if any(each.default is Parameter.empty for each in given[count:]):
            self._refuse(call, count, f"too few arguments for '{self._name}'")
        keywords = {each.name: self._value(call, at, _kind_of(each)) for at, each in enumerate(given[:count])}
        for declared in self.options:
            name, value = declared.name.decode(), RqlValue()
            call.option(ctypes.addressof(call), text(name), value)
            keywords[name] = value_of(value)
        return keywords | {name: _CONTEXT[name](call) for name in self.context}

    def _value(self, call: RqlCall, position: int, kind: type | None) -> Any:
        """The setting at a position. With the kind `numbers.Real` a whole number stays an int; None takes anything."""
        setting, listed = call.settings[position], call.lists[position]
        number = setting.number
        if setting.is_duration and kind is not Fraction:
            advice = "a setting takes one, as its seconds, if it is a Fraction"
            self._refuse(call, position, f"this setting of '{self._name}' cannot be a duration\n{advice}")
        if listed.size:
            if kind in (list, None):
                return np.array(listed.data[: listed.size])
        elif setting.text.data:
            if kind in (str, None):
                return str(setting.text)
        elif kind is Fraction:
            return Fraction(setting.numerator, setting.denominator) if setting.denominator else Fraction(repr(number))
        elif kind is list:
            return np.array([number])
        elif kind is bool and number in (0, 1):
            return bool(number)
        elif kind in (int, numbers.Real, None) and number.is_integer() and abs(number) <= 2**53:
            return int(number)
        elif kind in (float, numbers.Real, None):
            return number
        self._refuse(call, position, f"this setting of '{self._name}' must be {_WANTED.get(kind or float, 'a number')}")

    def _refuse(self, call: RqlCall, position: int, reason: str) -> NoReturn:
        call.refuse(ctypes.addressof(call), position, text(f"{reason}\nwrite {self._name}({self.usage})"))
        raise Stop
