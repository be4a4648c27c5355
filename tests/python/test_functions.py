"""The four forms of function, written in Python."""

import math
import typing
from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from support import Case, push_at_random

import rql

DECLARE = "DECLARE x DOUBLE STREAM a, 1/10\n"
GAPPY = np.ma.masked_invalid([1, 2, np.nan, 8, np.nan, np.nan, np.nan, 5])


@rql.function
def decibels(x):
    """The level of a value,
    in decibels.

    Not this."""
    return 20 * np.log10(np.abs(x))


@rql.aggregate
def spread(windows):
    return np.ptp(windows, axis=1)


@rql.recurrence
class total:
    def __init__(self, start=0.0):
        self.sum = start

    def step(self, x):
        sums = np.cumsum(np.r_[self.sum, x])[1:]
        self.sum = sums[-1]
        return sums


@rql.operator(oldest=-1, newest=1, edges="repeated")
def smooth(excerpts):
    return (excerpts * [0.25, 0.5, 0.25]).sum(axis=1)


def select(items, x, *plugins, source="a", **options):
    return rql.run(f"{DECLARE}SELECT {items} STREAM b FROM {source}", {"a": x}, plugins=plugins, **options)["b"]


def values(expression, x, *plugins, **options):
    return select(f"{expression} AS y", x, *plugins, **options)["y"].tolist()


def named_f(form, target, **keywords):
    return form(target, name="f", **keywords)


class Scalars(Case):
    def test_null_rows_are_left_out(self):
        seen = []
        f = named_f(rql.function, lambda x, y: seen.append(x.tolist()) or x + y)
        self.assertEqual(values("f(x, 10)", GAPPY, f), [11, 12, None, 18, None, None, None, 15])
        self.assertEqual(seen, [[1, 2, 8, 5]])
        self.assertEqual(values("decibels(x)", [10, -100], decibels), [20, 40])
        self.assertEqual(decibels(10), 20)

    def test_nulls_are_seen_and_given(self):
        self.assertEqual(values("f(x)", GAPPY[1:3], named_f(rql.function, lambda x: x.filled(-1), nulls=True)), [2, -1])
        for give in (lambda x: np.ma.masked_less(x, 2), lambda x: [v if v >= 2 else None for v in x]):
            self.assertEqual(values("f(x)", GAPPY[:4], named_f(rql.function, give)), [None, 2, None, 8])

    def test_settings(self):
        seen = []

        @rql.function
        def f(x, gain=2, mode="up", taps=(1.0,), *, count: int = 1, tau=Fraction(1), rate, interval):
            seen.append((gain, mode, [*taps], count, tau, rate, interval))
            return x

        values("f(x)", [1], f)
        values("f(x, 2.5, 'down', [1, 2], 3, 250ms)", [1], f)
        self.assertEqual(seen[0], (2, "up", [1], 1, 1, 10, Fraction(1, 10)))
        self.assertEqual(seen[-1][:5], (2.5, "down", [1, 2], 3, Fraction(1, 4)))
        for call, reason in {
            "f(x, 'a')": "must be a number",
            "f(x, 1, 2)": "must be a string",
            "f(x, 1s)": "cannot be a duration",
            "f(x, 1, 'a', 1, 1.5)": "must be a whole number",
            "f(x, 1, 'a', 1, 1, 1, 1)": "write f(x, gain = 2, mode = 'up', taps = ..., count = 1, tau = 1)",
        }.items():
            with self.refused(reason):
                values(call, [1], f)

    def test_types(self):
        stream = select("f(int(x)) AS y", [7, 8], named_f(rql.function, lambda n: n // 2, takes=int, returns=np.uint8))
        self.assertEqual((stream["y"].dtype, stream["y"].tolist()), (np.uint8, [3, 4]))
        word = rql.function(lambda x: np.where(x > 1, "żółć", ""), name="word", returns=str)
        size = rql.function(lambda words: [*map(len, words)], name="size", takes=str, returns=int)
        self.assertEqual(values("size(word(x))", GAPPY[:3], word, size), [0, 4, None])
        self.assertEqual(values("hypot(x, 4)", [3], rql.function(np.hypot)), [5])

    def test_several_results(self):
        class Parts(typing.NamedTuple):
            high: object
            low: object

        for give in (lambda x: (x - 1, x + 1), lambda x: {"high": x + 1, "low": x - 1}, lambda x: Parts(x + 1, x - 1)):
            stream = select("f(x) AS k", GAPPY[:3], named_f(rql.function, give, results=("low", "high")))
            self.assertEqual((stream["k_low"].tolist(), stream["k_high"].tolist()), ([0, 1, None], [2, 3, None]))

    def test_a_wrong_result_stops_the_run(self):
        for reason, give, keywords in [
            ("the shape (1,), but the shape must be (2,)", lambda x: x[:1], {}),
            ("the shape (2, 1)", lambda x: x[:, None], {}),
            ("a single value", lambda x: x.mean(), {}),
            ("lack a 'return'", lambda x: None, {}),
            ("complex128", lambda x: x * 1j, {}),
            ("returns=str", lambda x: ["1", "2"], {}),
            ("9007199254740993, which DOUBLE cannot", lambda x: np.full(2, 2**53 + 1), {}),
            ("0.5, which INTEGER cannot", lambda x: x / 2, {"returns": int}),
            ("1e+300, which FLOAT cannot", lambda x: x * 1e300, {"returns": "FLOAT"}),
            ("nan, which INTEGER cannot", lambda x: x * np.nan, {"returns": int}),
            ("-1, which UINT cannot", lambda x: -x.astype(np.int32), {"returns": "UINT"}),
            ("raise its length=2", lambda x: ["abc", ""], {"returns": str, "length": 2}),
            ("not a tuple of 2 arrays", lambda x: np.c_[x, x], {"results": ("p", "q")}),
            ("read-only", lambda x: x.__imul__(2), {}),
        ]:
            with self.refused(reason):
                select("f(x) AS y", [1, 2], named_f(rql.function, give, **keywords))

    def test_code_for_one_value_gets_advice(self):
        def in_place(x):
            x *= 2

        for advice, code in [
            ("np.where", lambda x: x if x > 0 else -x),
            ("use NumPy's functions", lambda x: math.sqrt(x)),
            ("x.copy()", in_place),
        ]:
            with self.refused(advice):
                select("f(x)", [1.0, 4.0], rql.function(code, name="f"))
        root = rql.function(np.vectorize(lambda x: math.sqrt(x)), name="root")
        self.assertEqual(values("root(x)", [1.0, 4.0], root), [1, 2])

    def test_a_function_that_was_not_passed_is_pointed_out(self):
        with self.refused("as in plugins=[smooth]"):
            select("smooth(x)", [1.0])

    def test_misuse_of_a_decorator(self):
        for misuse in (
            lambda: rql.function(lambda x: x),
            lambda: named_f(rql.function, lambda: 1),
            lambda: named_f(rql.function, lambda x: x, returns=complex),
            lambda: named_f(rql.function, lambda x: x, oldest=1),
            lambda: named_f(rql.recurrence, lambda x: x),
        ):
            self.assertRaises(TypeError, misuse)
        with self.refused("'abs' is no plugin"):
            select("x", [1], abs)


class Lending(Case):
    def pushes(self, plugin, chunks):
        with rql.compile(DECLARE + "SELECT f(x) AS y STREAM b FROM a", plugins=plugin).start() as session:
            return [value for chunk in chunks for value in session.push({"a": chunk})["b"]["y"]]

    def test_later_batches_are_not_copied(self):
        owners = []
        self.pushes(named_f(rql.function, lambda x: owners.append(x.flags.owndata) or x), [[1], [2], [3]])
        self.assertEqual(owners, [True, False, False])

    def test_a_view_that_is_kept_stays_right(self):
        @rql.recurrence
        class f:
            last = np.zeros(1)

            def step(self, x):
                before, self.last = np.r_[self.last, x[:-1]], x[-1:]
                return before

        chunks = np.arange(1.0, 40001).reshape(8, -1)
        self.assertEqual(self.pushes(f, chunks), [*range(40000)])

    def test_a_view_that_is_kept_only_later_is_refused(self):
        kept = []
        with self.refused("keep a view of its argument"):
            self.pushes(named_f(rql.function, lambda x: x[0] > 1 and kept.append(x[1:]) or x), [[1], [2]])


class Aggregates(Case):
    def test_windows_with_nulls_are_shorter(self):
        self.assertEqual(values("spread(x : 3)", GAPPY, spread), [1, 6, 0, 0, None, 0])
        count = named_f(rql.aggregate, lambda windows: windows.count(axis=1), nulls=True, returns=int)
        self.assertEqual(values("f(x : 3)", GAPPY, count), [2, 2, 1, 1, 0, 1])

    def test_every_kind_of_window_agrees_with_the_bundled_aggregates(self):
        x = np.ma.masked_less(np.random.default_rng(1).random(700), 0.2)
        for window, source in [(" : 300", "a"), (" : -2 TO 3", "a"), ("", "a EVERY 7"), ("", "a EVERY 250ms")] + [
            ("", "a EVERY 300 PARTIAL"),
            ("", "a EVERY ALL"),
            (" : 2", "a - 100"),
        ]:
            with self.subTest(window + source):
                expected = values(f"maximum(x{window}) - minimum(x{window})", x, source=source)
                self.assertEqual(values(f"spread(x{window})", x, spread, source=source), expected)

    def test_windows_across_long_batches(self):
        x = np.ma.masked_array(np.random.default_rng(4).random(30_000), np.arange(30_000) // 10 == 999)
        for window, source in (" : 50", "a"), ("", "a EVERY 70"), (" : 30", "a - 45"):
            items = f"spread(x{window}) AS got, maximum(x{window}) - minimum(x{window}) AS due"
            with rql.compile(f"{DECLARE}SELECT {items} STREAM b FROM {source}", plugins=spread).start() as session:
                for chunk in np.split(x, 6):
                    stream = session.push({"a": chunk})["b"]
                    self.assertEqual(stream["got"].tolist(), stream["due"].tolist())

    def test_long_blocks(self):
        x = np.random.default_rng(1).random(300_000)
        plan = rql.compile(f"{DECLARE}SELECT spread(x) AS y STREAM b FROM a EVERY 50000", plugins=[spread])
        whole = plan.run({"a": x})["b"]
        np.testing.assert_array_equal(whole["y"], np.ptp(x.reshape(6, -1), axis=1))
        with plan.start() as session:
            pieces = [each["b"] for each in push_at_random(session, {"a": x}, 1, 90_000)]
            self.assert_same_records([*pieces, session.close()["b"]], whole)

    def test_two_arguments_a_setting_and_two_results(self):
        @rql.aggregate(results=("dot", "size"))
        def f(xs, ys, scale=1.0):
            return scale * (xs * ys).sum(axis=1), np.full(len(xs), xs.shape[1])

        stream = select("f(x, x + 1, 10 : 2) AS k", GAPPY[:4], f)
        self.assertEqual((stream["k_dot"].tolist(), stream["k_size"].tolist()), ([80, 60, 720], [2, 1, 1]))


class Recurrences(Case):
    def test_each_call_has_its_own_state(self):
        stream = select("total(x) AS p, total(x, 100) AS q", GAPPY[:4], total)
        self.assertEqual((stream["p"].tolist(), stream["q"].tolist()), ([1, 3, None, 11], [101, 103, None, 111]))

    def test_a_constructor_that_raises_refuses_the_query(self):
        @rql.recurrence
        class f(total):
            def __init__(self, *, width):
                raise ValueError(f"not {width}")

        with self.refused("'f' failed: ValueError: not 5"):
            rql.compile(DECLARE + "SELECT f(x : 5) STREAM b FROM a", plugins=[f])

    def test_facts_reach_the_passes(self):
        @rql.recurrence
        class f:
            facts = {"taps": [1, 2]}

            def step(self, x):
                raise AssertionError("filtfilt needs only the facts")

        x = np.arange(20.0) ** 2
        self.assertEqual(values("filtfilt(f(x))", x, f), values("filtfilt(fir(x, [1, 2]))", x))


class Operators(Case):
    def test_edges(self):
        self.assertEqual(values("smooth(x)", [4, 8, 16], smooth), [5, 9, 14])
        for keywords, expected in [({}, [28]), ({"edges": "cut"}, [12, 28, 24]), ({"pads": True}, [12, 28])]:
            f = named_f(rql.operator, lambda e: e.sum(axis=1), oldest=-1, newest=1, **keywords)
            self.assertEqual(values("x", [4, 8, 16], f, source="f(a)"), expected)

    def test_a_fractional_stride(self):
        @rql.operator(stride=Fraction(2, 3), newest=2)
        def f(excerpts, *, phase):
            return excerpts[:, 0] + phase * (excerpts[:, -1] - excerpts[:, 0])

        np.testing.assert_allclose(values("x", [0, 3, 6, 12], f, source="f(a)"), [0, 2, 4, 6, 10])

    def test_slots_an_axis_and_settings(self):
        @rql.operator
        class f:
            def __init__(self, size: int, *, rate):
                self.stride, self.newest, self.axis = size, size - 1, ("Hz", np.fft.rfftfreq(size, 1 / rate))

            def records(self, excerpts):
                return np.abs(np.fft.rfft(excerpts))

        x = np.arange(8.0)
        stream = select("*", x, f, source="f(a, 4)")
        np.testing.assert_array_equal(stream.array, np.abs(np.fft.rfft(x.reshape(2, 4))))
        self.assertEqual([*stream.axis], [0, 2.5, 5])

    def test_an_operand_of_several_slots(self):
        query = "DECLARE p DOUBLE, q DOUBLE STREAM a, 1 SELECT more, less STREAM b FROM f(a)"
        for f in (
            named_f(rql.operator, lambda p, q: ((p + q)[:, 0], (p - q)[:, 0]), slots=("more", "less")),
            named_f(rql.operator, lambda e: e[:, 0] @ [[1, 1], [1, -1]], slots=("more", "less"), wide=True),
        ):
            stream = rql.run(query, {"a": [[3, 1], [5, 2]]}, plugins=[f])["b"]
            self.assertEqual(stream.array.tolist(), [[4, 2], [7, 3]])
        peak = named_f(rql.operator, lambda e, *, axis: axis[e[:, 0].argmax(axis=1)], slots=["hz"], wide=True)
        self.assertEqual(values("hz", [0, 1, 0, -1] * 2, peak, source="f(spectrum(a, 8, 8))"), [2.5])
        with self.refused("it takes 1 slots at once, and would be given 2"):
            rql.compile(query, plugins=[named_f(rql.operator, lambda e: e, slots=1)])


class Determinism(Case):
    def test_any_batches_and_threads_give_the_same_bits(self):
        average = rql.aggregate(lambda windows: windows.mean(axis=1), name="average")
        items = "decibels(x) AS p, average(x : 20) AS q, total(x) AS r, smooth(x) AS s"
        plan = rql.compile(f"{DECLARE}SELECT {items} STREAM b FROM a", plugins=[decibels, average, total, smooth])
        x = np.ma.masked_greater(np.random.default_rng(2).random(3000), 0.995)
        session = plan.start()
        pieces = [result["b"] for result in (*push_at_random(session, {"a": x}, 3, 300), session.close())]
        self.assert_same_records(pieces, plan.run({"a": x})["b"])

        x = np.random.default_rng(3).random(300_000)
        stream = rql.run(
            DECLARE + "SELECT spread(x : 4) + total(x) AS y STREAM b FROM a",
            {"a": x},
            plugins=[spread, total],
            threads=3,
        )["b"]
        np.testing.assert_array_equal(stream["y"], np.ptp(sliding_window_view(x, 4), axis=1) + np.cumsum(x)[3:])
