"""Checks, estimates, the door, profiles and explanations."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Literal

import pydantic
import pytest

import tollgate


class Item(pydantic.BaseModel):
    qty: int = pydantic.Field(ge=0, le=100)
    price: Decimal


class Order(pydantic.BaseModel):
    items: list[Item] = pydantic.Field(max_length=20)
    at: datetime
    note: str = ""
    parent: Order | None = None


@dataclass
class Pair:
    left: Item
    right: Item


ORDER = Order(items=[Item(qty=2, price=Decimal("1.50"))] * 20, at=datetime(2025, 1, 1, tzinfo=timezone.utc))
TOTAL = "input.items.sum(item => item.qty * item.price)"
NUMBERS = {"type": "array", "items": {"type": "number"}}


def test_a_check_knows_a_models_fields(engine):
    assert engine.compile(f"{TOTAL} + input.note.len()").check(Order).diagnostics == ()
    [found] = engine.compile("input.itmes.len()").check(Order).diagnostics
    assert "itmes" in found.message and "items" in found.help and found.severity == "warning"


def test_a_check_mends_what_is_certain(engine):
    report = engine.compile("\ufeff// größe\r\ninput.rihgt.qty", schema=Pair).check()
    assert report.diagnostics[0].fix.text == "right" and report.is_complete
    assert report.fixed_source == "\ufeff// größe\r\ninput.right.qty"


def test_a_check_knows_the_hosts_functions_and_the_wanted_result(engine):
    @engine.function(price=1)
    def first(order: Order) -> Item: ...

    assert "prcie" in str(engine.compile("first(input).prcie").check(Order))
    assert engine.compile("'text'").check(result=int).diagnostics


def test_the_door_admits_a_model_and_its_bound_holds(engine):
    program = engine.compile(TOTAL, schema=Order)
    outcome, estimate = program.run(ORDER), program.estimate()
    assert outcome.value == Decimal("60.00") and outcome.cost <= estimate.bound and estimate.lines[0].line == 1
    with pytest.raises(tollgate.InputError, match=r"input\.items\[0\]\.qty"):
        program.run(ORDER.model_dump() | {"items": [{"qty": 101, "price": 1}]})


def test_caps_give_a_bound_where_a_schema_has_none(engine):
    program = engine.compile("input.sum()")
    estimate = program.estimate(NUMBERS)
    assert estimate.bound is None and "max_items" in estimate.causes[0].help and estimate.expected > 0
    capped = tollgate.Schema(NUMBERS, max_items=3)
    assert program.estimate(capped).bound >= program.run([1.5, 2, 3]).cost
    with pytest.raises(tollgate.InputError, match="at most 3"):
        engine.compile("1", schema=capped).run([1, 2, 3, 4])


def test_decimals_fit_only_a_schema_that_has_them(engine):
    with pytest.raises(tollgate.InputError, match="decimals=True"):
        engine.compile("1", schema=NUMBERS).run([Decimal(1)])
    for schema in [tollgate.Schema(NUMBERS, decimals=True), list[Decimal], tollgate.Schema.from_sample([Decimal(5)])]:
        assert engine.compile("1", schema=schema).run([Decimal(1)]).value == 1


def test_a_schema_may_be_text_with_a_pointer(engine):
    schema = tollgate.Schema('{"parts": {"n": {"type": "integer"}}}', pointer="/parts/n")
    with pytest.raises(tollgate.InputError, match="integer"):
        engine.compile("1", schema=schema).run("a")
    assert tollgate.Schema({"$ref": "other.json"}).warnings
    with pytest.raises(tollgate.InputError):
        tollgate.Schema("{")
    with pytest.raises(TypeError, match="bytearray"):
        tollgate.Schema(list[bytearray])


def test_the_door_holds_replies_and_calls_to_their_schemas(engine):
    engine.function("count", lambda: "many", price=1, returns=int)
    with pytest.raises(tollgate.InputError, match="count"):
        engine.compile("count()", schema=True).run()
    short = tollgate.Schema(list[int], max_items=2)
    program = engine.compile("fn total(all) { all.sum() }", call_schemas={"total": [short]})
    vm = tollgate.Vm(program)
    vm.load()
    assert vm.call("total", [1, 2]).cost <= program.estimate_call("total").bound
    with pytest.raises(tollgate.InputError):
        vm.call("total", [1, 2, 3])


def test_a_misspelt_name_in_call_schemas_does_not_leave_the_door_open(engine):
    with pytest.raises(tollgate.UsageError, match="`totl`"):
        engine.compile("fn total(all) { all.sum() }", call_schemas={"totl": [list[int]]})
    with pytest.raises(TypeError, match="a list of schemas"):
        engine.compile("fn total(all) { all.sum() }", call_schemas={"total": {"type": "array"}})


def test_uses_warnings_and_inspection(engine):
    engine.function("vat", lambda: 0.25, price=1)
    program = engine.compile("let unused = 1\ninput.order.net * vat()")
    assert program.uses() == tollgate.Uses(("input.order.net",), ("vat",))
    assert "unused" in program.warnings[0].message
    assert program.inspect().dot.startswith("digraph") and program.memory_bytes > 0


def test_a_profile_accounts_for_every_unit(engine):
    vm = tollgate.Vm(engine.compile("fn square(n) { n * n }\n(0..100_000).sum(square)"), profile=True)
    cost, profile = vm.run().cost, vm.profile()
    assert profile.cost == cost == sum(line.cost for line in profile.lines)
    assert {scope.name: scope.calls for scope in profile.scopes}["square"] == 100_000
    assert "square" in profile.folded and "square" in str(profile)


def test_an_explanation_shows_what_was_compared(engine):
    vm = tollgate.Vm(engine.compile("input >= 18", explain=True))
    vm.run(16)
    [sample] = vm.explanation().observations[0].samples
    assert (sample.left, sample.right, sample.value) == ("16", "18", "false")
    assert tollgate.Vm(engine.compile("1")).explanation() is None


class Rank(enum.IntEnum):
    FIRST = 1


@pytest.mark.parametrize("key", [int, Rank, Literal[1], int | str], ids=str)
def test_a_model_admits_its_own_keys(engine, key):
    model = pydantic.create_model("Tiers", tiers=(dict[key, str], ...))
    assert engine.compile("input.tiers", schema=model).run(model(tiers={1: "a"})).value == {"1": "a"}


def test_two_keys_of_a_model_never_become_one(engine):
    with pytest.raises(tollgate.InputError, match="the same as strings"):
        engine.compile("input").run(pydantic.RootModel[dict]({1: "a", "1": "b"}))


def test_a_model_is_described_without_what_is_only_for_its_json(engine):
    class Event(pydantic.BaseModel, ser_json_timedelta="float"):
        when: datetime
        span: timedelta

        @pydantic.field_serializer("when", when_used="json")
        def unix(self, when) -> int:
            return 1

    program = engine.compile("input", schema=Event)
    seen = program.run(Event(when=datetime(2020, 1, 1), span=timedelta(seconds=1))).value
    assert seen == {"when": "2020-01-01T00:00:00", "span": "PT1S"}
    with pytest.raises(tollgate.InputError, match="when"):
        program.run(seen | {"when": 1})


def test_the_manuals_ways_to_keep_money_exact(engine):
    model = pydantic.create_model("Priced", price=(Decimal, ...))
    program = engine.compile("input.price * 3", schema=model)
    for given in (
        model.model_validate({"price": 0.1}),
        model.model_validate_json('{"price": "0.1"}'),
        tollgate.Json('{"price": 0.1}', decimals=True),
    ):
        assert repr(program.run(given).value) == "Decimal('0.3')"


def test_the_sites_of_the_caches_are_counted_on_request(engine):
    program = engine.compile("input.sum(it => it.n)")
    vm = tollgate.Vm(program, sites=True)
    vm.run([{"n": 1}] * 5)
    [site] = [site for site in vm.sites() if site.kind == "field"]
    assert (site.line, site.state, site.hits, site.misses) == (1, "monomorphic", 4, 1)
    assert tollgate.Vm(program).sites() is None
