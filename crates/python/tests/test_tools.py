"""Async functions, stepping and journals."""

import asyncio
import gc
import pickle
import threading
import weakref
from datetime import date
from decimal import Decimal

import pytest

import tollgate

FAN_OUT = "input.map(n => spawn(double, n)).map(force)"


def test_spawned_calls_overlap_and_cost_what_plain_ones_do(engine):
    async def main():
        started, all_started = [], asyncio.Event()

        @engine.function(price=100)
        async def double(n: int):
            started.append(n)
            if len(started) == 3:
                all_started.set()
            await all_started.wait()
            return 2 * n

        return await asyncio.wait_for(engine.compile(FAN_OUT).run_async([1, 2, 3]), 120)

    outcome = asyncio.run(main())
    engine.function("double", lambda n: 2 * n, price=100)
    assert outcome.value == [2, 4, 6] and outcome == engine.compile(FAN_OUT).run([1, 2, 3])


def test_calls_in_flight_are_limited(engine):
    counts = [0]

    @engine.function(price=1)
    async def double(call: tollgate.Call, n):
        call.state.append(call.state[-1] + 1)
        for _ in range(5):
            await asyncio.sleep(0)
        call.state.append(call.state[-1] - 1)

    asyncio.run(engine.compile(FAN_OUT).run_async(list(range(20)), in_flight=3, state=counts))
    assert max(counts) == 3


def test_an_async_function_fails_as_a_plain_one_does(engine):
    @engine.function(price=1)
    async def fetch(is_shown):
        raise tollgate.HostError("gone", 404) if is_shown else KeyError("secret")

    program = engine.compile("try { fetch(input) } catch e { e.data }")
    assert asyncio.run(program.run_async(True)).value == 404
    with pytest.raises(tollgate.AbortedError) as error:
        asyncio.run(program.run_async(False))
    assert isinstance(error.value.__cause__, KeyError)
    with pytest.raises(tollgate.UsageError, match="run_async"):
        program.run(True)


@pytest.mark.parametrize("how", ["task", "vm", "thread", "failure"])
def test_no_call_outlives_its_run(engine, how):
    async def main():
        started, ended = asyncio.Event(), []

        @engine.function(price=1)
        async def forever():
            try:
                started.set()
                await asyncio.Event().wait()
            finally:
                ended.append(True)

        @engine.function(price=1)
        async def go_on():
            await (started if how == "failure" else asyncio.Event()).wait()

        vm = tollgate.Vm(engine.compile("if input { spawn(forever); go_on(); throw 1 }\n7"))
        task = asyncio.create_task(vm.run_async(True))
        await started.wait()
        {"task": task.cancel, "vm": vm.cancel, "thread": threading.Thread(target=vm.cancel).start, "failure": int}[
            how
        ]()
        expected = {"task": asyncio.CancelledError, "failure": tollgate.ScriptError}.get(how, tollgate.CancelledError)
        with pytest.raises(expected):
            await task
        assert ended == [True] and len(asyncio.all_tasks()) == 1
        assert (await vm.run_async(False)).value == 7

    asyncio.run(main())


def test_a_cancelled_run_leaves_nothing_behind(engine):
    class State: ...

    async def main(state):
        started = asyncio.Event()

        @engine.function(price=1)
        async def forever(call: tollgate.Call):
            started.set()
            await asyncio.Event().wait()

        task = asyncio.create_task(engine.compile("forever()").run_async(state=state))
        await started.wait()
        task.cancel()
        await asyncio.wait([task])
        return weakref.ref(state)

    watch = asyncio.run(main(State()))
    gc.collect()
    assert watch() is None


def test_a_busy_script_lets_other_tasks_run(engine):
    async def main():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(engine.compile("while true {}").run_async(limit=2**64), 0.01)

    asyncio.run(main())


def test_a_run_in_steps_is_the_same_run(engine):
    program = engine.compile("print('go')\n(0..100_000).sum(n => n % 7)")
    vm, steps = tollgate.Vm(program), 1
    vm.start()
    while (outcome := vm.step(150_000)) is None:
        assert not vm.is_waiting and 150_000 * steps <= vm.cost < 151_000 * steps
        steps += 1
    assert outcome == program.run() and steps > 2
    with pytest.raises(tollgate.UsageError):
        vm.step()


def test_the_host_answers_requests_in_any_order(engine):
    @engine.declare(price=100)
    def double(n: int) -> int: ...

    vm = tollgate.Vm(engine.compile("input.map(n => spawn(double, n)).map(it => try { force(it) } catch e { e.data })"))
    vm.start([1, 2])
    assert vm.step() is None and vm.is_waiting
    first, second = vm.requests
    assert (second.id, second.function, second.arguments, second.line) == (1, "double", (2,), 1)
    with pytest.raises(tollgate.Error, match="neither data"):
        vm.reply(second, object())
    vm.reply(second, 4)
    vm.fail(first.id, tollgate.HostError("no", 404))
    with pytest.raises(tollgate.UsageError):
        vm.reply(second, 4)
    assert vm.step().value == [404, 4]

    vm.start([1, 2])
    vm.step()
    vm.fail(0, OSError("down"))
    with pytest.raises(tollgate.UsageError):
        vm.reply(1, 4)
    with pytest.raises(tollgate.AbortedError) as error:
        vm.step()
    assert isinstance(error.value.__cause__, OSError) and [it.id for it in error.value.open_requests] == [0, 1]
    with pytest.raises(tollgate.UsageError, match=r"Vm\.step"):
        vm.run([1])


def test_a_saved_run_goes_on_in_another_vm(engine):
    calls = []
    engine.function("note", lambda: calls.append(1), price=5)
    engine.declare("approve", price=100, parameters={"amount": int})
    program, parts = engine.compile("note()\nif approve(input) { input } else { 0 }"), []
    vm = tollgate.Vm(program, on_journal=parts.append)
    vm.start(250)
    vm.step()
    saved = vm.journal()
    assert saved == b"".join(parts)
    vm.reply(1, True)

    later = tollgate.Vm(program)
    later.restore(saved)
    [request] = later.requests
    later.reply(request, True)
    assert request.is_restored and later.step() == vm.step() and calls == [1]

    torn = tollgate.Journal(saved[:-1])
    assert torn.is_torn and saved.startswith(bytes(torn))
    with pytest.raises(tollgate.JournalError):
        tollgate.Vm(engine.compile("1")).restore(saved)
    with pytest.raises(tollgate.JournalError):
        tollgate.Journal(b"{}")
    with pytest.raises(tollgate.UsageError, match="record=True"):
        tollgate.Vm(program).journal()


def test_a_cancelled_task_leaves_a_run_that_can_be_restored(engine):
    async def main():
        calls, hanging = [], asyncio.Event()

        @engine.function(price=1)
        async def fetch(n):
            calls.append(n)
            if calls == [1, 2]:
                hanging.set()
                await asyncio.Event().wait()
            return n

        vm = tollgate.Vm(engine.compile("fetch(1) + fetch(2)"), record=True)
        task = asyncio.create_task(vm.run_async())
        await hanging.wait()
        task.cancel()
        await asyncio.wait([task])
        vm.restore(vm.journal())
        assert (await vm.finish_async()).value == 3 and calls == [1, 2, 2]

    asyncio.run(main())


def test_ctrl_c_in_a_tool_leaves_a_stored_journal_open(engine):
    answers = [7]

    @engine.function(price=1)
    def fetch():
        if len(answers) == 1:
            answers.append(7)
            raise KeyboardInterrupt
        return 7

    program, parts = engine.compile("fetch()"), []
    with pytest.raises(KeyboardInterrupt):
        tollgate.Vm(program, on_journal=parts.append).run()
    vm = tollgate.Vm(program)
    vm.restore(b"".join(parts))
    assert vm.finish().value == 7


def test_the_journals_that_rust_wrote_restore_and_a_stored_request_answers(repository):
    folder = repository / "crates/tollgate/tests/stored/journals/1"
    waiting, ended = (tollgate.Journal((folder / f"{name}.journal").read_bytes()) for name in ("waiting", "ended"))
    engine = tollgate.Engine(prices=ended.prices)
    engine.declare_all(ended.declarations())
    vm = tollgate.Vm(engine.compile((folder / "every_entry.toll").read_text("utf-8")), result="literal")
    vm.restore(waiting)
    assert [(it.function, it.arguments) for it in vm.requests] == [("echo", ("approve",))]
    vm.reply(pickle.loads((repository / "crates/python/tests/stored/1/request.pickle").read_bytes()), None)
    assert vm.requests == []
    vm.restore(ended)
    outcome = vm.finish()
    assert f"{outcome.output}{outcome.value}\n{outcome.cost}\n" == (folder / "ended.txt").read_text("utf-8")
    assert vm.journal() == bytes(ended)


def waiting(program, input, **options):
    vm = tollgate.Vm(program, **options)
    vm.start(input)
    assert vm.step() is None
    return vm


def test_a_request_answers_only_its_own_call(engine):
    engine.declare("approve", price=1)
    program = engine.compile("if approve() { input } else { 0 }")
    first, other = waiting(program, 1, record=True), waiting(program, 999, record=True)
    [request], saved = pickle.loads(pickle.dumps(first.requests)), first.journal()
    restored = tollgate.Vm(program)
    restored.restore(other.journal())
    first.start(1)
    first.step()
    for vm in (other, restored, first):
        with pytest.raises(tollgate.UsageError, match="another run"):
            vm.reply(request, True)
        with pytest.raises(tollgate.UsageError, match="another run"):
            vm.fail(request, tollgate.HostError("no"))
        assert len(vm.requests) == 1
    restored.restore(saved)
    restored.restore(restored.journal())
    restored.reply(request, True)
    assert restored.step().value == 1


def test_a_request_of_a_run_that_began_alike_and_went_another_way_is_refused(engine):
    engine.declare("ask", price=1, parameters={"n": int})
    program = engine.compile("ask(ask(0))")
    vms = [waiting(program, None, record=True) for _ in range(2)]
    for answer, vm in enumerate(vms):
        vm.reply(0, answer)
        vm.step()
    vms[1].restore(vms[1].journal())
    with pytest.raises(tollgate.UsageError, match="another run"):
        vms[1].reply(vms[0].requests[0], 1)


def test_a_request_has_the_types_and_defaults_of_its_stub(engine):
    @engine.declare(price=1)
    def ask(n: Decimal, day: date, most: int = 3, *more) -> int: ...

    calls = "[() => ask(1, 'soon'), () => ask(1, '2020-01-01', 1, {1: 1, true: 2}), () => ask(0.1, '2020-01-01')]"
    vm = waiting(engine.compile(calls + ".map(call => try { call() } catch e { e.kind })"), None)
    [request] = vm.requests
    assert vm.is_waiting and request.arguments == (Decimal("0.1"), date(2020, 1, 1), 3)
    vm.reply(request, 7)
    assert vm.step().value == ["host", "host", 7]


def test_finishing_a_run_that_must_wait_loses_nothing(engine):
    engine.declare("approve", price=1)
    vm = tollgate.Vm(engine.compile("approve()"))
    vm.start()
    for finish in (vm.finish, vm.finish, lambda: asyncio.run(vm.finish_async())):
        with pytest.raises(tollgate.UsageError, match="waits for an answer"):
            finish()
    with pytest.raises(tollgate.InputError):
        vm.start(object())
    vm.reply(vm.requests[0], 7)
    assert vm.finish().value == 7


def test_a_restored_async_run_outlives_the_wrong_way_to_go_on(engine):
    @engine.function(price=1)
    async def fetch():
        return 7

    parts, notes = [], []
    engine.function("note", lambda: notes.append("once"), price=1)
    vm = tollgate.Vm(engine.compile("note()\nfetch()"), on_journal=parts.append)
    vm.start()
    vm.restore(vm.journal())
    for go_on in (vm.finish, vm.step):
        with pytest.raises(tollgate.UsageError, match="run_async"):
            go_on()
    assert asyncio.run(vm.finish_async()).value == 7
    assert b"".join(parts) == vm.journal() and notes == ["once"]


@pytest.mark.parametrize("option", ["on_print", "on_journal"])
def test_a_sink_cannot_be_async(engine, option):
    async def sink(part): ...

    program = engine.compile("print(1)")
    with pytest.raises(TypeError, match=option):
        tollgate.Vm(program, **{option: sink})
    with pytest.raises(tollgate.Error) as caught:
        tollgate.Vm(program, **{option: lambda part: sink(part)}).run()
    assert "never awaited" in str(caught.value.__cause__)
