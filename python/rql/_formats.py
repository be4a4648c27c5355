"""What readers and writers share: slots in packed records, options, and the first members of their descriptors."""

import ctypes
import inspect
from collections.abc import Callable, Iterable, Sequence
from ctypes import POINTER, c_char_p, c_size_t, c_uint32, c_void_p
from typing import Any, NamedTuple

import numpy as np

from ._abi import RqlOption, RqlText, annotated_kind, null_ended, option, text, value_of
from ._library import TYPE_NAMES, Array
from ._plugin import summary_of
from ._schema import Field, field_of


class RqlSlot(ctypes.Structure):
    _fields_ = [("name", RqlText), ("type", c_uint32), ("length", c_size_t)]


DESCRIPTOR_MEMBERS: list[tuple[str, Any]] = [
    ("size", c_size_t),
    ("name", c_char_p),
    ("summary", c_char_p),
    ("extensions", POINTER(c_void_p)),
]


class Packed(NamedTuple):
    """Neighbouring slots of one type, and their place in a packed record."""

    field: Field
    """The first of them."""
    slots: slice
    offset: int

    def view(self, records: Array) -> Array:
        """Their values as records by slots, within an array of bytes that has a row for each record."""
        shape = (len(records), self.slots.stop - self.slots.start)
        return np.ndarray(shape, self.field.dtype, records, self.offset, (records.shape[1], self.field.bytes))


def fields_of(slots: Any, count: int) -> list[Field]:
    return [field_of(str(slot.name), TYPE_NAMES[slot.type], slot.length) for slot in slots[:count]]


def packed(fields: Sequence[Field], follows: Callable[[int], bool] = lambda slot: True) -> list[Packed]:
    """A slot joins the one before it if they have one type and it `follows` that."""
    groups: list[Packed] = []
    offset = 0
    for slot, field in enumerate(fields):
        if groups and field.dtype == groups[-1].field.dtype and follows(slot):
            groups[-1] = groups[-1]._replace(slots=slice(groups[-1].slots.start, slot + 1))
        else:
            groups.append(Packed(field, slice(slot, slot + 1), offset))
        offset += field.bytes
    return groups


def check_extensions(decorator: str, extensions: Sequence[object]) -> None:
    if not extensions or not all(isinstance(each, str) and each.startswith(".") for each in extensions):
        raise TypeError(f'rql.{decorator} needs the extensions of its files, as in @rql.{decorator}(".h5")')


def options_after(function: Callable[..., object], leading: Sequence[str], *others: str) -> list[RqlOption]:
    """One for each of a function's parameters, but for the `leading` ones and some `others`."""
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < len(leading):
        raise TypeError(f"{function.__name__}() must take {' and '.join(leading)}")
    rest = [each for each in parameters[len(leading) :] if each.name not in others]
    named = [each for each in rest if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    return [option(each.name, each.default, kind=annotated_kind(each)) for each in named]


def option_values(host: Any, options: Iterable[RqlOption]) -> dict[str, Any]:
    """The value of each option that has one, by name. `host` points to a request or an export."""
    names = [option.name.decode() for option in options]
    values = {name: value_of(host.contents.option(host, text(name))) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def fill_descriptor(
    descriptor: Any, function: Any, name: str, extensions: Iterable[str], options: list[RqlOption]
) -> None:
    descriptor.size = ctypes.sizeof(descriptor)
    descriptor.name, descriptor.summary = name.encode(), summary_of(function).encode()
    descriptor.extensions, descriptor.options = null_ended(extensions), null_ended(options)
