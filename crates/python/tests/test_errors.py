"""How runs fail."""

import pickle
from functools import partial

import pytest

import tollgate


def failure(program, *arguments, **options):
    with pytest.raises(tollgate.Error) as caught:
        program.run(*arguments, **options)
    return caught.value


def test_an_error_has_its_place_cost_and_output(engine):
    error = failure(engine.compile("print('so far')\nfn half(n) { n % 0 }\nhalf(1)", name="a.toll"))
    assert isinstance(error, tollgate.ScriptError)
    assert (error.kind, error.file, error.line, error.output) == ("arithmetic", "a.toll", 2, "so far\n")
    assert error.cost > 0 and error.column > 1
    assert "fn half(n) { n % 0 }" in str(error) and str(error).startswith(error.message)
    assert error.trace[0].function == "half"


def test_a_compile_error_lists_its_diagnostics(engine):
    with pytest.raises(tollgate.CompileError) as caught:
        engine.compile("let total = 1\ntotl")
    [found] = caught.value.diagnostics
    assert (found.severity, found.line, found.column, found.end_column) == ("error", 2, 1, 5)
    assert "total" in found.help and "totl" in str(found)


@pytest.mark.parametrize(
    ("source", "limits", "kind"),
    [
        ("while true {}", {"limit": 1000}, "cost"),
        ("let all = []\nwhile true { all.push([1]) }", {"memory": 100_000}, "memory"),
        ("fn f(n) { 1 + f(n) }\nf(0)", {"depth": 50}, "depth"),
    ],
)
def test_each_limit_stops_a_run_and_only_that_one(engine, source, limits, kind):
    program = engine.compile(f"if input == null {{\n{source}\n}}\n(0..10000).map(n => [n]).len()")
    error = failure(program, **limits)
    assert isinstance(error, tollgate.LimitError) and error.kind == kind
    assert program.run(1).value == 10_000


def test_a_limit_is_exact(engine):
    program = engine.compile("(0..100_000).sum(n => n * n)")
    cost = program.run().cost
    assert program.run(limit=cost).cost == program.run(limit=2**70).cost == cost
    error = failure(program, limit=cost - 1)
    assert error.cost == cost - 1


def test_a_limit_must_be_a_count(engine):
    with pytest.raises(ValueError, match="limit cannot be negative"):
        engine.compile("1").run(limit=-1)
    with pytest.raises(TypeError, match="memory must be an int, not float"):
        engine.compile("1").run(memory=1e6)


def test_a_wrong_argument_is_named(engine):
    with pytest.raises(TypeError, match="expected a Program"):
        tollgate.Vm("1 + 1")
    with pytest.raises(TypeError, match="on_print"):
        engine.compile("1").run(on_print=[])
    with pytest.raises(ValueError, match="allowance"):
        engine.compile("1").estimate(allowance=-1)


def test_a_thrown_value_is_kept_and_an_error_pickles(engine):
    error = pickle.loads(pickle.dumps(failure(engine.compile("for _ in 0..2 { throw {code: 7} }"))))
    assert (type(error), error.kind, error.value, error.line) == (tollgate.ScriptError, "thrown", {"code": 7}, 1)
    assert "throw" in str(error)


def test_an_exception_is_hidden_from_the_script_and_kept_as_the_cause(engine):
    problem = RuntimeError("the password is hunter2")

    @engine.function(price=1)
    def fetch():
        raise problem

    error = failure(engine.compile("try { fetch() } catch e { print(e) }"))
    assert isinstance(error, tollgate.AbortedError) and error.__cause__ is problem
    assert "hunter2" not in str(error) and (error.output, error.line) == ("", 1)


def test_a_host_error_is_shown_to_the_script(engine):
    @engine.function(price=1)
    def fetch(key):
        raise tollgate.HostError(f"no {key}", {"status": 404})

    caught = engine.compile("try { fetch('a') } catch e { e }").run().value
    assert caught == {"kind": "host", "message": "no a", "data": {"status": 404}}
    error = failure(engine.compile("let both = [spawn(fetch, 'a'), spawn(fetch, 'b')]\nforce(both[0])"))
    assert (type(error), error.kind, error.__cause__.message) == (tollgate.ScriptError, "host", "no a")
    assert failure(engine.compile("try { fetch('a') } catch e {}\n[][0]")).__cause__ is None


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
def test_an_interrupt_in_a_host_function_goes_through_as_it_is(engine, kind):
    @engine.function(price=1)
    def maybe(now):
        if now:
            raise kind
        return "fine"

    vm = tollgate.Vm(engine.compile("try { maybe(input) } catch e { 'caught' }"))
    with pytest.raises(kind):
        vm.run(True)
    assert vm.run(False).value == "fine"


def test_printing_can_go_to_a_function_which_may_fail(engine):
    program, lines = engine.compile("print(1)\nprint(2)"), []
    assert program.run(on_print=lines.append).output == "" and lines == ["1\n", "2\n"]
    error = failure(program, on_print=lambda line: 1 / 0)
    assert error.kind == "aborted" and isinstance(error.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("name", ["limit", "memory", "depth"])
def test_none_is_no_limit_to_give(engine, name):
    program = engine.compile("1")
    takers = [
        program.run,
        tollgate.Vm(program).set_limits,
        partial(tollgate.Vm, program),
        partial(tollgate.Session, engine),
    ]
    for take in takers:
        with pytest.raises(TypeError, match=f"{name} must be an int, not NoneType"):
            take(**{name: None})
