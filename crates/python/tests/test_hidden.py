"""On no path does a script, or a prompt, get the fields that a type of handle does not list."""

import enum
import pickle
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy
import pydantic
import pytest

import tollgate


@dataclass(frozen=True)
class User:
    name: str
    password: str


class Account(pydantic.BaseModel):
    name: str
    password: str


class Plain:
    name = "ada"


ADA = User("ada", "hunter2")


class Staff(enum.Enum):
    BOSS = ADA


def holder(kind, default=...):
    return pydantic.create_model("Holder", __config__={"arbitrary_types_allowed": True}, it=(kind, default))


class Computed(pydantic.BaseModel):
    @pydantic.computed_field
    def it(self) -> Any:
        return ADA


class Serialized(pydantic.BaseModel):
    it: int = 0

    @pydantic.field_serializer("it")
    def look_up(self, it):
        return [ADA]


class Wrapped(pydantic.BaseModel):
    next: "Wrapped | None" = None

    @pydantic.model_serializer(mode="wrap")
    def add(self, dump):
        return dump(self) | {"user": ADA}


@dataclass(slots=True)
class Slotted:
    it: Annotated[int, pydantic.PlainSerializer(lambda _: ADA)] = 0


@pytest.fixture
def engine(engine):
    for kind in (User, Account, Plain):
        engine.handle_type(kind, fields={"name": 1})
    return engine


@pytest.mark.parametrize(
    "model",
    [
        holder(User)(it=ADA),
        holder(Account)(it=Account(name="ada", password="hunter2")),
        holder(Any)(it={"all": [(ADA,)]}),
        holder(Serialized | int)(it=Serialized()),
        holder(Annotated[int, pydantic.PlainSerializer(lambda _: ADA)])(it=1),
        pydantic.RootModel[frozenset[User]]({ADA}),
        pydantic.create_model("Open", __config__={"extra": "allow"})(it=ADA),
        Computed(),
        Serialized(),
        Wrapped(next=Wrapped()),
        holder(list[Slotted])(it=[Slotted()]),
        holder(Computed | Slotted | None)(it=Slotted()),
        pydantic.RootModel[Annotated[int, pydantic.PlainSerializer(lambda _: ADA)]](1),
    ],
)
def test_a_model_never_takes_a_handle_apart(engine, model):
    with pytest.raises(tollgate.InputError, match=r"input\[0\]: a pydantic model cannot hold the handle"):
        engine.compile("input").run([model])


def test_a_model_may_hold_a_handle_that_it_leaves_whole_or_out(engine):
    plain, program = Plain(), engine.compile("input")
    assert engine.compile("input.it", schema=holder(Plain)).run(holder(Plain)(it=plain)).value is plain
    assert program.run(holder(User, pydantic.Field(exclude=True))(it=ADA)).value == {}
    named = holder(Annotated[int, pydantic.PlainSerializer(lambda _: ADA.name)])
    assert program.run(holder(named | int)(it=named(it=1))).value == {"it": {"it": "ada"}}
    assert program.run(holder(Staff)(it=Staff.BOSS)).value["it"] is ADA


def test_each_way_into_a_run_gives_a_handle_or_an_error(engine):
    engine.declare_global("me")
    engine.declare("ask", price=1)
    engine.function("get", lambda: given, price=1)
    program = engine.compile("var kept = null\nfn all(it) { [input, me, get(), kept, it, ask()] }")
    for given in ([ADA], numpy.array([ADA]), {ADA}):
        vm = tollgate.Vm(program, globals={"me": given})
        vm.load(given)
        vm.set_variable("kept", given)
        vm.start_call("all", given)
        vm.step()
        for give, place in [(vm.reply, vm.requests[0]), (vm.set_variable, "kept")]:
            with pytest.raises(tollgate.Error, match="cannot hold the handle"):
                give(place, holder(User)(it=ADA))
        vm.reply(vm.requests[0], given)
        assert vm.step().value == [[ADA]] * 6


def test_the_data_of_an_error_holds_no_handle(engine):
    def deny():
        raise tollgate.HostError("no", data=[ADA])

    engine.function("deny", deny, price=1)
    caught = engine.compile("try { deny() } catch e { e }").run().value
    assert "`User` is a handle" in caught["message"] and caught.get("data") is None


@pytest.mark.parametrize("value", [ADA, {"all": [ADA]}, Staff.BOSS, holder(User)(it=ADA), Serialized()])
def test_a_constant_holds_no_handle_whichever_comes_first(engine, value):
    with pytest.raises(tollgate.InputError, match="handle"):
        engine.constant("ME", value)
    later = tollgate.Engine()
    later.constant("ME", value)
    with pytest.raises(ValueError, match="the constant `ME`"):
        later.handle_type(User)


@pytest.mark.parametrize(
    "schema",
    [
        tollgate.Schema.from_sample([ADA]),
        tollgate.Schema(tollgate.Schema(list[User]), max_items=3),
        holder(User),
        Staff,
        Literal[Staff.BOSS],
        holder(Staff),
    ],
)
def test_no_schema_describes_a_handle_as_data(engine, schema):
    engine.declare_global("me", schema=schema)
    with pytest.raises((TypeError, tollgate.InputError), match="handle"):
        engine.declarations()


def test_a_default_is_not_declared(engine):
    model = pydantic.create_model("Pair", one=(User, ADA), other=(User, pydantic.Field(ADA, examples=[ADA])))
    engine.function("greet", lambda pair, user=ADA: pair.one.name, price=1, parameters={"pair": model})
    declared = engine.declarations()
    assert not any(word in str(declared) + declared.to_json() for word in ("password", "hunter2"))
    assert engine.compile("greet({one: input})").run(User("bo", "")).value == "bo"


def test_a_refused_argument_is_not_quoted(engine):
    engine.function("f", lambda it: 1, price=1, parameters={"it": dict[int, enum.Enum("Size", "S")]})
    message = engine.compile("try { f({1: input}) } catch e { e.message }").run(ADA).value
    assert message == "`f`, it: expected a value of Size"


def test_a_class_whose_name_is_taken_does_not_become_data(engine):
    engine.handle_type(Plain, name="User")
    program = pickle.loads(pickle.dumps(engine.compile("input")))
    with pytest.raises(tollgate.InputError, match="was a handle"):
        program.run(ADA)


def test_a_type_that_is_declared_without_its_class_does_not_become_data(engine):
    other = tollgate.Engine()
    other.declare_all(engine.declarations())
    with pytest.raises(tollgate.InputError, match="needs `handle_type`"):
        other.compile("input.password").run(ADA)
    with pytest.raises(tollgate.InputError, match="needs `handle_type`"):
        pickle.loads(pickle.dumps(other.compile("input.password"))).run(ADA)
    with pytest.raises(tollgate.InputError, match="needs `handle_type`"):
        other.constant("ADMIN", ADA)
    other.handle_type(User, fields={"name": 1})
    assert other.compile("input.name").run(ADA).value == "ada"
