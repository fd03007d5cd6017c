"""The size of Monty's dump and the time to load it, for the runs of `benches/journals.rs`."""

from statistics import median
from time import perf_counter

from pydantic_monty import FunctionSnapshot, Monty

SOURCE = """
orders = [fetch(i) for i in range(calls)]
work = 0
for i in range(passes):
    work += i % 7
approve(sum(order['total'] for order in orders) + work)
"""

CASES = [("3 replies", 3, 0), ("900 replies", 900, 0), ("a million passes", 3, 1_000_000)]


def dump(pool: Monty, calls: int, passes: int) -> bytes:
    """Take a run up to its call of `approve`, and save it."""
    with pool.checkout() as session:
        at = session.feed_start(SOURCE, inputs={"calls": calls, "passes": passes})
        for number in range(calls):
            assert isinstance(at, FunctionSnapshot)
            at = at.resume({"return_value": {"id": number, "customer": f"customer {number}", "total": 25}})
        assert isinstance(at, FunctionSnapshot)
        assert at.function_name == "approve"
        return at.dump()


def load_time(pool: Monty, saved: bytes) -> float:
    """Give the microseconds of one load, into a worker that is ready for it."""
    with pool.checkout() as session:
        start = perf_counter()
        session.load_snapshot(saved)
        return (perf_counter() - start) * 1e6


def main() -> None:
    """Print a row for each case."""
    print(f"{'after':18}{'bytes':>8}{'load, µs':>14}")
    with Monty() as pool:
        for name, calls, passes in CASES:
            saved = dump(pool, calls, passes)
            print(f"{name:18}{len(saved):8}{median(load_time(pool, saved) for _ in range(500)):14.1f}")


if __name__ == "__main__":
    main()
