"""Calls from the library into Python, and the calls into the library that lead to them.

No exception may leave a callback: ctypes would print it and give the host a result at random. So:

- `callback` catches everything, and turns it into words for the host.
- Python runs signal handlers on its main thread between any two instructions, even those before a `try`. So `call`
  moves the main thread's work to another thread, and only waits. On Ctrl-C it stops the run, raises KeyboardInterrupt
  within callbacks that do not return, and in the end leaves behind one that ignores even that.
- An interpreter that shuts down kills any other thread that asks for the GIL, which C++ does not survive. So all calls
  are ended in the same way at exit, and other threads may begin no more. A callback that is still stuck by then never
  returns to the library: if it wakes early it waits here, and if it is killed, in core/host/python.cpp.
"""

import atexit
import collections
import ctypes
import itertools
import os
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ._abi import STOP
from ._library import fork_gate

T = TypeVar("T")

_POLL_SECONDS = 0.1
# A callback is left behind once it has ignored so many interruptions.
_MOST_INTERRUPTIONS = 15
_MOST_FRAMES = 8


class Refusal(Exception):
    """A failure that needs no traceback. Its arguments are the message, and then lines of advice."""


class Stop(BaseException):
    """Unwinds a callback after the host has said RQL_STOP, and so knows the reason."""


_numbers = itertools.count(2)
_kept: dict[int, Any] = {}


def keep(value: object) -> int:
    """Gives a number that the host can hold as a pointer."""
    handle = next(_numbers)
    _kept[handle] = value
    return handle


def kept(handle: int) -> Any:
    return _kept[handle]


def release(handle: int) -> Any:
    return _kept.pop(handle)


# The latest exceptions of plugins, each with the start of its message, by which `cause_of` finds it.
_failures: collections.deque[tuple[str, BaseException]] = collections.deque(maxlen=16)


def _is_outside_package(frame: traceback.FrameSummary) -> bool:
    return os.path.dirname(frame.filename) != os.path.dirname(__file__) and not frame.filename.startswith("<frozen")


def _traceback_lines(error: BaseException) -> list[str]:
    frames = [*filter(_is_outside_package, traceback.extract_tb(error.__traceback__))]
    lines = ["Traceback (most recent call last):"] if frames else []
    for position, frame in enumerate(frames):
        if _MOST_FRAMES // 2 <= position < len(frames) - _MOST_FRAMES // 2:
            lines += [] if lines[-1] == "  ..." else ["  ..."]
            continue
        lines.append(f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}')
        lines += [f"    {frame.line}"] if frame.line else []
    return lines


def describe(error: BaseException) -> str:
    """What went wrong on the first line, and then advice or the traceback."""
    if isinstance(error, Refusal):
        return "\n".join(map(str, error.args))
    lines = "".join(traceback.format_exception_only(type(error), error)).splitlines()
    # A SyntaxError shows its place first, in lines that are indented.
    first = next(position for position, line in enumerate(lines) if not line.startswith(" "))
    lines = [*lines[first:], *_traceback_lines(error), *lines[:first]]
    if (cause := error.__cause__) is not None:
        lines.append("caused by " + "".join(traceback.format_exception_only(type(cause), cause)).strip())
    _failures.append((lines[0][:60], error))
    return "\n".join(lines)


def cause_of(message: str) -> BaseException | None:
    """The exception that an error of the library's tells of, if any."""
    for failure in reversed(_failures.copy()):
        if failure[0] in message:
            return failure[1]
    return None


def _clear_frames(error: BaseException | None) -> None:
    """A traceback's variables may be views of the host's memory, which a debugger would read after it has gone."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        traceback.clear_frames(error.__traceback__)
        error = error.__cause__ or error.__context__


# The thread of each callback that is under way, by a number of that call's own.
_running: dict[int, int] = {}
# The numbers of those that were still stuck at exit.
_left_behind: set[int] = set()


def is_in_callback() -> bool:
    return threading.get_ident() in _running.copy().values()


def callback(prototype: Any, function: Callable[..., Any], failed: Callable[..., Any] | None = None) -> Any:
    """A C function of that ctypes prototype. If `function` raises, it gives `failed(text, *arguments)` instead."""

    def guarded(*arguments: Any) -> Any:
        number, thread = next(_numbers), threading.get_ident()
        # The library holds no lock during a callback, which may itself wait for a fork.
        held_off_forks = fork_gate.leave(thread)
        try:
            try:
                _running[number] = thread
                return function(*arguments)
            finally:
                del _running[number]
        except Stop:
            return STOP
        except BaseException as error:
            _running.pop(number, None)
            return _report(error, failed, arguments)
        finally:
            if number in _left_behind:
                threading.Event().wait()
            if held_off_forks:
                fork_gate.enter(thread)

    return prototype(guarded)


def _report(error: BaseException, failed: Callable[..., Any] | None, arguments: tuple[Any, ...]) -> Any:
    try:
        words = describe(error)
        _clear_frames(error)
        return failed(words, *arguments) if failed else print(f"error in a plugin: {words}", file=sys.stderr)
    except BaseException:
        return STOP


@dataclass(eq=False)
class _Call:
    stop: Callable[[], object] | None
    is_nested: bool
    thread: int = 0
    done: threading.Event = field(default_factory=threading.Event)

    def __enter__(self) -> None:
        self.thread = threading.get_ident()
        _calls.add(self)

    def __exit__(self, *_: object) -> None:
        _calls.discard(self)
        self.done.set()


_calls: set[_Call] = set()
_is_exiting = False
_raise_in_thread = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_ulong, ctypes.py_object)(
    ("PyThreadState_SetAsyncExc", ctypes.pythonapi)
)


def call(work: Callable[[], T], stop: Callable[[], object] | None = None) -> T:
    """Does work in the library that may take long or call a plugin in Python. `stop` asks it to end early."""
    this = _Call(stop, is_in_callback())
    if threading.get_ident() == threading.main_thread().ident:
        return work() if _is_exiting else _call_on_worker(this, work)
    with this:
        if not _is_exiting:
            result = work()
    # This ends a daemon thread in silence.
    if _is_exiting:
        raise SystemExit
    return result


def free(function: Callable[[int], object], pointer: int) -> None:
    """Frees a query or a run, which calls its plugins once more. At exit only the main thread may."""
    if threading.get_ident() == threading.main_thread().ident:
        function(pointer)
        return
    with _Call(None, is_nested=True):
        if not _is_exiting:
            function(pointer)


def _call_on_worker(this: _Call, work: Callable[[], T]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        with this:
            try:
                results.append(work())
            except BaseException as error:
                errors.append(error)

    # It keeps the work, and so the arrays, alive even if it is left behind.
    worker = threading.Thread(target=run, name="rql", daemon=True)
    try:
        try:
            worker.start()
        except RuntimeError:
            # No thread can start once the interpreter has begun to exit.
            run()
        while not this.done.wait(_POLL_SECONDS):
            pass
    except BaseException:
        if worker.ident is not None:
            _end({this})
        elif this.stop:
            this.stop()
        raise
    if errors:
        raise errors.pop()
    return results[0]


def _end(calls: set[_Call]) -> None:
    """Stops some calls, and waits until they have returned or are seen to be stuck in a plugin."""
    earlier: set[int] = set()
    interruptions = 0
    while interruptions < _MOST_INTERRUPTIONS and (left := [each for each in calls if not each.done.is_set()]):
        # Nothing tells for which run a thread of the engine works, unless there is no other.
        current = set(_calls)
        is_alone = all(each.is_nested for each in current - calls)
        for each in current | calls if is_alone else calls:
            if each.stop:
                each.stop()
        threads = {each.thread for each in calls}
        running = _running.copy()
        stuck = earlier & running.keys()
        own = [number for number in stuck if is_alone or running[number] in threads]
        # This line runs no Python, so no thread can leave its callback between being found and being interrupted.
        list(map(_raise_in_thread, filter(None, map(_running.get, own)), itertools.repeat(KeyboardInterrupt)))
        interruptions += bool(stuck)
        earlier = {*running}
        left[0].done.wait(_POLL_SECONDS)


@atexit.register
def _end_all() -> None:
    global _is_exiting
    _is_exiting = True
    _end(set(_calls))
    _left_behind.update(_running.copy())


def _forget_other_threads() -> None:
    _calls.clear()
    for number, thread in _running.copy().items():
        if thread != threading.get_ident():
            del _running[number]


os.register_at_fork(after_in_child=_forget_other_threads)
