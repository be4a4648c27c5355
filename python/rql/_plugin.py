"""What a decorator gives: the author's function or class, with its entry for a plugin's table."""

import ctypes
import functools
import inspect
import weakref
from typing import Any

# By their names in queries, to tell someone who has left one out of `plugins=`.
decorated_functions: "weakref.WeakValueDictionary[str, Plugin]" = weakref.WeakValueDictionary()


class Plugin:
    """A function, a pass, a reader or a writer, ready for `plugins=`. It can still be called as it was written."""

    __wrapped__: Any
    __name__: str
    __qualname__: str

    def __init__(self, target: Any, kind: str, name: str, descriptor: ctypes.Structure) -> None:
        """`kind` is the list in RqlPlugin that takes the descriptor, which must own all that it points to."""
        self.__name__ = self.__qualname__ = name
        functools.update_wrapper(self, target, updated=())
        self._rql_kind, self._rql_name, self._rql_descriptor = kind, name, descriptor
        if kind == "functions":
            decorated_functions[name] = self

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __mro_entries__(self, _: object) -> tuple[Any]:
        return (self.__wrapped__,)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.__wrapped__)

    def __reduce__(self) -> str:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<rql plugin '{self._rql_name}'>"


def summary_of(target: object) -> str:
    """The first paragraph of its docstring, on one line."""
    is_documented = inspect.isroutine(target) or inspect.isclass(target)
    return " ".join(inspect.cleandoc((target.__doc__ or "") if is_documented else "").partition("\n\n")[0].split())
