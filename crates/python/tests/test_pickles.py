"""A program's pickle, which is a stored format. The files in `stored` are never rewritten."""

import copy
import pickle
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from statistics import median

import pytest

import tollgate

SOURCE = """import 'tax' as tax
fn twice(n) { 2 * n }
print(plan, RATES, middle(input.nets), input.share.numerator, input.share.limit_denominator(2).denominator)
if input.nets.len() > 3 { approve(1) }
tax.on(input.nets.sum())
"""
INPUT = {"nets": [Decimal("1.10"), 2, 3], "share": Fraction(2, 5)}


def every_setting():
    engine = tollgate.Engine(prices="v1", modules={"tax": "fn on(net) { net * 1.25d }"})
    price = tollgate.Price(20, 1, 2)
    engine.function("middle", median, price=price, reply_price=3, parameters={"data": list[float]}, returns=float)
    engine.declare("approve", price=100, parameters={"amount": int}, help="Asks a person.")
    engine.declare_all({"version": 1, "constants": {"UNUSED": {"value": 1}}})
    engine.constant("RATES", {1: Decimal("0.10")})
    engine.declare_global("plan", schema={"enum": ["gold"]})
    engine.handle_type(
        Fraction, name="Share", fields={"numerator": 5, "denominator": 5}, methods={"limit_denominator": 9}
    )
    schema = {"properties": {"nets": {"items": {"type": "number"}}, "share": {"x-tollgate-handle": "Share"}}}
    return engine.compile(
        SOURCE,
        name="every.toll",
        schema=tollgate.Schema(schema, decimals=True, max_items=5),
        call_schemas={"twice": [int]},
        explain=True,
        keep_variables=True,
    )


def assert_has_every_setting(program):
    vm = tollgate.Vm(program, globals={"plan": "gold"})
    outcome = vm.run(INPUT)
    assert (outcome.value, outcome.output) == (Decimal("7.6250"), "gold {1: 0.10} 2.0 2 2\n")
    assert outcome.cost == 537
    assert (program.name, program.imports) == ("every.toll", ("tax",)) and vm.explanation().observations
    with pytest.raises(tollgate.InputError):
        vm.call("twice", "a")
    with pytest.raises(tollgate.InputError):
        vm.run(INPUT | {"nets": [1] * 6})
    vm.start(INPUT | {"nets": [1] * 4})
    assert vm.step() is None and vm.requests[0].function == "approve"


def test_a_program_pickles_with_every_setting():
    assert_has_every_setting(pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(every_setting())))))
    assert_has_every_setting(copy.deepcopy(every_setting()))


def test_the_pickles_of_format_1_load():
    stored = (Path(__file__).parent / "stored/1/every_setting.pickle").read_bytes()
    assert_has_every_setting(pickle.loads(stored))


def test_a_pickle_names_nothing_private():
    assert b"tollgate._" not in pickle.dumps(every_setting())


def test_a_later_format_is_named():
    program = tollgate.Engine().compile("1")
    with pytest.raises(ValueError, match="format 2"):
        program.__setstate__(program.__getstate__() | {"format": 2})


def test_an_outcome_pickles():
    outcome = tollgate.Engine().compile("print(1)\n[2]").run()
    assert pickle.loads(pickle.dumps(outcome)) == outcome
