"""Compiling a query, and running it."""

import ctypes
import itertools
import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType, ModuleType
from typing import Any, NamedTuple

from ._arguments import FilePath, Seconds, c_list, items_of, literal_of, mapping_of, text_of
from ._callbacks import call, free
from ._declarations import declarations_for, examples_among
from ._library import DECLARED_WITHOUT_FILE, Owned, RqlCompileOptions, fork_gate, library
from ._loading import expand_plugins, has_loaded_plugins, name_for_host
from ._messages import Error, Messages, refusal
from ._plugin import Plugin, decorated_functions
from ._report import Report
from ._schema import Schema, schema_of
from ._session import Query, Run, Session, Sources, run_options
from ._stream import Result

Constants = Mapping[str, Any]
Plugins = Iterable[Plugin | ModuleType | FilePath] | Plugin | ModuleType | FilePath


class Plan:
    """A compiled query. `rql.compile` makes one.

    Any number of threads may run it at once. It can be pickled, and is then compiled again where it arrives.

    Attributes:
        streams: The schema of each declared and selected stream, by name.
        diagnostics: The compiler's warnings and notes, in the form of `--diagnostics json`.
    """

    def __init__(self, query: Query, diagnostics: list[dict[str, Any]], recompile: "partial[Plan]") -> None:
        self.streams: Mapping[str, Schema] = MappingProxyType(query.schemas)
        self.diagnostics = diagnostics
        self._query = query
        self._recompile = recompile

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recompile, ()

    def __repr__(self) -> str:
        return f"<rql.Plan of {', '.join([*self.streams][:8] + ['...'] * (len(self.streams) > 8))}>"

    def _repr_svg_(self) -> str | None:
        from ._graph import plan_svg

        return plan_svg(self._query)

    def run(
        self,
        sources: Sources | None = None,
        *,
        streams: Iterable[str] | None = None,
        storage: FilePath | None = None,
        overwrite: bool = False,
        append: bool = False,
        allow_system: bool = False,
        on_bad_value: str = "stop",
        threads: int | None = None,
        duration: Seconds | None = None,
        loop: bool = False,
        part: tuple[int, int] | None = None,
        profile: bool = False,
    ) -> Result:
        """Runs the plan on whole inputs, and gives its streams by name.

        Args:
            sources: Records by the name of a declared stream: a 1-D array, a 2-D array with a column for each slot, or
                a table with a column for each field. A table with times is placed by them. A masked value is NULL.
                A declaration that is not named here reads its FILE.
            streams: Those to give. By default, every SELECT that is not VOLATILE.
            storage: A directory in which to store streams and dumps, as `rql run` does. Without it, nothing is stored,
                deleted or executed.
            overwrite: Replace what is stored, even a recording or a stream of another schema.
            append: Add to what is stored.
            allow_system: Let the rules of a run that stores execute shell commands.
            on_bad_value: What a value that does not fit its field does: "stop" the run, or read as "null".
            threads: The most to use. By default, one for each core.
            duration: End after so many seconds of stream time.
            loop: Start sources again at their ends. It needs a duration.
            part: `(i, n)` computes only the i-th of n stretches of time, counted from 1.
            profile: Time each expression, source and sink, for `Result.profile`.
        """
        options = run_options(storage, overwrite, append, allow_system, on_bad_value, threads, duration, part, loop)
        options.profile = bool(profile)
        run = Run(self._query, options, sources, streams)
        for name in self._query.names(DECLARED_WITHOUT_FILE):
            if name in run.unsupplied:
                raise refusal(
                    f"'{name}' has no FILE, and no records were given for it", f'give them, as in {{"{name}": samples}}'
                )
        result = run.compute(library.rql_run_finish)
        if profile:
            result.profile = run.report(library.rql_run_profile)
        return result

    def explain(self, sources: Sources | None = None, *, streams: Iterable[str] | None = None) -> Report:
        """Tells which columns `run` would compute, and what each optimisation did or why it did not.

        Of the sources, only those of a single record matter, such as a filter's taps. The others may be left out.
        """
        run = Run(self._query, run_options(None, False, False, False, "stop", None), sources, streams)
        return run.report(lambda *given: call(partial(fork_gate.holding_off_forks, library.rql_run_explain, *given)))

    def start(
        self,
        sources: Sources | None = None,
        *,
        streams: Iterable[str] | None = None,
        storage: FilePath | None = None,
        overwrite: bool = False,
        append: bool = False,
        allow_system: bool = False,
        on_bad_value: str = "stop",
        threads: int | None = None,
    ) -> Session:
        """Starts a run that gets its input chunk by chunk, through `Session.push`.

        `sources` are those that are known whole, such as a filter's taps. The other arguments are as for `run`.
        """
        options = run_options(storage, overwrite, append, allow_system, on_bad_value, threads)
        return Session(self._query, Run(self._query, options, sources, streams))


class _Text(NamedTuple):
    """A query that has been read."""

    name: bytes | None
    text: bytes


def _name_and_text(query: object) -> _Text:
    if isinstance(query, _Text):
        return query
    if isinstance(query, os.PathLike):
        name = text_of(query, "the query's path")
        try:
            return _Text(name, Path(query).read_bytes())
        except OSError as error:
            raise refusal(f"cannot read '{os.fsdecode(name)}': {error.strerror}") from None
    if not isinstance(query, str):
        raise refusal(f"a query is text or a pathlib.Path, not {type(query).__name__}")
    if query.endswith(".rql") and len(query.split()) == 1:
        raise refusal(
            f"'{query}' is the name of a file, not a query", f"to read the file, pass pathlib.Path({query!r})"
        )
    return _Text(None, query.encode(errors="surrogatepass"))


def _read_once(query: object, sources: Sources | None) -> tuple[Any, Sources, Sources]:
    """Gives the query, the sources and the `like` to go on with. A pipe or an Arrow stream can be read only once."""
    read, sources = _name_and_text(query), mapping_of(sources, "the sources", '{"ecg": samples}')
    like = examples_among(read.text.decode(errors="replace"), sources)
    return read, {**sources, **like}, like


def _free_query(_plugins: list[Any], query: int) -> None:
    """Freeing a query reads its plugins' tables, so `_plugins` is passed to keep them alive until then."""
    free(library.rql_query_free, query)


def _mention_forgotten_plugin(error: Error) -> None:
    """A decorator loads nothing by itself, which surprises whoever has just used one in a notebook."""
    for diagnostic in error.diagnostics:
        unknown = re.search(r"'(\w+)', which is not a known", diagnostic["message"])
        if unknown and (plugin := decorated_functions.get(unknown[1])) is not None:
            name = plugin.__name__ if plugin.__name__.isidentifier() else "..."
            advice = f"'{unknown[1]}' is defined in Python, but must be passed too, as in plugins=[{name}]"
            diagnostic.setdefault("help", []).append(advice)
            error.args = (f"{error}\n      = help: {advice}",)
            return


def _compile(name: bytes | None, text: bytes, werror: bool, lists: dict[str, list[Any]]) -> Plan:
    options = RqlCompileOptions(size=ctypes.sizeof(RqlCompileOptions), name=name, warnings_are_errors=werror)
    for member, values in (lists | {"plugins": [*map(name_for_host, lists["plugins"])]}).items():
        if values:
            setattr(options, member, c_list(values, f"each of the {member}"))
    messages = Messages()

    def work() -> Owned:
        pointer = fork_gate.holding_off_forks(library.rql_compile, text, len(text), options, messages)
        return Owned(pointer, partial(_free_query, lists["plugins"]))

    # Only a plugin or a file can bring Python in. Without either, a compilation is not worth another thread.
    has_plugins = bool(lists["plugins"] or lists["overlays"] or os.environ.get("RQL_PIPELINE"))
    handle = call(work) if has_plugins or lists["sources"] or b"file" in text.lower() else work()
    query = Query(handle, {}, {}, has_plugins and has_loaded_plugins())
    try:
        diagnostics = messages.check(query.handle.pointer)
    except Error as error:
        _mention_forgotten_plugin(error)
        raise
    for position in itertools.count():
        if not (stream := library.rql_query_stream(query.handle, position)):
            break
        schema = schema_of(query.handle, stream.contents)
        query.schemas[schema.name], query.kinds[schema.name] = schema, stream.contents.kind
    return Plan(query, diagnostics, partial(_compile, name, text, werror, _with_absolute_paths(lists)))


def _with_absolute_paths(lists: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """For compiling again in another directory. What is no file here, such as the name of a bundle, stays as it is."""

    def anchored(path: Any) -> Any:
        return Path(path).absolute() if not isinstance(path, Plugin) and os.path.isfile(path) else path

    sources = [anchored(each) if position % 2 else each for position, each in enumerate(lists["sources"])]
    return lists | {"sources": sources} | {key: [*map(anchored, lists[key])] for key in ("plugins", "overlays")}


def compile(
    query: str | os.PathLike[str],
    *,
    set: Constants | None = None,
    files: Mapping[str, FilePath] | None = None,
    plugins: Plugins = (),
    pipeline: FilePath | Iterable[FilePath] | None = None,
    enable: Iterable[str] = (),
    disable: Iterable[str] = (),
    werror: bool = False,
    like: Sources | None = None,
) -> Plan:
    """Compiles a query. A refusal raises `rql.Error`, and warnings go to the `warnings` module.

    Args:
        query: Its text, or a `pathlib.Path` to a file that holds it.
        set: Values for the query's LET constants, by name: numbers, or text such as "20ms".
        files: Files for declared streams to read instead of their own, by stream.
        plugins: What to load besides the manifest's: decorated objects, modules of them, .py files or libraries.
        pipeline: A manifest or a bundle's name, or a list of them, instead of $RQL_PIPELINE or the default.
        enable: Passes and switches to turn on.
        disable: Passes and switches to turn off.
        werror: Whether a warning of the compiler's is an error.
        like: Records like those that the plan will be run on, by stream. `DECLARE *` takes their columns, and a
            declaration without an interval that of their times.
    """
    name, text = _name_and_text(query)
    declarations = declarations_for(text.decode(errors="replace"), mapping_of(like, "like", '{"ecg": table}'))
    constants = mapping_of(set, "set", '{"HZ": 30}')
    lists = {
        "plugins": expand_plugins(
            [plugins] if callable(plugins) or isinstance(plugins, ModuleType) else items_of(plugins or (), "plugins")
        ),
        "overlays": items_of(pipeline or (), "pipeline"),
        "enabled": items_of(enable or (), "enable"),
        "disabled": items_of(disable or (), "disable"),
        "constants": [each for name, value in constants.items() for each in (name, literal_of(value, name))],
        "sources": [each for pair in mapping_of(files, "files", '{"ecg": "100.hea"}').items() for each in pair],
        "declarations": [each for pair in declarations.items() for each in pair],
    }
    return _compile(name, text, bool(werror), lists)


def run(
    query: str | os.PathLike[str] | Plan,
    sources: Sources | None = None,
    *,
    set: Constants | None = None,
    files: Mapping[str, FilePath] | None = None,
    plugins: Plugins = (),
    pipeline: FilePath | Iterable[FilePath] | None = None,
    enable: Iterable[str] = (),
    disable: Iterable[str] = (),
    werror: bool = False,
    streams: Iterable[str] | None = None,
    storage: FilePath | None = None,
    overwrite: bool = False,
    append: bool = False,
    allow_system: bool = False,
    on_bad_value: str = "stop",
    threads: int | None = None,
    duration: Seconds | None = None,
    loop: bool = False,
    part: tuple[int, int] | None = None,
    profile: bool = False,
) -> Result:
    """Compiles a query, unless it is a `Plan` already, runs it, and gives its streams by name.

    `rql.compile` explains the arguments from `set` to `werror`, and `Plan.run` the others.
    """
    if not isinstance(query, Plan):
        text, sources, like = _read_once(query, sources)
        query = compile(
            text,
            set=set,
            files=files,
            plugins=plugins,
            pipeline=pipeline,
            enable=enable,
            disable=disable,
            werror=werror,
            like=like,
        )
    elif set or files or plugins or pipeline or enable or disable or werror:
        raise refusal("the plan is compiled already", "give the arguments from set to werror to rql.compile")
    return query.run(
        sources,
        streams=streams,
        storage=storage,
        overwrite=overwrite,
        append=append,
        allow_system=allow_system,
        on_bad_value=on_bad_value,
        threads=threads,
        duration=duration,
        loop=loop,
        part=part,
        profile=profile,
    )


def explain(
    query: str | os.PathLike[str],
    sources: Sources | None = None,
    *,
    streams: Iterable[str] | None = None,
    **options: Any,
) -> Report:
    """Compiles a query with the options of `rql.compile`, and gives what `Plan.explain` does."""
    text, sources, like = _read_once(query, sources)
    options.setdefault("like", like)
    return compile(text, **options).explain(sources, streams=streams)
