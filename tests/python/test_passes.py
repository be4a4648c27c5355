"""Passes in Python, over streams and over columns."""

import ctypes
import re
import subprocess
import sys
import threading
from fractions import Fraction
from pathlib import Path

from support import SOURCE, Case

import rql
from rql import _compiler_pass, _pass_abi

HEAD = "DECLARE i INTEGER, x DOUBLE STREAM a, 1/10\n"
DATA = {"a": {"i": [8, 3], "x": [8.0, 3.0]}}


def first_record(items, *plugins, **options):
    stream = rql.run(f"{HEAD}SELECT {items} STREAM q FROM a", DATA, plugins=plugins, **options)["q"]
    return [stream[name][0] for name in stream]


@rql.macro
def percent(call, part, whole):
    return "100 * to_double(part) / whole"


@rql.macro
def ago(call, x, *, width):
    plan, query = call.plan, call.owner
    values = plan.add_helper(call, query.from_, x)
    query.join_with(plan.create("shift", plan.create("read", stream=values.name), distance=width))
    return f"{values.name}[0]"


class Macros(Case):
    def test_arguments_go_in_whole_and_calls_nest(self):
        found = first_record("percent(i + 2, i * 5), PERCENT(percent(1, 4), x + 42)", percent)
        self.assertEqual(found, [25, 50])

    def test_a_macro_may_add_helpers(self):
        for plugins in (percent, ago), (ago, percent):
            found = first_record("ago(x * 10 : 1), ago(percent(i, 16) : 1), percent(x, ago(i : 1))", *plugins)
            self.assertEqual(found, [80, 50, 37.5])

    def test_a_macro_may_give_a_call_of_another(self):
        share = rql.macro(lambda call, y: "percent(y, 32)", name="share", before="percent")
        self.assertEqual(first_record("share(x)", percent, share), [25])

    def test_refusals(self):
        for reason, expand in {
            "it needs a constant": lambda call, x: call.error("it needs a constant"),
            "it gave 3 for a call": lambda call, x: 3,
            "ZeroDivisionError": lambda call, x: 1 / 0,
            "'m'": lambda call, x: "m(x) + 1",
        }.items():
            with self.refused(reason):
                first_record("m(x)", rql.macro(expand, name="m"))
        with self.refused("percent"):
            first_record("percent(x)", percent)
        self.assertRaises(TypeError, rql.macro, lambda call, x=1: x)


class Rewriting(Case):
    def test_a_rewrite_is_three_lines_at_either_level(self):
        def tenfold(plan):
            for node, found in plan.matches("x / 2.0"):
                node.replace_with("x * 10.0", **found)

        for place in ({}, {"after": "simplifyFieldExpressions"}, {"columns": True}):
            made = rql.compiler_pass(**place)(tenfold)
            self.assertEqual(first_record("i / 2, i / 2.0, x / 2 / 2, x / 3", made), [4, 80, 800, 8 / 3])

    def test_names_stand_for_numbers_text_and_widths(self):
        @rql.compiler_pass
        def fill(plan):
            for node, found in plan.matches("sum(x : n)"):
                rows = found["n"].value
                text = "a" * 30 + "b"
                node.replace_with(
                    "sum(x : n) * c + r + Length(t)", x=found["x"], n=rows - 1, c=0.1, r=Fraction(1, 2), t=text
                )

        self.assertEqual(first_record("sum(x : 2)", fill), [8 * 0.1 + 0.5 + 31])

    def test_nodes_are_made_and_edited_one_by_one(self):
        @rql.compiler_pass(columns=True)
        def square(plan):
            for node in plan.expressions("subtract"):
                left, right = node.operands
                node.operands = [right, left]
                inner = node.owner.add_beside(node.clone())
                node.replace_with(plan.create("multiply", inner.view(), inner.view()))
            (constant,) = plan.expressions("constant")
            self.assertEqual((constant["type"], constant.value), ("INTEGER", 1))
            constant["value"] = 2

        self.assertEqual(first_record("x - 1", square), [36])


class Reading(Case):
    def test_the_view_of_streams(self):
        seen = []

        @rql.compiler_pass(needs="sorted", attributes={"site.unit": str})
        def look(plan):
            source, (query,) = plan.find("a"), plan.queries
            self.assertEqual((plan.streams, plan.find("b"), plan.columns), ([source, query], None, []))
            self.assertEqual((source.kind, source.interval, source.width), ("source", Fraction(1, 10), 2))
            self.assertEqual((source.from_, query.from_.referent, source.readers), (None, source, [query.from_]))
            self.assertEqual([(field.name, field.type) for field in query.fields], [("y", "DOUBLE"), ("m", "RATIONAL")])
            call, window = (field.expression for field in query.fields)
            self.assertEqual((call.name, call.owner, call.facts.taps), ("fir", query, [1, 2]))
            self.assertEqual((window["aggregate"], window.type, "rows" in window), ("MAX", "RATIONAL", False))
            self.assertEqual(repr(call.operands[0]), "<input_slot slot=1>")
            seen.append(query.fields[0]["site.unit"])

        query = f"{HEAD}SELECT fir(x, [1, 2]) AS y WITH (site.unit = 'V'), MAX(i : 2) AS m STREAM q FROM a"
        rql.compile(query, plugins=look)
        self.assertEqual(seen, ["V"])

    def test_options_messages_and_remarks(self):
        @rql.compiler_pass
        def budget(plan, *, most=100, strict=False, owner=None):
            self.assertIsNone(owner)
            for stream in plan.queries:
                stream.remark("it was looked at")
                if 1 / stream.interval > most:
                    (stream.error if strict is True else stream.warning)("too fast", f"keep to {most} Hz")

        self.assertIn("it was looked at", str(rql.explain(f"{HEAD}SELECT x STREAM q FROM a", plugins=budget)))
        Path("b.py").write_text(
            "import rql\n@rql.compiler_pass\ndef budget(plan, *, most=100, strict=False):\n"
            "    for s in plan.queries: (s.error if strict is True else s.warning)('too fast', f'keep to {most} Hz')"
        )
        Path("m.yaml").write_text("extends: default\ninsert: [{library: b.py, options: {most: 5, strict: yes}}]")
        with self.refused("= help: keep to 5 Hz"):
            first_record("x", pipeline="m.yaml")

    def test_the_structs_are_those_of_the_header(self):
        header = re.sub(r"/\*.*?\*/", "", (SOURCE / "sdk/include/rql/abi/pass.h").read_text(), flags=re.DOTALL)
        slots = re.findall(r"RqlStatus \(\*(\w+)\)\((RqlPlan.*?)\);", header, flags=re.DOTALL)
        for (name, parameters), (own_name, prototype) in zip(slots, _pass_abi.RqlHost._fields_, strict=False):
            self.assertEqual(own_name, name)
            if prototype is not ctypes.c_void_p:
                self.assertEqual(len(prototype._argtypes_), parameters.count(",") + 1, name)
        self.assertEqual(_compiler_pass.RqlPass.tolerance.offset, 104)


class Failing(Case):
    def test_a_mistake_names_the_pass_and_its_cause(self):
        def stale(plan):
            (node,) = plan.expressions("divide")
            node.replace_with("1")
            return node.kind

        for reason, body in {
            "pass 'bad' (<": lambda plan: 1 / 0,
            "did you mean 'divide'?": lambda plan: plan.expressions("divid"),
            "did you mean 'interval'?": lambda plan: plan.queries[0]["intervall"],
            "found the end of the pattern": lambda plan: plan.matches("x /"),
            "nothing is given for the name 'x'": lambda plan: plan.expressions("divide")[0].replace_with("x"),
            "takes a node or a pattern": lambda plan: plan.expressions("divide")[0].replace_with(0),
            "does not fit 64 bits": lambda plan: plan.create("constant", value=2**70),
            "a stale handle": stale,
        }.items():
            with self.refused(reason):
                first_record("x / 2", rql.compiler_pass(name="bad")(body))
        with self.assertRaisesRegex(TypeError, "must take the plan"):
            rql.compiler_pass(lambda plan, most: None)

    def test_a_plan_is_of_no_use_after_its_pass_or_on_another_thread(self):
        kept, errors = [], []

        def touch():
            with self.assertRaisesRegex(RuntimeError, "only while their pass runs"):
                kept[0].find("a")
            errors.append(True)

        @rql.compiler_pass
        def keeper(plan):
            kept.append(plan)
            thread = threading.Thread(target=touch)
            thread.start()
            thread.join()

        first_record("x", keeper)
        touch()
        self.assertEqual(len(errors), 2)

    def test_verify_finds_a_wrong_pass_from_its_pattern(self):
        Path("third.py").write_text(
            "import rql\n@rql.compiler_pass\ndef third(plan):\n"
            "    for node, found in plan.matches('x / 37.0'): node.replace_with('x * c', c=1 / 37, **found)"
        )
        command = [sys.executable, "-m", "rql", "verify", "--random", "20", "--plugin", "third.py"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stdout, r"(?s)/ 37\.0.*DIFFERS  third")
