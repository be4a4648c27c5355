"""The library's errors and warnings, as Python's."""

import ctypes
import difflib
import inspect
import json
import warnings
from collections.abc import Iterable
from typing import Any

from ._callbacks import cause_of
from ._library import RECEIVE_TEXT, Owned, library


class Error(Exception):
    """A refusal or a failed run.

    Its text is the message as the `rql` program shows it. `diagnostics` has the same as dictionaries, in the form of
    `--diagnostics json`.
    """

    def __init__(self, text: str, diagnostics: Iterable[dict[str, Any]] = ()) -> None:
        super().__init__(text)
        self.diagnostics: list[dict[str, Any]] = list(diagnostics)


class Warning(UserWarning):
    """The category in which the compiler's and a run's warnings go to the `warnings` module."""


def refusal(message: str, *help: str) -> Error:
    """An error that this package finds itself, in the library's manner."""
    text = "\n".join([f"error: {message}", *(f"      = help: {line}" for line in help)])
    return Error(text, [{"severity": "error", "message": message, "help": list(help)}])


def did_you_mean(word: object, names: Iterable[object]) -> str:
    known = [str(name) for name in names]
    if near := difflib.get_close_matches(str(word), known, n=1):
        return f"did you mean '{near[0]}'?"
    return f"it has {', '.join(known[:10]) or 'none'}{', ...' if len(known) > 10 else ''}"


class Messages(Owned):
    """A list for the library to put messages in."""

    def __init__(self) -> None:
        super().__init__(library.rql_messages_new(), library.rql_messages_free)

    def check(self, succeeded: object) -> list[dict[str, Any]]:
        """Raises what a failed call had to say. Of any other it issues the warnings, and gives every diagnostic."""
        texts, diagnostics = [], []
        while message := library.rql_messages_next(self):
            texts.append(message.contents.text.decode(errors="replace").rstrip("\n"))
            diagnostics.append(json.loads(message.contents.json))
        if not succeeded:
            cause = cause_of("\n".join(texts))
            if isinstance(cause, KeyboardInterrupt):
                raise cause
            raise Error("\n".join(texts), diagnostics) from cause
        for text, diagnostic in zip(texts, diagnostics, strict=True):
            if diagnostic["severity"] == "warning":
                warn(text)
        return diagnostics


def text_from(function: Any, *arguments: object) -> str:
    """Calls one of the library's functions that hand over a text."""
    messages, texts = Messages(), []
    receive = RECEIVE_TEXT(lambda address, size: texts.append(ctypes.string_at(address, size)))
    messages.check(function(*arguments, receive, messages) == 0)
    return b"".join(texts).decode(errors="replace")


def warn(text: str) -> None:
    warnings.warn(text, Warning, stacklevel=_depth_in_package())


def _depth_in_package() -> int:
    frame, depth = inspect.currentframe(), 0
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, depth = frame.f_back, depth + 1
    return depth
