"""The plans at and past the limits in docs/reference/limits.md."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

INT_MAX = 2**31 - 1
MIB = 1 << 20


@dataclass
class Case:
    name: str
    text: Callable[[], str]
    expected: str
    """Part of a line of the listing, or of the refusal."""
    refused: bool = False
    slow: bool = False


def source(columns: str = "x INTEGER", name: str = "a", interval: str = "1") -> str:
    return f"DECLARE {columns} STREAM {name}, {interval} FILE 'a'\n"


def select(items: str, streams: str = "a", name: str = "q", columns: str = "x INTEGER") -> str:
    return f"{source(columns)}SELECT {items} STREAM {name} FROM {streams}\n"


def rule(condition: str) -> str:
    return f"{select('x')}RULE r ON q WHEN {condition} DO DUMP 0 TO 1\n"


def numbered(pattern: str, count: int, separator: str = "\n") -> str:
    """The pattern for each i below the count, with j as i + 1."""
    return separator.join(pattern.format(i=i, j=i + 1) for i in range(count))


def chain(statement: str, count: int, columns: str = "x INTEGER") -> str:
    return source(columns, "s0") + numbered(statement, count)


def lines(parts: Iterable[str]) -> str:
    return "\n".join(parts)


def nested(opening: str, inner: str, depth: int) -> str:
    return opening * depth + inner + ")" * depth


def promised(scale: int) -> list[Case]:
    """What must compile. The counts that cost time are divided by the scale."""
    streams, terms, fields, size = 1_000_000 // scale, 100_000 // scale, 65_536 // scale, 64 * MIB // scale
    deep, last = 10_000, streams - 1
    step = "SELECT s{i}[0]+1 STREAM s{j} FROM s{i}"
    wide = f"x INTEGER[{fields}]"
    return [
        Case("a 64 MiB file of statements", lambda: chain(step.ljust(115), size // 128), f"s{size // 128}("),
        Case("a 64 MiB string", lambda: select(f"Length('{'x' * size}')"), f"PUSH_VAL({size})"),
        Case("a 64 MiB comment", lambda: select("x " + "/*" * (size // 4) + "*/" * (size // 4)), "q_0"),
        Case("a generator of a million", lambda: select("x+$", name=f"g[{streams}]"), f"g${last}("),
        Case("a chain of a million", lambda: chain(step, streams), f"s{streams}("),
        Case("the same, backwards", lambda: lines(reversed(chain(step, streams).split("\n"))), f"s{streams}("),
        Case(
            "65,536 columns, by name",
            lambda: select(numbered("c{i}", fields, ","), columns=numbered("c{i} BYTE", fields, ",")),
            f"q_{fields - 1}:",
        ),
        Case("65,536 slots, by _", lambda: select("a[_]*2 AS y", columns=wide), f"y_{fields - 1}:"),
        Case("65,536 slots, interleaved", lambda: select("*", "(a>1)#(a>1)", columns=wide), f"x_{fields - 1}:"),
        Case("65,536 windows", lambda: select("MAX(a[_] : 2)", columns=wide), f"WINDOW {fields - 1}:"),
        Case(
            "many interleaves of wide records",
            lambda: source(wide) + numbered("SELECT q{j}[0] STREAM q{j} FROM a#a", terms),
            f"q{terms}(",
        ),
        Case("a slide of 65,536", lambda: select("*", f"SUMC(a@(1,{fields}))"), f"origin={fields - 1}"),
        Case("a window of ten million", lambda: select("AVG(x : 10000000)"), "origin=9999999"),
        Case("a shift of ten million", lambda: select("*", "a>10000000"), "origin=10000000"),
        Case("a record of 64 MiB", lambda: select("*", columns=f"s STRING[{64 * MIB}]"), "a_0: STRING"),
        Case("a flat sum of fields", lambda: select("x+" * terms + "x"), "ADD"),
        Case("a flat sum of constants", lambda: select("x" + "+1" * terms), f"PUSH_VAL({terms})"),
        Case("a flat product", lambda: select("x*" * terms + "x"), f"PUSH_VAL({terms + 1})"),
        Case("a flat concatenation", lambda: select("s" + "+'x'" * terms, columns="s STRING"), "x" * 1000),
        Case("a flat sum of windows", lambda: select(numbered("MIN(x:{j})", terms, "+")), f"origin={terms - 1}"),
        Case("a flat condition", lambda: rule(numbered("q[0]={i}", terms, " OR ")), "OR"),
        Case("a long row of shifts", lambda: select("x", "a" + ">1" * terms), f"origin={terms}"),
        Case("a long interleave", lambda: select("*", "a" + "#a" * terms), f"q(1/{terms + 1})"),
        Case(
            "many rules", lambda: select("x") + numbered("RULE r{j} ON q WHEN q[0] DO DUMP 0 TO 1", terms), f"r{terms}"
        ),
        Case("deep parentheses", lambda: select(nested("x-(", "x", deep)), "SUBTRACT"),
        Case("deep calls", lambda: select(nested("Abs(", "x", deep)), "CALL(Abs)"),
        Case("deep recurrences", lambda: select(nested("cumsum(", "x", deep), "a EVERY 2"), "RECURRENCE(cumsum)"),
        Case("deep tests", lambda: select(nested("NOT (", "x>1", deep // 2)), "CMP_GT"),
        Case("a flat sum of aggregates", lambda: select(numbered("sum(x:{j}s)", terms, "+")), f"origin={terms - 1}"),
        Case("deep signs", lambda: select("-" * deep + "x"), "NEGATE"),
        Case("deep powers", lambda: select("x^" * deep + "x"), "POWER"),
        Case("a deep condition", lambda: rule(nested("q[0]>1 OR (", "q[0]<0", deep)), "CMP_LT"),
        Case("deep reducers", lambda: select("*", nested("MAX(", "a", deep)), "max: RATIONAL"),
        Case("a deep index", lambda: select(f"a[{nested('0*(', '1', deep)}]"), "PUSH_ID(q[0])"),
        Case(
            "an astronomical period",
            lambda: source(name="b", interval=f"{INT_MAX - 1}/{INT_MAX}") + select("*", "a+b"),
            "tail=1",
        ),
        Case(
            "many long interleave periods",
            lambda: (
                source(name="b", interval="49999/49998")
                + source()
                + numbered("SELECT * STREAM q{j} FROM a#(b>{j})", terms)
            ),
            f"q{terms}(",
        ),
    ]


def excessive() -> list[Case]:
    """What must be refused."""

    def refused(name: str, text: Callable[[], str], expected: str, slow: bool = False) -> Case:
        return Case(f"refused: {name}", text, expected, True, slow)

    huge, wide = 1_000_000, "x INTEGER[65536]"
    too_deep, too_large = "deeper than the limit", "size budget"
    primes = [999_983, 999_979, 999_961]
    return [
        refused("a file of 257 MiB", lambda: " " * (257 * MIB), "limit of 256 MiB", slow=True),
        refused(
            "a hundred huge spectra",
            lambda: source() + numbered("SELECT * STREAM s{i} FROM spectrum(a, 1048576, {j})", 100),
            too_large,
        ),
        refused("parentheses", lambda: select("(" * huge), too_deep),
        refused("signs", lambda: select("-" * huge + "x"), too_deep),
        refused("powers", lambda: select("x^" * huge + "x"), too_deep),
        refused("parentheses in a condition", lambda: rule("(" * huge), too_deep),
        refused("parentheses in FROM", lambda: select("x", "(" * huge), too_deep),
        refused("a huge number", lambda: select("9" * huge), "is out of range"),
        refused("a huge name", lambda: select("x", name="q" * huge), "limit of 4096"),
        refused(
            "a generator of huge strings", lambda: select(f"$, '{'s' * MIB}'", name=f"g[{huge}]"), too_large, slow=True
        ),
        refused(
            "an unknown field in each instance",
            lambda: select("z+$", name="g[20000]", columns=numbered("c{i} BYTE", 65_536, ",")),
            "has no field",
        ),
        refused("a huge unknown field", lambda: select("y" * 4096), "has no field"),
        refused("a huge unknown stream", lambda: select("x", "b" * 4096), "not defined in the plan"),
        refused("a huge unknown function", lambda: select("f" * 4096 + "(x)"), "not a known RQL function"),
        refused("a million syntax errors", lambda: "SELECT ?\n" * huge, "stopped after 50 errors"),
        refused("many unknown streams", lambda: numbered("SELECT * STREAM s{i} FROM t{i}", 20_000), "not defined"),
        refused(
            "a long cycle",
            lambda: "SELECT * STREAM s0 FROM s20000\n" + numbered("SELECT * STREAM s{j} FROM s{i}", 20_000),
            "Circular",
        ),
        refused("a huge generator", lambda: select("$", name=f"g[{INT_MAX}]"), "limit of 2000000 streams"),
        refused(
            "many large generators",
            lambda: source() + numbered("SELECT $ STREAM g{i}[900000] FROM a", 999),
            "limit of 2000000 streams",
        ),
        refused("a generator of long sums", lambda: select("x+" * 10_000 + "$", name=f"g[{huge}]"), too_large),
        refused("a generator of wide records", lambda: select("a[_]+$", name=f"g[{huge}]", columns=wide), too_large),
        refused(
            "a generator with a huge name", lambda: select("$", name=f"{'g' * 4096}[{huge}]"), too_large, slow=True
        ),
        refused(
            "a chain of wide records",
            lambda: chain("SELECT * STREAM s{j} FROM s{i}", 10_000, wide),
            too_large,
            slow=True,
        ),
        refused("a long sum for each slot", lambda: select("a[_]+" * 100_000 + "1", columns=wide), too_large),
        refused("a join of 100,000", lambda: select("*", "a+" * 100_000 + "a"), too_large, slow=True),
        refused("a sum of 64 MiB", lambda: select("x+" * (32 * MIB) + "x"), too_large, slow=True),
        refused("a huge slide", lambda: select("*", f"a@(1,{-INT_MAX})"), "limit of 1048576"),
        refused("a huge array", lambda: source(f"x DOUBLE[{INT_MAX}]"), "limit of 64 MiB"),
        refused("a huge width", lambda: select(f"to_string(x : {INT_MAX})"), "limit of 64 MiB"),
        refused(
            "a slide of large strings", lambda: select("*", "a@(1,999)", columns=f"s STRING[{MIB}]"), "limit of 64 MiB"
        ),
        refused(
            "fields that double",
            lambda: chain("SELECT * STREAM s{j} FROM s{i}+s{i}", 60),
            "size budget",
            slow=True,
        ),
        refused(
            "a string that doubles",
            lambda: chain("SELECT s{i}[0]+s{i}[0] STREAM s{j} FROM s{i}", 60, "s STRING"),
            "limit of 64 MiB",
        ),
        refused(
            "a rate that doubles",
            lambda: chain("SELECT * STREAM s{j} FROM s{i}#s{i}", 60),
            "out of representable range",
        ),
        refused(
            "rates with no common measure",
            lambda: (
                lines(source(name=f"p{p}", interval=f"{p}/1000") for p in primes)
                + select("*", "#".join(f"p{p}" for p in primes))
            ),
            "out of representable range",
        ),
        refused("shifts that add up", lambda: select("*", f"a>{INT_MAX}>{INT_MAX}"), "has a logical origin of"),
        refused(
            "a huge tail",
            lambda: source(name="b", interval=f"1/{INT_MAX}") + select("*", f"(a-{INT_MAX})+b"),
            "has a startup latency of",
        ),
    ]
