"""A rule, a host call and two threads, from Python, beside zen-engine, lupa and Monty.

The engines take turns in short batches, and the best batch of each counts. Every result is checked.
"""

import json
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import zen
from lupa.lua54 import LuaRuntime  # type: ignore[import-untyped]
from pydantic_monty import Monty, MontySession

import tollgate

Work = Callable[[], Any]

ROUNDS = 150
BATCH_SECONDS = 0.002
CALLS = 1000


class Rule(NamedTuple):
    """One rule in each language. zen-engine's expressions have no host functions, so there `vat` is spelled out."""

    title: str
    data: dict[str, Any]
    result: float
    tollgate: str
    zen: str
    lua: str
    monty: str


RULES = [
    Rule(
        "an order of ten items",
        {"country": "DK", "items": [{"sku": f"SKU-{n}", "qty": n + 1, "price": 2.5 * n} for n in range(10)]},
        1031.25,
        "input.items.sum(item => item.qty * item.price) * (1 + vat(input.country))",
        "sum(map(items, #.qty * #.price)) * (1 + (country == 'DK' ? 0.25 : 0.2))",
        """local net = 0
        for _, item in ipairs(input.items) do net = net + item.qty * item.price end
        return net * (1 + vat(input.country))""",
        "sum(item['qty'] * item['price'] for item in data['items']) * (1 + vat(data['country']))",
    ),
    Rule(
        "a flat dict of ten",
        {"net": 80, "country": "DK", **{f"field_{n}": f"value {n}" if n % 2 else n for n in range(8)}},
        100,
        "input.net * (1 + vat(input.country))",
        "net * (1 + (country == 'DK' ? 0.25 : 0.2))",
        "return input.net * (1 + vat(input.country))",
        "data['net'] * (1 + vat(data['country']))",
    ),
]


def vat(country: str) -> float:
    return 0.25 if country == "DK" else 0.2


def successor(number: int) -> int:
    return number + 1


def race(entrants: dict[str, Work], check: Callable[[Any], bool]) -> dict[str, float]:
    """Give the best microseconds of each."""

    def batch(work: Work, times: int) -> float:
        start = perf_counter()
        for _ in range(times):
            result = work()
        seconds = perf_counter() - start
        assert check(result), result
        return seconds / times

    sizes = {name: math.ceil(BATCH_SECONDS / min(batch(work, 1) for _ in range(3))) for name, work in entrants.items()}
    best = dict.fromkeys(entrants, math.inf)
    deadline = perf_counter() + 8
    for _ in range(ROUNDS):
        for name, work in entrants.items():
            best[name] = min(best[name], batch(work, sizes[name]) * 1e6)
        if perf_counter() > deadline:
            break
    return best


def time_rule(rule: Rule, engine: tollgate.Engine, lua: Any, monty: MontySession) -> None:
    data, program, expression = rule.data, engine.compile(rule.tollgate), zen.compile_expression(rule.zen)
    function = lua.eval(f"function(input) {rule.lua} end")
    entrants: dict[str, Work] = {
        "Tollgate": lambda: program.run(data, limit=50_000).value,
        "zen-engine": lambda: expression.evaluate(data),
        "lupa": lambda: function(lua.table_from(data, recursive=True)),
        "Monty": lambda: monty.feed_run(rule.monty, inputs={"data": data}, external_lookup={"vat": vat}),
    }
    best = race(entrants, lambda result: bool(result == rule.result))
    ours = best.pop("Tollgate")
    peers = "".join(f"  {name} {time:.2f}" for name, time in best.items())
    print(f"{rule.title}, µs: Tollgate {ours:.2f}{peers}  ratio to the fastest {ours / min(best.values()):.2f}")
    print(f"  json.dumps alone: {race({'': lambda: json.dumps(data)}, bool)['']:.2f}")


def time_calls(engine: tollgate.Engine, lua: Any, monty: MontySession) -> None:
    """Each figure includes a pass of the script's loop."""
    typed, bare = (engine.compile(f"var n = 0\nfor _ in 0..{CALLS} {{ n = {f}(n) }}\nn") for f in ("successor", "bare"))
    loop = lua.eval(f"function() local n = 0; for _ = 1, {CALLS} do n = successor(n) end; return n end")
    source = f"n = 0\nfor _ in range({CALLS}):\n    n = successor(n)\nn"
    entrants: dict[str, Work] = {
        "Tollgate": lambda: bare.run().value,
        "Tollgate, annotated": lambda: typed.run().value,
        "lupa": loop,
        "Monty": lambda: monty.feed_run(source, external_lookup={"successor": successor}),
    }
    best = race(entrants, lambda result: bool(result == CALLS))
    print("a host call, µs:" + "".join(f"  {name} {time / CALLS:.3f}" for name, time in best.items()))


def time_threads(engine: tollgate.Engine) -> None:
    program = engine.compile("var total = 0\nfor n in 0..input { total += n % 7 }\ntotal")
    passes = 21_000_000

    def two_runs(threads: int) -> float:
        with ThreadPoolExecutor(threads) as pool:
            start = perf_counter()
            assert [outcome.value for outcome in pool.map(program.run, [passes] * 2)] == [3 * passes] * 2
            return perf_counter() - start

    one, two = zip(*((two_runs(1), two_runs(2)) for _ in range(15)), strict=True)
    print(f"two long runs, ms: one thread {min(one) * 1e3:.0f}  two {min(two) * 1e3:.0f}", end="")
    print(f"  speed-up {min(one) / min(two):.2f}, and by the medians {median(one) / median(two):.2f}")


def main() -> None:
    engine, lua = tollgate.Engine(), LuaRuntime()
    engine.function(vat, price=20)
    engine.function(successor, price=20)
    engine.function("bare", lambda number: number + 1, price=20)
    lua.globals().vat, lua.globals().successor = vat, successor
    with Monty() as pool, pool.checkout(limits={"max_suspensions": 10**9}) as monty:
        for rule in RULES:
            time_rule(rule, engine, lua, monty)
        time_calls(engine, lua, monty)
    time_threads(engine)


if __name__ == "__main__":
    main()
