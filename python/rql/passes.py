"""What a pass in Python is given: the plan, as a tree of nodes that it may read, edit and report on.

Kinds of node, attributes, types and aggregates go by their names, which are the host's: "divide", "interval", "DOUBLE",
"SUMC". <rql/abi/kinds.def> and <rql/abi/keys.def> describe them. Lists are snapshots, so the plan may be edited while
one is walked. A node that has a parent is copied wherever it is handed in.
"""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Sequence
from ctypes import c_uint64
from fractions import Fraction
from typing import Any, NamedTuple

from . import _abi, _pass_abi
from ._abi import RqlValue, text
from ._pass_abi import PassRun, RqlBinding, RqlShape

__all__ = ["Column", "Facts", "Field", "Node", "Plan", "Stream"]

_STREAMS = ("source", "query", "substrate")
#: The attributes whose numbers stand for words.
_WORDS_OF = {"type": _pass_abi.TYPES, "aggregate": _pass_abi.AGGREGATES}


class Facts(NamedTuple):
    """What a function states about one call. Empty or None where it states nothing."""

    sections: list[float]
    taps: list[float]
    quantile: float | None
    band: tuple[float, float] | None
    is_pointwise: bool


class Node:
    """A node of a plan. `node["slot"]` is an attribute, and `==` says whether two are one node."""

    def __init__(self, run: PassRun, handle: int) -> None:
        self._run = run
        self._handle = handle

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and other._handle == self._handle

    def __hash__(self) -> int:
        return hash(self._handle)

    def __repr__(self) -> str:
        if not self._run.is_open:
            return "<node of a pass that is over>"
        attributes = "".join(
            f" {key}={value!r}" for key, value in self.attributes.items() if not isinstance(value, Node)
        )
        return f"<{self.kind}{attributes}>"

    def _node(self, slot: str, *arguments: object) -> Node:
        return _view(self._run, self._run.number(slot, self._handle, *arguments))

    def _node_if_any(self, slot: str, *arguments: object) -> Node | None:
        handle = self._run.ask(slot, self._handle, *arguments)[0].value
        return _view(self._run, handle) if handle else None

    # Structure.

    @property
    def plan(self) -> Plan:
        return Plan(self._run)

    @property
    def kind(self) -> str:
        return self._run.words(_pass_abi.KINDS).names[self._run.number("kind", self._handle)]

    @property
    def operands(self) -> list[Node]:
        found: list[Node] = []
        while (operand := self._node_if_any("operand", len(found))) is not None:
            found.append(operand)
        return found

    @operands.setter
    def operands(self, nodes: Sequence[Node]) -> None:
        self._run.ask("set_operands", self._handle, _handles(nodes), len(nodes))

    @property
    def parent(self) -> Node | None:
        return self._node_if_any("parent")

    @property
    def owner(self) -> Node | None:
        """The stream, column or sink that it lies in."""
        return self._node_if_any("owner")

    @property
    def referent(self) -> Node | None:
        """The stream that a `read` names, or the column that a `view` shows."""
        return self._node_if_any("referent")

    @property
    def readers(self) -> list[Node]:
        """The `read`s of a stream, or the `view`s of a column."""
        found: list[Node] = []
        while (reader := self._node_if_any("user", len(found))) is not None:
            found.append(reader)
        return found

    def walk(self, kind: str | None = None) -> list[Node]:
        """The nodes of this tree, or those of one kind, each after its operands."""
        return [_view(self._run, handle) for handle in self._walk(kind)]

    def _walk(self, kind: str | None = None) -> list[int]:
        number = 0 if kind is None else self._run.words(_pass_abi.KINDS).number(kind)
        handles, count = self._run.ask("walk", self._handle, number)
        return list(handles[: count.value])

    def same_as(self, other: Node) -> bool:
        """Whether two trees say the same."""
        return bool(self._run.number("equal", self._handle, other._handle))

    # Attributes. The name of a plugin's own has a dot, as in "site.unit".

    def get(self, key: str, default: Any = None) -> Any:
        (held,) = self._run.ask("get", self._handle, _key(self._run, key))
        value = _abi.value_of(held)
        if isinstance(value, int) and held.type == _abi.VALUE_NODE:
            return _view(self._run, value)
        if isinstance(value, int) and key in _WORDS_OF:
            return self._run.words(_WORDS_OF[key]).names[value]
        return default if value is None else value

    def __getitem__(self, key: str) -> Any:
        if (value := self.get(key)) is None:
            raise KeyError(f"{self!r} has no attribute {key!r}")
        return value

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __setitem__(self, key: str, value: object) -> None:
        if isinstance(value, str) and key in _WORDS_OF:
            value = self._run.words(_WORDS_OF[key]).number(value)
        self._run.ask("set", self._handle, _key(self._run, key), _encoded(value))

    def __delitem__(self, key: str) -> None:
        self[key] = None

    @property
    def attributes(self) -> dict[str, Any]:
        """The standard ones that it has, but for the bytes of a list of numbers."""
        keys = (key for key in self._run.words(_pass_abi.KEYS).names.values() if key != "numbers")
        return {key: value for key in keys if (value := self.get(key)) is not None}

    @property
    def name(self) -> str:
        """Of a stream, a field, a rule, or the function that is called."""
        return str(self["name"])

    # Expressions.

    @property
    def value(self) -> int | float | Fraction | str | None:
        """Of a constant or a setting; None for any other node."""
        value: int | float | Fraction | str | None = self.get("value")
        return value

    @property
    def type(self) -> str | None:
        """As in "DOUBLE". None if the expression has none."""
        shapes: list[RqlShape] = []
        for handle in self._walk():
            count = self._run.number("operand", handle, 0)
            operands = (RqlShape * count)(*shapes[len(shapes) - count :])
            shapes[len(shapes) - count :] = self._run.ask("result_shape", handle, operands, count)
        return self._run.words(_pass_abi.TYPES).names.get(shapes[0].type)

    @property
    def facts(self) -> Facts:
        stated = self._run.ask("facts", self._handle)[0].contents
        return Facts(
            stated.sections.data[: stated.sections.size],
            stated.taps.data[: stated.taps.size],
            stated.quantile if stated.is_quantile else None,
            (stated.band_low, stated.band_high) if stated.band_high > 0 else None,
            bool(stated.is_pointwise),
        )

    def evaluate(self) -> Node | None:
        """A new constant with this operation's value, if its operands are constants and the value is not NULL."""
        return self._node_if_any("evaluate")

    def match(self, pattern: str) -> dict[str, Node] | None:
        """What the names of a pattern stand for, if this matches it."""
        found, count, matched = self._run.ask("match", self._handle, text(pattern))
        if not matched.value:
            return None
        return {str(each.name): _view(self._run, _abi.value_of(each.value)) for each in found[: count.value]}

    # Editing.

    def replace_with(self, replacement: str | Node, /, **names: Node | float | Fraction | str) -> Node:
        """Erases this node, and gives what took its place: a node, or a pattern whose names stand for these values.

        A float becomes a DOUBLE if what is replaced is one, and otherwise a FLOAT.
        """
        if isinstance(replacement, Node):
            return self._node("replace", replacement._handle)
        if not isinstance(replacement, str):
            raise TypeError(f'replace_with() takes a node or a pattern, such as "0" or "x * c", not {replacement!r}')
        # The array has copies of these, which do not keep the texts alive.
        given = [(text(name), _encoded(value)) for name, value in names.items()]
        bindings = (RqlBinding * len(given))(*(RqlBinding(*each) for each in given))
        return self._node("rewrite", text(replacement), bindings, len(given))

    def append(self, operand: Node) -> Node:
        return self._node("append", operand._handle)

    def clone(self) -> Node:
        return self._node("clone")

    def erase(self) -> None:
        self._run.ask("erase", self._handle)

    # Messages, which are shown with this node's place in the query. Further lines are advice.

    def error(self, message: str, *advice: str) -> None:
        """Fails the compilation once the pass returns, so that the pass can go on to find more."""
        self._say(_pass_abi.ERROR, message, advice)

    def warning(self, message: str, *advice: str) -> None:
        self._say(_pass_abi.WARNING, message, advice)

    def note(self, message: str, *advice: str) -> None:
        self._say(_pass_abi.NOTE, message, advice)

    def remark(self, message: str) -> None:
        """Tells `rql explain` what the pass did here, or why it did not act."""
        self._say(_pass_abi.REMARK, message, ())

    def _say(self, severity: int, message: str, advice: Sequence[str]) -> None:
        self._run.ask("diagnose", severity, self._handle, text(message))
        for line in advice:
            self._run.ask("diagnose", _pass_abi.HELP, 0, text(line))


class _Typed(Node):
    @property
    def type(self) -> str | None:
        found: str | None = self.get("type")
        return found


class Field(_Typed):
    @property
    def expression(self) -> Node | None:
        """A source's fields have none."""
        return self._node_if_any("operand", 0)


class Stream(Node):
    """A source, a query or a substrate."""

    @property
    def interval(self) -> Fraction:
        return Fraction(self["interval"])

    @property
    def width(self) -> int:
        return self._run.number("record_width", self._handle)

    @property
    def fields(self) -> list[Field]:
        return [field for field in self.operands[0].operands if isinstance(field, Field)]

    @property
    def from_(self) -> Node | None:
        """Its FROM clause; None for a source."""
        return self._node_if_any("operand", 1)

    @property
    def rules(self) -> list[Node]:
        return self.walk("rule")

    def join_with(self, more: Node) -> None:
        """Makes its FROM `from + more`, so that its expressions can name the streams in `more`.

        WHERE, EVERY and WHILE stay outermost.
        """

        def under_clauses(clause: Node) -> Node:
            while clause.kind in ("every", "where"):
                clause = clause.operands[0]
            return clause

        joined = under_clauses(self.operands[1])
        if (written := self.get("written_from")) is not None:
            # A node without a parent could not be replaced.
            holder = self.plan.create("list", written.clone())
            old = under_clauses(holder.operands[0])
            # A query whose computation is shared no longer has the input that was written.
            is_shared = joined.kind == "read" and (read := joined.referent) is not None and "written_from" in read
            old.replace_with(self.plan.create("join", joined if is_shared else old, more.clone()))
            self["written_from"] = holder.operands[0].clone()
        joined.replace_with(self.plan.create("join", joined, more))


class Column(_Typed):
    @property
    def operation(self) -> Node:
        return self.operands[0]

    @property
    def interval(self) -> Fraction:
        return Fraction(self["interval"])

    @property
    def width(self) -> int:
        return int(self["count"])

    def view(self, shift: int = 0) -> Node:
        """A new view of all its slots, whose row n is this column's row n + shift."""
        return self.plan.create("view", column=self.name, shift=shift, slot=0, count=self.width)

    def add_beside(self, operation: Node) -> Column:
        """Adds a column with the interval and the stream of this one."""
        return Column(self._run, self._run.number("add_column", self._handle, operation._handle))


class Plan:
    """A plan of streams or, for a column pass, of columns."""

    def __init__(self, run: PassRun) -> None:
        self._run = run

    @property
    def root(self) -> Node:
        return Node(self._run, self._run.number("root"))

    @property
    def streams(self) -> list[Stream]:
        return [node for node in self.root.operands if isinstance(node, Stream)]

    @property
    def queries(self) -> list[Stream]:
        """The streams of the SELECTs."""
        return [stream for stream in self.streams if stream.kind == "query"]

    @property
    def columns(self) -> list[Column]:
        """When a pass begins, each comes after those that it reads."""
        return [node for node in self.root.operands if isinstance(node, Column)]

    def find(self, name: str) -> Stream | None:
        handle = self._run.number("find", text(name))
        return Stream(self._run, handle) if handle else None

    def expressions(self, kind: str) -> list[Node]:
        """Every node of one kind, each after its operands."""
        return self.root.walk(kind)

    def matches(self, pattern: str) -> Iterator[tuple[Node, dict[str, Node]]]:
        """The expressions that match a pattern such as "x / 2.0", inner ones first, with what its names stand for.

        The loop may rewrite them. Each is tried when its turn comes, and those that the loop makes get no turn.
        """
        handles, count = self._run.ask("candidates", text(pattern))
        candidates = [Node(self._run, handle) for handle in handles[: count.value]]
        return ((node, found) for node in candidates if (found := node.match(pattern)) is not None)

    def create(self, kind: str, *operands: Node, **attributes: object) -> Node:
        """A new node. It is erased when the pass returns, unless it has been put into the plan."""
        number = self._run.words(_pass_abi.KINDS).number(kind)
        node = _view(self._run, self._run.number("create", number, 0, _handles(operands), len(operands)))
        for key, value in attributes.items():
            node[key] = value
        return node

    def parse(self, expression: str, /, **names: Node) -> Node:
        """A new expression, as a query would write it. These names in it stand for copies of their nodes."""
        holder = self.create("list", _view(self._run, self._run.number("parse", text(expression))))
        for reference in holder.walk("reference"):
            if reference.name in names and not reference.operands and "field" not in reference:
                reference.replace_with(names[reference.name].clone())
        return holder.operands[0].clone()

    def add_helper(self, at: Node, from_: Node, *expressions: Node) -> Stream:
        """Adds SELECT expressions FROM from_, or with none SELECT *, as a hidden stream. Messages point at `at`."""
        made = self._run.number("add_helper", at._handle, from_._handle, _handles(expressions), len(expressions))
        return Stream(self._run, made)

    def declare_semantic(self, key: str) -> None:
        """Before its first use: no pass may merge nodes that differ in this attribute of the plugin's own."""
        self._run.own_keys[key] = self._run.number("key", text(key), _pass_abi.SEMANTIC)

    def is_on(self, switch: str) -> bool:
        """A switch that the manifest does not mention is on."""
        return bool(self._run.number("switch_is_on", text(switch)))


def _view(run: PassRun, handle: Any) -> Node:
    node = Node(run, handle)
    kind = node.kind
    view = Stream if kind in _STREAMS else {"field": Field, "column": Column}.get(kind)
    return node if view is None else view(run, handle)


def _handles(nodes: Sequence[Node]) -> Any:
    return (c_uint64 * len(nodes))(*(node._handle for node in nodes))


def _key(run: PassRun, name: str) -> int:
    if not isinstance(name, str):
        raise TypeError(f"an attribute goes by its name, not {name!r}; for an operand, use node.operands")
    if "." not in name:
        return run.words(_pass_abi.KEYS).number(name)
    if name not in run.own_keys:
        run.own_keys[name] = run.number("key", text(name), _pass_abi.ANNOTATION)
    return run.own_keys[name]


def _encoded(value: object) -> RqlValue:
    made = RqlValue()
    if isinstance(value, Node):
        made.type, made.node = _abi.VALUE_NODE, value._handle
    elif isinstance(value, str):
        made.type = _abi.VALUE_TEXT
        made.text = vars(made)["bytes_kept"] = text(value)
    elif isinstance(value, numbers.Integral):
        made.type, made.integer = _abi.VALUE_INTEGER, _fitted(int(value), 64)
    elif isinstance(value, Fraction):
        made.type = _abi.VALUE_FRACTION
        made.fraction = _abi.RqlFraction(_fitted(value.numerator, 32), _fitted(value.denominator, 32))
    elif isinstance(value, numbers.Real):
        made.type, made.real = _abi.VALUE_REAL, float(value)
    elif value is not None:
        raise TypeError(f"a plan holds nodes, numbers and text, but no {type(value).__name__}")
    return made


def _fitted(number: int, bits: int) -> int:
    """ctypes would drop the higher bits in silence."""
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise OverflowError(f"{number} does not fit {bits} bits")
    return number
