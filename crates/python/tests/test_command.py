"""The package beside the `tollgate` command, which cargo builds."""

import json
import subprocess
from decimal import Decimal

import pytest

import tollgate


@pytest.fixture(scope="session")
def command(repository):
    build = ["cargo", "build", "--locked", "--package", "tollgate-cli", "--message-format", "json"]
    messages = subprocess.run(build, cwd=repository, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    [path] = filter(None, (json.loads(message).get("executable") for message in messages))

    def run(*arguments, input=b""):
        return json.loads(subprocess.run([path, *arguments, "--json"], input=input, capture_output=True).stdout)

    return run


def test_costs_are_those_of_the_command(engine, command, repository):
    scripts = sorted(repository.glob("tests/scripts/**/*.toll"))[::5]
    compared = 0
    for script in scripts:
        source = script.read_bytes().decode(errors="replace")
        if "import " in source or "\ufffd" in source:
            continue
        report = command("run", script, "--limit", "2000000")
        try:
            outcome = tollgate.Vm(engine.compile(source), limit=2_000_000, result="json").run()
            found = None, outcome.output, outcome.cost
        except tollgate.Error as error:
            found = error.kind, error.output, error.cost
        assert found == (report.get("error", {}).get("kind"), report["output"], report["cost"]), script
        compared += 1
    assert compared > 20


def test_the_command_replays_a_journal_from_python(engine, command, tmp_path):
    engine.function("fetch", lambda n: {"price": Decimal("1.50") * n}, price=100)
    engine.declare("approve", price=1000, parameters={"amount": None})
    source = "let total = fetch(input).price\nprint(total)\nif approve(total) { 'paid' }"
    script, journal = tmp_path / "a.toll", tmp_path / "a.journal"
    script.write_text(source)
    vm = tollgate.Vm(engine.compile(source), record=True)
    vm.start(3)
    vm.step()
    journal.write_bytes(vm.journal())
    assert [it["arguments"] for it in command("replay", script, journal)["open"]] == [[4.5]]
    vm.reply(1, True)
    outcome = vm.finish()
    journal.write_bytes(vm.journal())
    report = command("replay", script, journal)
    assert (report["value"], report["output"], report["cost"]) == ("paid", "4.50\n", outcome.cost)


def test_the_command_reads_the_declarations(engine, command, tmp_path):
    @engine.function(price=500)
    def stock(sku: str) -> bool: ...

    (tmp_path / "host.json").write_text(engine.declarations().to_json())
    report = command("estimate", "-e", "stock('mug')", "--declarations", tmp_path / "host.json")
    assert report["bound"] == engine.compile("stock('mug')").estimate().bound > 500
