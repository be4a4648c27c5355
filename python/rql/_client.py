"""The client of a running plan: `xretractor`, or `rql run --serve NAME`."""

import ctypes
import math
import select
import threading
import time
from collections.abc import Iterator

from ._arguments import Seconds, c_list, seconds_of, text_of, whole_number
from ._library import Owned, library
from ._messages import Error, Messages, refusal
from ._schema import Schema, schema_of
from ._stream import Stream, stream_of

# A chunk is bounded, so that a server which is faster than its subscriber cannot fill the memory.
_CHUNK_BYTES = 16 << 20
_STARTUP_POLL_SECONDS = 0.02


class _Exchange(Owned):
    """One request and its replies."""

    def __init__(self, server: bytes | None, patience: float, *request: str) -> None:
        messages = Messages()
        words = c_list(request, f"what is given to '{request[0]}'")
        super().__init__(None, library.rql_python_hang_up)
        self.pointer = library.rql_python_ask(server, words, round(patience * 1000), messages)
        messages.check(self.pointer)

    def next_schema(self) -> Schema | None:
        """That of the next stream that the server describes, or None once it is done."""
        messages = Messages()
        outcome = library.rql_python_await_stream(self, messages)
        messages.check(outcome >= 0)
        if outcome == 0:
            return None
        table = self.take()
        return schema_of(table, table.pointer.contents.stream.contents)

    def take(self) -> Owned:
        messages = Messages()
        table = Owned(library.rql_python_take(self, messages), library.rql_table_free)
        messages.check(table.pointer)
        return table


class Subscription:
    """The records of one stream, from the moment of subscribing. `Server.follow` makes one.

    Iterating gives a `Stream` of whatever has come, as soon as anything has, until the run ends or its plan is
    replaced. The run never waits for a subscriber: one that falls too far behind is dropped, and gets an `rql.Error`
    after the last record that it was sent.

    Attributes:
        schema: The stream's name, fields and timing.
    """

    def __init__(self, exchange: _Exchange, schema: Schema) -> None:
        self.schema = schema
        self._exchange: _Exchange | None = exchange
        self._nothing = stream_of(exchange.take(), schema)
        self._failure: Error | None = None
        self._lock = threading.Lock()
        record_bytes = sum(group.slots * group.first.bytes for group in schema.fields.groups)
        self._chunk = _CHUNK_BYTES // record_bytes + 1

    def read(self, count: int | None = None, *, timeout: Seconds | None = None) -> Stream:
        """Waits for so many records, or by default for any. It gives fewer only at the end, or after `timeout` seconds.

        After Ctrl-C, the next call gives the records that this one had gathered.
        """
        least = 1 if count is None else whole_number(count, "count", 0)
        deadline = math.inf if timeout is None else time.monotonic() + float(seconds_of(timeout, "timeout"))
        with self._lock:
            exchange = self._exchange
            chunk = self._nothing
            if exchange is not None:
                self._gather(exchange, least, self._chunk if count is None else least, deadline)
                chunk = stream_of(exchange.take(), self.schema)
            if self._failure is not None and len(chunk.index) == 0:
                raise self._failure
            return chunk

    def _gather(self, exchange: _Exchange, least: int, most: int, deadline: float) -> None:
        messages, held, waiting = Messages(), ctypes.c_int64(), select.poll()
        waiting.register(library.rql_python_descriptor(exchange), select.POLLIN)
        while (outcome := library.rql_python_gather(exchange, most, held, messages)) > 0:
            left = deadline - time.monotonic()
            if held.value >= least or left <= 0 or self._exchange is None:
                return
            # Waking now and then lets another thread close the subscription.
            waiting.poll(1000 * min(left, 0.2))
        self._exchange = None
        try:
            messages.check(outcome == 0)
        except Error as error:
            self._failure = error

    @property
    def has_ended(self) -> bool:
        """Whether no more records will come."""
        return self._exchange is None

    def __iter__(self) -> Iterator[Stream]:
        while len((chunk := self.read()).index) > 0:
            yield chunk

    def close(self) -> None:
        self._exchange = None

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Server:
    """A running plan. `rql.connect` makes one. It holds no connection itself, so any thread may use it."""

    def __init__(self, name: str | None, timeout: float) -> None:
        self.name = name
        self._address = None if name is None else text_of(name, "the server's name")
        self._timeout = timeout

    def _ask(self, *request: str) -> _Exchange:
        return _Exchange(self._address, self._timeout, *request)

    @property
    def streams(self) -> dict[str, Schema]:
        """Those that it has now, by name."""
        return {schema.name: schema for schema in iter(self._ask("list").next_schema, None)}

    def follow(self, stream: str) -> Subscription:
        """Subscribes to the records that are emitted from now on. For earlier ones, there is `rql.load`."""
        try:
            exchange = self._ask("follow", stream)
            schema = exchange.next_schema()
        except Error as error:
            first = error.diagnostics[0]
            raise refusal(f"cannot follow '{stream}': {first['message']}", *first.get("help", ())) from None
        if schema is None:
            raise refusal(f"cannot follow '{stream}': the server did not describe it")
        return Subscription(exchange, schema)

    def add(self, statement: str) -> None:
        """Adds one SELECT, DECLARE or RULE to the running plan, as `xqry -a` does."""
        self._ask("add", statement).next_schema()

    def stop(self) -> None:
        """Ends the run cleanly."""
        self._ask("stop").next_schema()

    def __repr__(self) -> str:
        return "<rql.Server>" if self.name is None else f"<rql.Server '{self.name}'>"


def connect(name: str | None = None, *, wait: Seconds = 0, timeout: Seconds = 60) -> Server:
    """Finds a running `xretractor`, or `rql run --serve NAME`.

    Args:
        name: The server's. It may be left out if only one is running.
        wait: The seconds for which to wait for it to come up.
        timeout: The seconds that it may take to answer a request.
    """
    server = Server(name, float(seconds_of(timeout, "timeout")))
    deadline = time.monotonic() + float(seconds_of(wait, "wait"))
    while library.rql_python_find_server(server._address, messages := Messages()) != 0:
        messages.check(time.monotonic() < deadline)
        time.sleep(_STARTUP_POLL_SECONDS)
    return server
