"""Run RQL, a query language for regular time series, on NumPy arrays and on tables.

>>> import rql
>>> plan = '''DECLARE v DOUBLE STREAM probe, 1/10
...           SELECT AVG(v : 2) AS mean STREAM smooth FROM probe'''
>>> smooth = rql.run(plan, {"probe": [1, 3, 7]})["smooth"]
>>> smooth["mean"]
array([2., 5.])
>>> smooth.time
array([0.1, 0.2])

`run` does it all at once. `compile` gives a plan to run many times, or to `start` and feed chunk by chunk. `load` reads
a stream that a run has stored, and `connect` follows those of a running server. Decorators such as `function` make
plugins, for `plugins=`.
"""

from . import _library, passes
from ._client import Server, Subscription, connect
from ._compiler_pass import compiler_pass, macro
from ._functions import aggregate, function, operator, recurrence
from ._messages import Error, Warning
from ._plan import Plan, compile, explain, run
from ._plugin import Plugin
from ._readers import reader
from ._recording import Header
from ._report import Report
from ._schema import Field, Schema
from ._session import Session
from ._stream import Result, Stream, load
from ._writers import Batches, writer

__version__: str = _library.library.rql_release().decode()

__all__ = [
    "Batches",
    "Error",
    "Field",
    "Header",
    "Plan",
    "Plugin",
    "Report",
    "Result",
    "Schema",
    "Server",
    "Session",
    "Stream",
    "Subscription",
    "Warning",
    "aggregate",
    "compile",
    "compiler_pass",
    "connect",
    "explain",
    "function",
    "load",
    "macro",
    "operator",
    "passes",
    "reader",
    "recurrence",
    "run",
    "writer",
]
