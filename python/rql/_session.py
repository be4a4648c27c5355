"""A run of a compiled plan: all at once, or chunk by chunk."""

import contextlib
import ctypes
import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ._arguments import FilePath, Seconds, absolute, items_of, mapping_of, seconds_of, text_of, whole_number
from ._callbacks import call, free, is_in_callback
from ._clock import Timeline
from ._library import DECLARED_WITH_FILE, DECLARED_WITHOUT_FILE, SELECTED, Owned, RqlRunOptions, RqlSeconds, library
from ._messages import Messages, did_you_mean, refusal, warn
from ._report import Report
from ._schema import Schema
from ._sources import Records
from ._stream import Result, stream_of

Sources = Mapping[str, Any]

# A run on fewer values stays on the caller's thread. It is over within a moment even if its functions are costly, so
# Ctrl-C can wait for it, and starting a worker would take as long as a light one does.
_FEW_VALUES = 1 << 19


@dataclass(frozen=True)
class Query:
    """A compiled query of the library's, with each stream's schema and kind."""

    handle: Owned
    schemas: dict[str, Schema]
    kinds: dict[str, int]
    may_call_python: bool

    @cached_property
    def effort(self) -> float:
        """A generous guess at the values computed for each value given. Upsampling, windows and fields add more."""
        rates = {name: 1 / float(schema.interval or 1) for name, schema in self.schemas.items()}
        work = sum(rates[name] * max(1, each.origin / 8, len(each.fields)) for name, each in self.schemas.items())
        return work / min((rates[name] for name in self.declared), default=1)

    @property
    def declared(self) -> list[str]:
        return self.names(DECLARED_WITHOUT_FILE, DECLARED_WITH_FILE)

    def names(self, *kinds: int) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]


def run_options(
    storage: FilePath | None,
    overwrite: bool,
    append: bool,
    allow_system: bool,
    on_bad_value: str,
    threads: int | None,
    duration: Seconds | None = None,
    part: tuple[int, int] | None = None,
    loop: bool = False,
) -> RqlRunOptions:
    if on_bad_value not in ("stop", "null"):
        raise refusal(f"on_bad_value must be 'stop' or 'null', not {on_bad_value!r}")
    options = RqlRunOptions(
        size=ctypes.sizeof(RqlRunOptions),
        threads=0 if threads is None else whole_number(threads, "threads", 1),
        storage=None if storage is None else absolute(text_of(storage, "storage")),
        overwrite=bool(overwrite),
        append=bool(append),
        allow_system=bool(allow_system),
        null_bad_values=on_bad_value == "null",
        only_matrices=True,
        loop=bool(loop),
    )
    if duration is not None:
        options.duration = RqlSeconds(*seconds_of(duration, "duration").as_integer_ratio())
    if part is not None:
        if not isinstance(part, tuple | list) or len(part) != 2:
            raise refusal(f"part must be a pair, not {part!r}", "the second part of four is (2, 4)")
        options.part, options.parts = (whole_number(number, "each number of part", 1) for number in part)
    return options


def _free_run(process: int, _query: Query, run: int) -> None:
    """Does nothing in a forked child, since freeing an unfinished run deletes its drafts, which are the parent's.

    Freeing a run calls its plugins, so `_query` is passed to keep them alive until then.
    """
    if os.getpid() == process:
        free(library.rql_run_free, run)


class Run:
    """A run of the library's, and the arrays that it reads."""

    def __init__(self, query: Query, options: RqlRunOptions, sources: Sources | None, streams: Iterable[str] | None):
        self._query = query
        self._messages = Messages()
        self._nulls_bad_values = bool(options.null_bad_values)
        # By source, from its first record on: where its times have got to, or None if it has none.
        self._timelines: dict[str, Timeline | None] = {}
        self._has_begun = self._has_times = False
        self._fed = self.records_of(sources)
        self._handle = Owned(
            library.rql_run_new(query.handle, options, self._messages), partial(_free_run, os.getpid(), query)
        )
        self._messages.check(self._handle.pointer)
        self._wanted = query.names(SELECTED) if streams is None else items_of(streams, "streams")
        for name in self._wanted:
            self._check(library.rql_run_want(self._handle, text_of(name, "a stream's name"), self._messages))
        for name, records in self._fed.items():
            self._give(library.rql_run_feed_matrices, name, records)
        self.unsupplied = {*query.declared} - {*self._fed}
        self._has_duration = options.duration.denominator != 0
        self._values = sum(records.size for records in self._fed.values())
        self._pushed: set[str] = set()

    def records_of(self, sources: Sources | None) -> dict[str, Records]:
        records = {}
        for name, source in mapping_of(sources, "the sources", '{"ecg": samples}').items():
            if self._query.kinds.get(name) not in (DECLARED_WITHOUT_FILE, DECLARED_WITH_FILE):
                raise refusal(f"the plan declares no stream {name!r}", did_you_mean(name, self._query.declared))
            timeline = self._timelines.get(name)
            records[name] = Records(self._query.schemas[name], source, timeline, self._nulls_bad_values)
        return records

    def push(self, chunks: dict[str, Records]) -> None:
        # These are checked first, so that a refusal leaves every source as it was.
        for name, records in chunks.items():
            if name in self._fed:
                raise refusal(f"cannot push to '{name}': start() was given all its records")
            if self._has_begun and name in self.unsupplied:
                raise refusal(
                    f"cannot push to '{name}': the session is reading its FILE",
                    "name it in the first push, if need be with an empty list",
                )
            if records.count == 0 or records.has_times == (self._timelines.get(name) is not None):
                continue
            if name in self._timelines:
                raise refusal(f"cannot push to '{name}': some of its chunks have times, and some have none")
            if self._has_begun:
                raise refusal(
                    f"cannot push to '{name}': it has times, and the other sources were lined up without it",
                    "name it in the first push, if need be with a table of no rows",
                )
        for name, records in chunks.items():
            self._give(library.rql_run_push_matrices, name, records)
            self._values += records.size
        self.unsupplied -= {*chunks}
        self._pushed |= {*chunks}

    def awaits_starts(self) -> bool:
        """Sources with times can be lined up only when each source has shown its first record."""
        return self._has_times and not self._pushed <= {*self._timelines}

    def compute(self, step: Any) -> Result:
        """Calls rql_run_advance or rql_run_finish, and takes the records."""
        is_brief = self._values * self._query.effort < _FEW_VALUES and not self._has_duration and not self.unsupplied
        self._values, self._has_begun = 0, True
        work = partial(step, self._handle, self._messages)
        if is_brief and not self._query.may_call_python:
            self._check(work())
        else:
            self._check(call(work, partial(library.rql_run_stop, self._handle)))
        return self.take()

    def report(self, function: Any) -> Report:
        """Calls rql_run_explain or rql_run_profile."""
        report = function(self._handle, self._messages)
        self._messages.check(report)
        return Report(report.contents.text.decode(), json.loads(report.contents.json))

    def take(self) -> Result:
        result = Result()
        for name in dict.fromkeys(self._wanted):
            table = Owned(library.rql_run_take(self._handle, name.encode(), self._messages), library.rql_table_free)
            self._messages.check(table.pointer)
            result[name] = stream_of(table, self._query.schemas[name])
        return result

    def _give(self, function: Any, name: str, records: Records) -> None:
        matrices = records.matrices
        self._check(function(self._handle, name.encode(), records.count, matrices, len(matrices), self._messages))
        if records.timeline is not None and name not in self._timelines:
            self._check(library.rql_run_set_start(self._handle, name.encode(), records.timeline.start, self._messages))
        if records.count > 0:
            self._timelines[name] = records.timeline
        self._has_times |= records.has_times
        if records.bad_values > 0:
            warn(f"warning: bad values in '{name}' were read as NULL: {records.bad_values} in all")

    def _check(self, status: int) -> None:
        self._messages.check(status == 0)


class Session:
    """A run that gets its input chunk by chunk. `Plan.start` makes one.

    It keeps the state of windows and filters from one push to the next, and only as much input as they need. However
    the input is cut, the records that the pushes and `close` give are those of one run on all of it.
    """

    def __init__(self, query: Query, run: Run) -> None:
        self._run: Run | None = run
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._has_pushed = False
        run.push(run.records_of({name: [] for name in query.names(DECLARED_WITHOUT_FILE) if name in run.unsupplied}))

    def push(self, sources: Sources) -> Result:
        """Adds records to some sources, and gives the records that this completes, which may be none.

        A declaration with a FILE reads that file, unless the first push names it. If a chunk is refused, the session is
        as it was. If the run fails or is interrupted, the session is closed.
        """
        if os.getpid() != self._process:
            raise refusal("the session belongs to the process that started it", "start another one after the fork")
        with self._turn():
            if self._run is None:
                raise refusal("the session is closed")
            self._run.push(self._run.records_of(sources))
            run, self._run = self._run, None
            result = run.take() if run.awaits_starts() else run.compute(library.rql_run_advance)
            self._run, self._has_pushed = run, True
            return result

    def close(self) -> Result:
        """Ends the input, and lets go of the run's files. Gives the records that were waiting for that end."""
        if os.getpid() != self._process:
            return Result()
        with self._turn():
            run, self._run = self._run, None
            if run is None:
                return Result()
            return run.compute(library.rql_run_finish) if self._has_pushed else run.take()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """A plugin must not wait, since the push that it would wait for may be the one that has called it."""
        if not self._lock.acquire(blocking=not is_in_callback()):
            raise refusal("a plugin cannot use a session that is running")
        try:
            yield
        finally:
            self._lock.release()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
