"""What goes in and comes out."""

import enum
import itertools
import json
import math
import random
import threading
from collections import OrderedDict, defaultdict, namedtuple
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from types import MappingProxyType
from uuid import UUID

import numpy
import pandas
import pydantic
import pytest

import tollgate

ECHO = tollgate.Engine().compile("input")


def echo(value, **limits):
    return ECHO.run(value, **limits).value


def refusal(value):
    with pytest.raises(tollgate.InputError) as caught:
        echo(value)
    return caught.value.message


def nested(depth):
    value = []
    for _ in range(depth - 1):
        value = [value]
    return value


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Level(enum.IntEnum):
    HIGH = 3


class Odd(str):
    def __str__(self):
        return "something else"


@dataclass
class Line:
    sku: str
    price: Decimal


class Customer(pydantic.BaseModel):
    full_name: str = pydantic.Field(alias="fullName")
    key: pydantic.SecretStr
    site: pydantic.HttpUrl
    credit: Decimal = Decimal("1.50")
    hidden: int = pydantic.Field(0, exclude=True)


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -(2**63),
        2**63 - 1,
        -0.0,
        math.inf,
        math.nan,
        "größe \0 🙂",
        Decimal("1.10"),
        Decimal("-1E-28"),
        [1, [2.0, "3"]],
        {"b": 1, "a": {None: 1, False: 2, 7: 3}},
    ],
    ids=repr,
)
def test_plain_data_comes_back_as_it_went_in(value):
    assert repr(echo(value)) == repr(value)


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        ((1, 2), [1, 2]),
        (namedtuple("Point", "x y")(1, 2), [1, 2]),
        (2**96 - 1, Decimal(2**96 - 1)),
        (Decimal("1.5E+3"), Decimal(1500)),
        (Decimal("0E+999"), Decimal(0)),
        (Decimal("100000000000.000000000000000000"), Decimal("100000000000.00000000000000000")),
        (Odd("text"), "text"),
        (Level.HIGH, 3),
        ({Colour.RED: Colour.BLUE}, {"red": "blue"}),
        ({Colour.RED, Colour.BLUE}, ["blue", "red"]),
        (defaultdict(list, a=[1]), {"a": [1]}),
        (MappingProxyType({"a": 1}), {"a": 1}),
        (datetime(2025, 3, 6, 12, tzinfo=timezone.utc), "2025-03-06T12:00:00+00:00"),
        (date(2025, 3, 6), "2025-03-06"),
        (time(12, 30), "12:30:00"),
        (timedelta(days=1, seconds=10), "PT24H10S"),
        (-timedelta(milliseconds=1500), "-PT1.5S"),
        (timedelta(), "PT0S"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (numpy.array([[1, 2]]), [[1, 2]]),
        (numpy.float64(1.5), 1.5),
        (numpy.array([1.5], numpy.longdouble), [1.5]),
        (numpy.array(7), 7),
        (numpy.ma.array([[1, 2]], mask=[[0, 1]]), [[1, None]]),
        (numpy.ma.array(["2020-01-01"] * 2, "M8[D]", mask=[0, 1]), ["2020-01-01", None]),
        (numpy.array(["2020-01-01", "NaT"], "M8[ns]"), ["2020-01-01T00:00:00", None]),
        (numpy.datetime64(1, "ns"), "1970-01-01T00:00:00.000000001"),
        (numpy.timedelta64(-1, "ns"), "-PT0.000000001S"),
        (numpy.array([(1, 0)], [("n", "i4"), ("at", "M8[ns]")]), [[1, "1970-01-01T00:00:00"]]),
        ([pandas.NaT, pandas.NA, pandas.Timedelta(1001)], [None, None, "PT0.000001001S"]),
        (Line("mug", Decimal("4.50")), {"sku": "mug", "price": Decimal("4.50")}),
        (
            Customer(fullName="Ada", key="secret", site="https://example.org/"),
            {"fullName": "Ada", "key": "**********", "site": "https://example.org/", "credit": Decimal("1.50")},
        ),
        (tollgate.Json('{"a": 0.10}'), {"a": 0.1}),
        (tollgate.Json(b"\xef\xbb\xbf[0.10]", decimals=True), [Decimal("0.10")]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_types_go_in_as_json_would_hold_them(value, seen):
    assert repr(echo(value)) == repr(seen)


def test_an_ordered_dict_keeps_its_own_order():
    ordered = OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    assert list(echo(ordered)) == ["b", "a"]


def test_a_script_reads_times_and_durations(engine):
    program = engine.compile("time(input[0]) + duration(input[1])")
    given = datetime(2025, 3, 6, tzinfo=timezone.utc), timedelta(days=1, microseconds=500)
    assert program.run(given).value == "2025-03-07T00:00:00.0005Z"


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (2**96, "too large"),
        (-(10**5000), "too large"),
        (Decimal("NaN1"), "finite"),
        (Decimal("-Infinity"), "finite"),
        (Decimal("1E+999999"), "28 digits"),
        (Decimal("1E-29"), "28 digits"),
        (Decimal("0.12345678901234567890123456789"), "28 digits"),
        ("a\ud800", "lone surrogate"),
        ({"\udfff": 1}, "lone surrogate"),
        ({1.5: 1}, "key must be"),
        ({(1, 2): 1}, "key must be"),
        (b"bytes", "`bytes` is neither"),
        (print, "is neither"),
        (Line, "`type` is neither"),
        (iter([]), "is neither"),
        ({1, None}, "have no order"),
        ({2**64: 1}, "a key must fit 64 bits"),
        ({numpy.uint64(2**63): 1}, "a key must fit 64 bits"),
        (numpy.timedelta64(1, "M"), "no form"),
        (numpy.clongdouble(1), "`complex` is neither"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_no_script_can_hold_is_refused_with_its_path(value, words):
    message = refusal({"items": [0, value]})
    assert message.startswith("input.items[1]: ") and words in message


def test_a_cycle_is_named():
    order = {"lines": []}
    order["lines"].append(Line("a", order))
    assert refusal(order) == "input.lines[0].price: the data has a cycle: this holds itself"


def test_a_long_cycle_is_named():
    first = last = []
    for _ in range(100):
        last.append([])
        last = last[0]
    last.append(first)
    assert "cycle" in refusal(first)


def test_data_may_nest_a_thousand_deep_on_a_small_stack():
    found = []

    def work():
        value, depth = echo(nested(1000)), 1
        while value:
            value, depth = value[0], depth + 1
        found.extend([depth, refusal(nested(1001)), refusal(nested(100_000))])

    usual = threading.stack_size(512 << 10)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    finally:
        threading.stack_size(usual)
    assert found[0] == 1000 and "1,000 deep" in found[1] and "1,000 deep" in found[2]


def test_hugely_shared_data_meets_a_limit(engine):
    shared = ["x" * 1000]
    for _ in range(60):
        shared = [shared, shared]
    with pytest.raises(tollgate.LimitError, match="input") as caught:
        echo(shared, memory=1 << 20)
    assert caught.value.kind == "memory"
    with pytest.raises(tollgate.InputError, match="unfolds"):
        engine.constant("TABLE", shared)
    for kind in (object, list):
        model = pydantic.create_model("Holder", held=(kind, ...))
        assert "unfolds" in refusal(model(held=shared))
    with pytest.raises(tollgate.LimitError):
        engine.compile("var x = []\nfor _ in 0..60 { x = [x, x] }\nx").run(limit=1_000_000)


def test_a_container_is_read_only_as_far_as_the_limit():
    class Endless(Mapping):
        reads, length = 0, 10**15

        def __iter__(self):
            return itertools.count()

        def __len__(self):
            return self.length

        def __getitem__(self, key):
            self.reads += 1
            return key

    class Stream(list):
        __iter__ = Endless.__iter__

    endless = Endless()
    for huge in (endless, numpy.broadcast_to(0, (10**6, 10**9))):
        with pytest.raises(tollgate.LimitError):
            echo(huge, memory=1 << 16)
    assert endless.reads < 10_000
    endless.length = 3
    assert refusal(endless) == refusal(Stream()) == "input: it has more items than its `len`"


def test_other_containers_nest_as_deep_as_lists_and_their_cycles_are_named():
    deep = OrderedDict()
    for _ in range(999):
        deep = OrderedDict(a=deep)
    assert tollgate.Engine().compile("input.len()").run(deep).value == 1
    deep["a"] = deep
    assert refusal(deep) == "input.a: the data has a cycle: this holds itself"


def test_a_model_may_have_a_cycle_that_it_does_not_dump():
    class Tree(pydantic.BaseModel):
        parent: object = pydantic.Field(None, exclude=True)
        children: list["Tree"] = []

    root = Tree()
    root.children.append(Tree(parent=root))
    assert echo(root) == {"children": [{"children": []}]}


def meddler(change):
    class Meddler(dict):
        def items(self):
            change()
            return []

    return Meddler()


@pytest.mark.parametrize(
    "change",
    [dict.clear, lambda it: it.update(z=1), lambda it: (it.pop("a"), it.update(z=1))],
    ids=["cleared", "grown", "rekeyed"],
)
def test_a_dict_that_changes_while_it_is_read_is_refused(change):
    holder = {"a": 1}
    holder.update(b=meddler(lambda: change(holder)), c=3)
    assert refusal(holder) == "input: the dict changed while it was read"


def test_a_list_that_changes_while_it_is_read_is_refused():
    holder = []
    holder += [meddler(holder.clear), 1, 2]
    assert refusal(holder) == "input: the list changed while it was read"


def test_an_exception_while_reading_is_the_cause():
    with pytest.raises(tollgate.InputError) as caught:
        echo([meddler(lambda: 1 / 0)])
    assert isinstance(caught.value.__cause__, ZeroDivisionError)

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        echo([meddler(interrupt)])


def test_structs_ranges_and_times_come_out_as_data(engine):
    program = engine.compile("struct P(x)\n[P(1), 1..3, time(0), duration('PT90S')]")
    assert program.run().value == [{"x": 1}, [1, 2], "1970-01-01T00:00:00Z", "PT1M30S"]


@pytest.mark.parametrize(
    ("source", "words"), [("[regex('a')]", "result[0]"), ("{1: 'a', true: 'b'}", "both `true` and 1")]
)
def test_a_result_that_python_cannot_hold_is_an_error_with_its_cost(engine, source, words):
    with pytest.raises(tollgate.ResultError) as caught:
        engine.compile(f"print('hi')\nlet it = {source}\nit").run()
    assert words in caught.value.message and caught.value.cost > 0 and caught.value.output == "hi\n"


def test_a_result_can_be_json_or_literal_text_at_the_same_cost(engine):
    program = engine.compile("{a: 1.50d}")
    outcomes = [tollgate.Vm(program, result=form).run() for form in ("data", "json", "literal")]
    assert [outcome.value for outcome in outcomes] == [{"a": Decimal("1.50")}, '{"a":1.50}', '{"a": 1.50}']
    assert len({outcome.cost for outcome in outcomes}) == 1


def test_objects_cost_what_their_json_does(engine):
    chance = random.Random(18)

    def make(depth):
        choices = [lambda: None, lambda: chance.randrange(-(2**63), 2**64) >> chance.randrange(64), chance.random]
        choices += [lambda: "é🙂a"[: chance.randrange(4)] * chance.randrange(9)]
        if depth:
            choices += [lambda: [make(depth - 1) for _ in range(chance.randrange(5))]]
            choices += [lambda: {f"k{chance.randrange(50)}": make(depth - 1) for _ in range(chance.randrange(40))}]
        return chance.choice(choices)()

    program = engine.compile("[str(input), input == copy(input), input]")
    for _ in range(300):
        value = make(3)
        assert program.run(value) == program.run(tollgate.Json(json.dumps(value)))
