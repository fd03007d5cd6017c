"""Plugins, callbacks, handles, sessions, and what keeps what alive."""

import asyncio
import gc
import weakref
from dataclasses import dataclass

import pytest

import tollgate


@dataclass
class Entity:
    health: int
    secret: str = "hidden"

    @property
    def world(self) -> "World":
        return WORLD

    def heal(self, call: tollgate.Call, by: int = 1) -> None:
        """Add to its health."""
        call.charge(by)
        self.health += by


class Troll(Entity):
    def heal(self, call, by=1):
        self.health += 2 * by


class World:
    def weakest(self, *entities: Entity) -> Entity:
        return min(entities, key=lambda entity: entity.health)


WORLD = World()


@pytest.fixture
def game(engine):
    engine.handle_type(Entity, fields={"health": 20, "world": 20}, methods={"heal": 40})
    engine.handle_type(World, methods={"weakest": 40})
    return engine


def loaded(engine, source, input=None, **options):
    vm = tollgate.Vm(engine.compile(source), **options)
    vm.load(input)
    return vm


def test_a_plugin_keeps_its_variables(engine):
    vm = loaded(engine, "var total = 0\nfn add(n) { total += n; total }")
    assert [vm.call("add", n).value for n in (40, 2)] == [40, 42]
    vm.set_variable("total", 1)
    assert (vm.functions, vm.variables, vm.variable("total")) == (["add"], ["total"], 1)
    with pytest.raises(tollgate.UsageError, match="did you mean `add`"):
        vm.call("ad")
    vm.set_limits(limit=1)
    with pytest.raises(tollgate.LimitError):
        vm.call("add", 1)


def test_a_callback_is_called_like_a_function(engine):
    handlers = []
    engine.function("on", lambda event: handlers.append(event["do"]), price=1)
    vm = loaded(engine, "var hp = 10\non({do: damage => { hp -= damage; hp }})")
    [handler] = handlers
    assert handler(3) == 7 and vm.call(handler, 1).value == 6 and not handler.is_stale
    vm.load()
    with pytest.raises(tollgate.UsageError):
        handler(1)
    del vm
    gc.collect()
    assert handlers[1].is_stale and engine.compile("n => n").run().value.is_stale
    with pytest.raises(tollgate.UsageError):
        handlers[1](1)


def test_a_handle_has_only_what_is_declared(game):
    hero, troll = Entity(1), Troll(5)
    source = "input[1].heal(3)\n[input[0].world.weakest(input[0], input[1]), type(input[1]), input[0] == input[2]]"
    weakest, *rest = game.compile(source).run([hero, troll, hero]).value
    assert weakest is hero and rest == ["Entity", True] and troll.health == 11
    for source in [
        "input.secret",
        "input.__class__",
        "input.health = 9",
        "to_json(input)",
        "input.world.weakest({health: 0})",
    ]:
        with pytest.raises(tollgate.ScriptError):
            game.compile(source).run(hero)


def test_checks_and_declarations_know_a_handles_members(game):
    assert "health" in game.compile("input.world.weakest(input).helth").check(Entity).diagnostics[0].help
    assert "Add to its health." in str(game.declarations()) and "secret" not in str(game.declarations())
    assert game.compile("input.health + 1", schema=Entity).run(Entity(1)).value == 2
    with pytest.raises(TypeError, match="no method `fly`"):
        game.handle_type(Entity, methods={"fly": 1})


def test_a_revoked_handle_is_stale(game):
    hero = Entity(1)
    vm = loaded(game, "let it = input\nfn read() { try { it.health } catch e { e.kind } }", hero)
    assert vm.call("read").value == 1
    vm.revoke(hero)
    assert vm.call("read").value == "value"


def test_an_async_function_takes_handles(game):
    @game.function(price=1)
    async def rest(entity: Entity) -> Entity:
        return entity

    assert asyncio.run(game.compile("rest(input) == input").run_async(Entity(1))).value is True


def test_an_object_goes_when_the_script_lets_go(game):
    vm, hero = loaded(game, "var kept = null\nfn keep(it) { kept = it }"), Entity(1)
    watch = weakref.ref(hero)
    vm.call("keep", hero)
    program = game.compile("input.health")
    program.run(hero)
    del hero
    vm.collect()
    assert watch() is not None
    vm.call("keep", None)
    vm.collect()
    assert watch() is None


def test_a_long_lived_plugin_does_not_hoard_objects(game):
    vm, alive = loaded(game, "fn look(it) { it.health }"), weakref.WeakValueDictionary()
    for number in range(50_000):
        vm.call("look", alive.setdefault(number, Entity(number)))
    assert len(alive) < 25_000


def test_cycles_through_the_host_are_collected():
    class Host:
        def __init__(self):
            self.engine = tollgate.Engine(modules=self.load)
            self.engine.function("on", self.on, price=1)
            self.engine.handle_type(Host)
            self.engine.declare_global("me")
            self.program = self.engine.compile("let kept = [input, me]\non(() => kept)")
            self.program.run()
            options = {"state": self, "globals": {"me": self}, "on_print": self.on}
            self.vm, self.session = tollgate.Vm(self.program, **options), tollgate.Session(self.engine, **options)
            self.session.set_input(self)
            self.outcome = self.vm.run(self)

        def on(self, callback):
            self.callback = callback
            return self

        def load(self, name): ...

    watch = weakref.ref(Host())
    gc.collect()
    assert watch() is None


def test_an_event_comes_during_a_long_call(engine):
    vm = loaded(engine, "var stop = false\nfn work() { while !stop {}; 'done' }\nfn halt() { stop = true }")
    vm.start_call("work")
    assert vm.step(1000) is None
    vm.set_aside()
    vm.call("halt")
    vm.take_up()
    assert vm.finish().value == "done"


def test_a_reload_keeps_variables_handles_and_settings(game):
    game.declare_global("step")
    source = "var hero = input\nvar n = 0\nvar f = [x => x + n]\nfn go(it) { f; n += step%s; print(n); hero == it }"
    hero, lines = Entity(1), []
    vm = loaded(game, source % "", hero, globals={"step": 1}, on_print=lines.append)
    vm.call("go", hero)
    with pytest.raises(tollgate.ScriptError):
        vm.reload(game.compile("throw 1"))
    vm.call("go", hero)
    newer = game.compile(source % " * 10")
    assert [loss.name for loss in vm.reload(newer).value] == ["f"] and vm.program is newer
    assert vm.call("go", hero).value is True and lines == ["1\n", "2\n", "12\n"]
    asyncio.run(vm.reload_async(newer))
    assert asyncio.run(vm.call_async("go", hero)).value is True and lines[-1] == "22\n"


def test_a_failed_reload_leaves_a_paused_call_as_it_was(engine):
    vm = loaded(engine, "fn work() { (0..10_000).sum(n => n) }")
    expected = vm.call("work")
    vm.start_call("work")
    vm.step(500)
    with pytest.raises(tollgate.ScriptError):
        vm.reload(engine.compile("throw 1"))
    assert vm.finish() == expected


def test_a_session_keeps_names_between_entries():
    engine = tollgate.Engine(modules={"tax": "let rate = 2"})

    @engine.function(price=1)
    async def later(n):
        return n

    session = tollgate.Session(engine, limit=5_000_000, result="literal")
    session.set_input(40)
    session.run("import 'tax' as tax\nlet größe = input")
    with pytest.raises(tollgate.LimitError):
        session.run("while true {}")
    with pytest.raises(tollgate.UsageError, match="async"):
        session.run("later(1)")
    assert asyncio.run(session.run_async("[later(größe) + tax.rate]")).value == "[42]"
    assert session.complete("'é' + grö") == tollgate.Completions(6, ("größe",))
    assert session.is_incomplete("[1,") and "sqrt" in session.help("sqrt") and session.estimate("1 + 1").bound


def test_a_callback_leaves_a_paused_call_as_it_was(engine):
    handlers = []
    engine.function("on", lambda handler: handlers.append(handler), price=1)
    engine.declare("ask", price=1)
    vm = loaded(engine, "on(n => 6 / n)\nfn long() { (0..1000).sum(n => n) + ask() }")
    vm.start_call("long")
    assert vm.step(100) is None and handlers[0](2) == 3 and vm.step() is None
    [request] = vm.requests
    with pytest.raises(tollgate.ScriptError):
        handlers[0](0)
    assert vm.is_waiting
    vm.reply(request, 500)
    assert vm.step().value == 500_000 and handlers[0](3) == 2
