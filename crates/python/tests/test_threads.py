"""The GIL, cancelling and Ctrl-C. Nothing here is timed: a run that failed to yield would never end."""

import _thread
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import tollgate

ENDLESS = {
    "alone": "started()\nwhile true {}",
    "calling": "started()\nwhile true { size('') }",
    "printing": "started()\nwhile true { print(1) }",
}


@pytest.fixture
def started(engine):
    event = threading.Event()
    engine.function("started", event.set, price=1)
    # This runs no bytecode, so it never offers the GIL itself.
    engine.function("size", len, price=1)
    return event


def when(event, act):
    thread = threading.Thread(target=lambda: (event.wait(), act()))
    thread.start()
    return thread


def test_threads_share_a_program(engine):
    engine.function("double", lambda n: 2 * n, price=1)
    program = engine.compile("(0..input).sum(n => if n % 5000 == 0 { double(n) } else { n })")
    inputs = [10, 50_000] * 40
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(program.run, inputs)) == [program.run(10), program.run(50_000)] * 40


@pytest.mark.parametrize("source", ENDLESS.values(), ids=ENDLESS)
def test_another_thread_runs_meanwhile_and_can_cancel(engine, started, source):
    vm, refusals = tollgate.Vm(engine.compile(source), limit=2**64, on_print=len), []

    def interfere():
        try:
            vm.run()
        except tollgate.UsageError as error:
            refusals.append(error)
        vm.cancel()

    thread = when(started, interfere)
    with pytest.raises(tollgate.CancelledError):
        vm.run()
    thread.join()
    assert len(refusals) == 1


def test_a_late_cancel_stops_nothing(engine):
    vm = tollgate.Vm(engine.compile("1"))
    vm.run()
    vm.cancel()
    assert vm.run().value == 1


@pytest.mark.parametrize("source", ENDLESS.values(), ids=ENDLESS)
@pytest.mark.parametrize("way", ["program", "session"])
def test_ctrl_c_stops_a_run(engine, started, source, way):
    options = {"limit": 2**64, "on_print": len}
    session, program = tollgate.Session(engine, **options), engine.compile(source)
    with pytest.raises(KeyboardInterrupt):
        when(started, _thread.interrupt_main)
        session.run(source) if way == "session" else program.run(**options)
    assert session.run("1").value == 1
