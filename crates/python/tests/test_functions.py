"""Host functions, constants, globals and modules."""

import enum
import functools
import json
import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Literal, NewType, Optional, TypedDict

import pydantic
import pytest

import tollgate


class Tier(enum.Enum):
    GOLD = "gold"


@dataclass
class Node:
    name: str
    children: "list[Node]" = field(default_factory=list)


class Row(TypedDict):
    at: date


class Mail(pydantic.BaseModel):
    to: str = pydantic.Field(min_length=3)
    cost: Decimal = Decimal(0)


def caught(engine, source):
    return engine.compile(f"try {{ {source} }} catch e {{ [e.kind, e.message] }}").run().value


def test_a_function_is_added_by_a_call_or_a_decorator(engine):
    engine.function("one", lambda: 1, price=1)
    engine.function("root", math.sqrt, price=1)
    engine.function("most", max, price=1)
    engine.function("power", functools.partial(pow, 2), price=1)

    @engine.function(price=1)
    def two():
        return 2

    @engine.function("three", price=1)
    def other():
        return 3

    assert two() + other() == 5
    assert engine.compile("[one(), two(), three(), root(16), most(1, 5), power(3)]").run().value == [1, 2, 3, 4, 5, 8]


def test_a_signature_and_a_docstring_become_the_declaration(engine):
    @engine.function(price=tollgate.Price(50, 1, 8), reply_price=3)
    def find(call: tollgate.Call, customer: str, most: int = 10, *tags: Literal["a", "b"], trace=False) -> list[int]:
        """The newest come first."""

    assert json.loads(engine.declarations().to_json())["functions"]["find"] == {
        "help": "The newest come first.",
        "parameters": [
            {"name": "customer", "schema": {"type": "string"}},
            {"name": "most", "schema": {"type": "integer"}, "optional": True},
            {"name": "tags", "schema": {"enum": ["a", "b"]}, "rest": True},
        ],
        "returns": {"type": "array", "items": {"type": "integer"}},
        "price": {"base": 50, "per_chunk": 1, "chunk": 8},
        "reply_price": 3,
    }
    assert "find(customer: string" in str(engine.declarations())


def test_any_number_of_arguments_and_defaults(engine):
    engine.function("f", lambda a, b=2, *more: [a, b, more], price=1)
    found = engine.compile("[f(1), f(1, null), f(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)]").run().value
    assert found == [[1, 2, []], [1, 2, []], [1, 2, [3, 4, 5, 6, 7, 8, 9, 10]]]


@pytest.mark.parametrize(
    ("annotation", "source", "expected"),
    [
        (int, "4 / 2", 2),
        (float, "1.5d", 1.5),
        (float, "1", 1.0),
        (Decimal, "0.1", Decimal("0.1")),
        (NewType("Id", int), "2.0", 2),
        (Optional[float], "null", None),  # noqa: UP045
        (int | float, "1.5", 1.5),
        (Tier | None, "'gold'", Tier.GOLD),
        (tuple[int, str], "[1, 'a']", (1, "a")),
        (list[float], "1..3", [1.0, 2.0]),
        (set[int], "[1, 1]", {1}),
        (dict[str, Decimal], "{a: 1}", {"a": Decimal(1)}),
        (dict[int, str], "{1: 'a'}", {1: "a"}),
        (datetime, "time('2025-03-06T12:00:00.5Z')", datetime(2025, 3, 6, 12, 0, 0, 500_000, timezone.utc)),
        (timedelta, "duration('PT90S')", timedelta(seconds=90)),
        (Row, "{at: '2025-03-06'}", {"at": date(2025, 3, 6)}),
        (Node, "{name: 'a', children: [{name: 'b'}]}", Node("a", [Node("b")])),
        (list[Mail], "[{to: 'ada', cost: 1.50d}]", [Mail(to="ada", cost=Decimal("1.50"))]),
    ],
    ids=str,
)
def test_an_argument_arrives_as_its_annotated_type(engine, annotation, source, expected):
    seen = []
    engine.function("f", lambda it: seen.append(it), price=1, parameters={"it": annotation})
    engine.compile(f"f({source})").run()
    assert repr(seen) == repr([expected])


@pytest.mark.parametrize(
    ("annotation", "source", "kind"),
    [
        (int, "1.5", "type"),
        (int, "true", "type"),
        (Tier, "'tin'", "type"),
        (Node, "{name: 'a', children: [{nmae: 'b'}]}", "type"),
        (Annotated[list[int], pydantic.Field(max_length=1)], "[1, 2]", "type"),
        (Annotated[int, pydantic.Field(le=5)], "6", "type"),
        (Mail, "{to: 'a'}", "host"),
        (datetime, "'soon'", "host"),
        (Callable[[], int], "1", "host"),
    ],
    ids=str,
)
def test_a_wrong_argument_is_the_scripts_error_and_the_body_never_runs(engine, annotation, source, kind):
    engine.function("f", lambda it: pytest.fail("it ran"), price=1, parameters={"it": annotation})
    found, message = caught(engine, f"f({source})")
    assert found == kind and message.startswith("`f`, it")


def test_mistakes_in_declaring_are_named(engine):
    with pytest.raises(ValueError, match="'<lambda>'"):
        engine.function(lambda: 1, price=1)
    with pytest.raises(ValueError, match="'match'"):
        engine.function("match", lambda: 1, price=1)
    with pytest.raises(ValueError, match="negative"):
        engine.function("f", lambda: 1, price=-1)
    with pytest.raises(TypeError, match="keyword `key`"):
        engine.function("f", lambda *, key: 1, price=1)
    with pytest.raises(TypeError, match="no parameter `b`"):
        engine.function("f", lambda a: 1, price=1, parameters={"b": int})

    def odd(thing: "Missing"): ...  # noqa: F821

    engine.function(odd, price=1)
    with pytest.raises(TypeError, match="`odd`, for `thing`: name 'Missing'"):
        engine.compile("1")
    engine.function(odd, price=1, parameters={"thing": None})
    assert engine.compile("odd(1)").run().value is None


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_an_annotation_may_name_what_is_defined_later(engine):
    @engine.handle_type(fields={"other": 1})
    class First:
        other: Later  # noqa: F821

    @engine.function(price=1)
    def make(other: Later | None = None) -> Later:  # noqa: F821
        return Later()

    @engine.handle_type(fields={"size": 1})
    class Later:
        size: int = 7

    assert engine.compile("make().size").run().value == 7
    assert "szie" in str(engine.compile("input.other.szie").check(First))


def test_prices_are_charged(engine):
    def cost(**prices):
        engine.function("f", lambda text: [1, 2, 3], **prices)
        return engine.compile("f('123456789')").run().cost

    free = cost(price=0)
    assert cost(price=20) - free == 20
    assert cost(price=tollgate.Price(5, 10, 4)) - free == 35
    assert cost(price=0, reply_price=tollgate.Price(0, 1)) - free == 4


def test_a_function_can_charge_and_reach_the_state(engine):
    @engine.function(price=10)
    def work(call: tollgate.Call, units):
        before = call.cost, call.remaining
        try:
            call.charge(units)
        except tollgate.LimitError:
            return "ignored"
        call.state.append((call.cost - before[0], before[1] - call.remaining, call))

    program, log = engine.compile("work(input)"), []
    assert program.run(100, state=log).cost - program.run(0, state=[]).cost == 100
    assert log[0][:2] == (100, 100)
    with pytest.raises(tollgate.UsageError):
        log[0][2].charge(1)
    with pytest.raises(tollgate.LimitError):
        program.run(2**62, limit=1000)
    assert caught(engine, "budget(500, () => work(1000))")[0] == "budget"


def test_a_reply_that_is_no_data_is_an_error_with_its_path(engine):
    engine.function("f", lambda: {"a": object()}, price=1)
    assert caught(engine, "f()") == ["host", "`f`, reply.a: a `object` is neither data nor a declared type of handle"]


def test_a_function_may_run_the_program_that_called_it(engine):
    engine.function("again", lambda n: program.run(n).value, price=1)
    program = engine.compile("if input == 0 { 1 } else { input * again(input - 1) }")
    assert program.run(10).value == math.factorial(10)
    with pytest.raises(tollgate.AbortedError):
        program.run(-1)


def test_endless_re_entry_is_an_error_whatever_the_recursion_limit(engine):
    engine.function("again", lambda: program.run().value, price=1)
    program, limit, usual = engine.compile("again()"), sys.getrecursionlimit(), threading.stack_size(512 << 10)
    sys.setrecursionlimit(1_000_000)
    try:
        with ThreadPoolExecutor(1) as pool:
            error = pool.submit(program.run).exception()
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(usual)
    while isinstance(error, tollgate.AbortedError):
        error = error.__cause__
    assert isinstance(error, RecursionError)


def test_a_function_may_not_use_the_vm_that_called_it(engine):
    engine.function("again", lambda: vm.run(), price=1)
    vm = tollgate.Vm(engine.compile("again()"))
    with pytest.raises(tollgate.AbortedError) as error:
        vm.run()
    assert isinstance(error.value.__cause__, tollgate.UsageError)


def test_a_program_keeps_the_engine_as_it_was(engine):
    table = [1]
    engine.constant("TABLE", table)
    first = engine.compile("TABLE.push(0)\nTABLE")
    table.append(2)
    engine.constant("TABLE", table)
    assert [first.run().value, first.run().value, engine.compile("TABLE").run().value] == [[1, 0], [1, 0], [1, 2]]


def test_globals_belong_to_one_run(engine):
    engine.declare_global("plan")
    program = engine.compile("plan")
    assert [program.run(globals={"plan": Tier.GOLD}).value, program.run().value] == ["gold", None]
    with pytest.raises(tollgate.UsageError, match="no global `plna`"):
        program.run(globals={"plna": 1})
    with pytest.raises(tollgate.InputError, match=r"plan\[0\]"):
        program.run(globals={"plan": [b""]})


def test_modules_come_from_a_mapping_a_function_or_a_resolver(engine):
    class Folders:
        def locate(self, path, importer):
            return f"{importer.rpartition('/')[0]}/{path}"

        def load(self, name):
            return {"shop/tax": "let rate = 25"}[name]

    source = "import 'tax' as tax\ntax.rate"
    for modules in [{"tax": "let rate = 25"}, lambda name: "let rate = 25", Folders()]:
        assert engine.compile(source, name="shop/a", modules=modules).run().value == 25
    assert tollgate.Engine(modules=Folders()).compile(source, name="shop/a").imports == ("shop/tax",)
    for modules, words in [(None, "allows no imports"), ({}, "no such module"), (Folders(), "no such module")]:
        with pytest.raises(tollgate.CompileError, match=words):
            engine.compile(source, modules=modules)
    with pytest.raises(tollgate.CompileError) as error:
        engine.compile(source, modules=lambda name: 1 / 0)
    assert isinstance(error.value.__cause__, ZeroDivisionError)


def test_a_source_can_be_limited(engine):
    assert engine.compile("1 + 1", source_limit=5).source_bytes == 5
    with pytest.raises(tollgate.CompileError):
        engine.compile("1 + 1", source_limit=4)


def test_a_price_list_is_pinned_by_name():
    assert tollgate.Engine(prices="v1").prices == "v1" and "sqrt" in tollgate.Engine().price_list()
    with pytest.raises(ValueError, match="only v1"):
        tollgate.Engine(prices="v0")


def test_a_date_may_be_a_time_at_midnight(engine):
    engine.function("weekday", lambda day: day.isoformat(), price=1, parameters={"day": date})
    program = engine.compile("try { weekday(time(input).add_days(1)) } catch e { e.message }")
    assert program.run(date(2020, 1, 1)).value == "2020-01-02"
    assert "a time at midnight" in program.run("2020-01-01T12:00:00Z").value


def test_an_argument_that_no_dict_can_hold_is_the_scripts_error(engine):
    engine.function("log", lambda value: None, price=1)
    caught = engine.compile("try { log([{1: 1, true: 2}]) } catch e { e }").run().value
    assert caught["kind"] == "host" and caught["message"].startswith("`log`: a map has both `true` and 1")


def test_the_later_of_two_things_with_one_name_holds(engine):
    engine.function("rate", lambda: 1, price=1)
    engine.constant("rate", 2)
    assert engine.compile("rate").run().value == 2


def test_a_keyword_is_no_name(engine):
    for give in (
        lambda: engine.function("match", lambda: 1, price=1),
        lambda: engine.declare("match", price=1),
        lambda: engine.constant("match", 1),
        lambda: engine.declare_global("match"),
        lambda: engine.declare_all({"version": 1, "functions": {"match": {"price": 1}}}),
    ):
        with pytest.raises(ValueError, match="no script can write the name 'match'"):
            give()
