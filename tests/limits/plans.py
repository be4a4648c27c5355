"""The plans at and past the limits in docs/reference/limits.md."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

INT_MAX = 2**31 - 1
MIB = 1 << 20
BYTES = "x BYTE"


@dataclass
class Case:
    name: str
    text: Callable[[], str]
    expected: str
    """Part of a line of the listing, or of the refusal."""
    refused: bool = False
    slow: bool = False
    records: int = 0
    """If there are any, the plan is run on a file of so many zero bytes, and its stream `q` is printed."""
    imports: Callable[[], list[str]] = list
    """The texts of the files 0.rql, 1.rql and so on."""
    sender: str = ""
    """The arguments of senders.py, if the plan is run on live sources."""
    most_mib: int = 4096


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


def calls(body: str, depth: int) -> str:
    """Each definition has this body, and so calls the one before it."""
    return "DEFINE f0(x) = x\n" + numbered("DEFINE f{j}(x) = " + body, depth) + "\n" + select(f"f{depth}(x)")


def live(items: str, streams: str) -> str:
    """A record of either source has 4 KiB."""
    declarations = (f"DECLARE x DOUBLE[512] STREAM {name}, 1 DEVICE '{name}'\n" for name in "ab" if name in streams)
    return f"{''.join(declarations)}SELECT {items} STREAM q FROM {streams} EVERY ALL VOLATILE\n"


def imports(count: int) -> str:
    return numbered("IMPORT '{i}.rql'", count) + "\n" + select(f"f{count - 1}(x)")


def libraries(count: int, size: int) -> list[str]:
    return [f"DEFINE f{i}(x) = x + {i}\n#".ljust(size) for i in range(count)]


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
        Case("definitions 200 deep", lambda: calls("f{i}(x) + 1", 199), "q_0"),
        Case("a list of a million", lambda: f"LET L = [{'1,' * (2**20 // scale)}]\n" + select("x"), "q_0"),
        Case(
            "a flat sum of calls", lambda: calls("x", 1).replace("f1(x) STREAM", "f1(x)+" * terms + "x STREAM"), "q_0"
        ),
        Case("200 imports of 1 MiB", lambda: imports(200), "VAL(199)", imports=lambda: libraries(200, MIB // scale)),
        Case(
            "the longest list of taps",
            lambda: select(f"fir(x + 1, [{'1,' * (2**18 // scale)}])", columns=BYTES),
            "2,3",
            records=4,
        ),
        Case(
            "a look-ahead over a quarter of a recording",
            lambda: (
                select("sum(s)", "t EVERY ALL", columns=BYTES)
                + f"SELECT count(x : 0 TO {size // 4}) = 1 AS s STREAM t FROM a VOLATILE"
            ),
            "0,1",
            records=size,
        ),
        Case(
            "a flood on a FIFO",
            lambda: live("count(a[0])", "a"),
            f"0,{2048 * 256}",
            slow=True,
            sender="flood 2048",
            most_mib=128,
        ),
        Case(
            "a FIFO that waits for a join",
            lambda: live("count(a[0] + b[0])", "a + b"),
            f"0,{1024 * 256}",
            slow=True,
            sender="late_fifo 1024",
            most_mib=640,
        ),
        Case(
            "a port that cannot wait for a join",
            lambda: live("count(b[0]), count(a[0]) < count(b[0])", "a + b"),
            f"0,{200 * 256},1",
            slow=True,
            sender="early_port 200",
            most_mib=640,
        ),
        Case("a long look-ahead", lambda: select(f"sum(x : 0 TO {terms * 100})", columns=BYTES), "3,0", records=4),
        Case(
            "the mean of a long recording",
            lambda: select("count(x), mean(x)", "a EVERY ALL", columns=BYTES),
            f"0,{size * 4},0",
            records=size * 4,
        ),
        Case(
            "the median of its few events",
            lambda: select("median(index())", "a WHERE index() < 3 EVERY ALL", columns=BYTES),
            "0,1",
            records=size * 2,
        ),
        Case(
            "wide windows at its few events",
            lambda: select(
                "sum(median(ACROSS a[_] + 1))", "around(a, -5000, 5000) WHERE index() < 3 EVERY ALL", columns=BYTES
            ),
            "0,3",
            records=size // 4,
        ),
        Case(
            "the longest open block",
            lambda: select("median(x + 7)", "a EVERY ALL", columns=BYTES),
            "0,7",
            # A median takes 32 bytes for each value, and at 2**26 that is just past the limit of a run.
            records=(2**26 - 1024) // scale,
        ),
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

    def stopped(name: str, items: str, clauses: str, expected: str, records: int = 4, slow: bool = False) -> Case:
        text = select(items, f"a {clauses} VOLATILE", columns=BYTES)
        return Case(f"refused: {name}", lambda: text, expected, True, slow, records)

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
        refused("definitions 300 deep", lambda: calls("f{i}(x) + 1", 300), "limit of 200"),
        refused("definitions that double", lambda: calls("f{i}(x) + f{i}(x)", 60), "limit of 4000000", slow=True),
        Case("refused: 201 imports", lambda: imports(201), "limit of 200", True, imports=lambda: libraries(201, 0)),
        Case("refused: a huge import", lambda: imports(1), "1 MiB", True, imports=lambda: libraries(1, MIB + 1)),
        Case(
            "refused: a long look back at a FIFO",
            lambda: live("count(a[0])", "(a>200000) + a"),
            "limit of 512 MiB",
            refused=True,
            slow=True,
            sender="flood 1024",
        ),
        refused("a list of two million", lambda: select(f"fir(x, [{'1,' * 2 * huge}])"), "limit of 1048576", slow=True),
        refused(
            "a long list in each instance",
            lambda: select(f"fir(x + $, [{'1,' * 100_000}])", name=f"g[{huge}]"),
            too_large,
            slow=True,
        ),
        refused(
            "a long list used often",
            lambda: f"LET L = [{'1,' * 200_000}]\n" + select(numbered("fir(x + {i}, ?L)", 10_000, ",")),
            too_large,
            slow=True,
        ),
        refused("a window round a billion", lambda: select("mean(x : -500000000 TO 500000000)"), "limit for a run"),
        refused("a huge around", lambda: select("*", "around(a, -30d, 30d)"), "the limit is 1048576"),
        refused("a huge block of medians", lambda: select("median(x)", f"a EVERY {INT_MAX}"), "limit for a run"),
        stopped("a huge look-ahead", "is_peak(x : 1000000000)", "", "the limit is 2048 MiB"),
        stopped("a filter that waits for years", "filtfilt(highpass(x, 0.000001))", "", "the limit is 2048 MiB"),
        stopped("the median of a huge file", "median(x)", "EVERY ALL", "limit for an open block", 2**32),
        stopped("the spectrum of a huge file", "bandpower(x, 0.1, 0.2)", "EVERY ALL", "cannot take a block", 2**26),
        stopped("the median of an endless run", "median(x)", "WHILE x = 0", "limit for an open block", 2**32, True),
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
