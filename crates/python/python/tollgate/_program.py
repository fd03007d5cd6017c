"""A compiled script."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from . import _native, _reports, _schema
from ._errors import plain
from ._hooks import Hooks
from ._host import Host
from ._limits import DEPTH, IN_FLIGHT, LIMIT, MEMORY, SOURCE_LIMIT
from ._modules import Modules, ModulesLike, Recorded
from ._native import Outcome
from ._reports import Diagnostic, Estimate, Inspection, Report, Uses
from ._schema import Schema, SchemaLike
from ._vm import Vm

_PICKLE_FORMAT = 1


class Script(TypedDict):
    """Part of a program's pickle."""

    source: str
    name: str
    schema: Schema | None
    call_schemas: dict[str, list[Schema]]
    explain: bool
    keep_variables: bool


class Program:
    """A script and its imports, as `Engine.compile` gives them. It never changes, and threads may share it.

    It pickles as its sources and its engine's settings, and is compiled again when it is loaded.
    """

    def __init__(self) -> None:
        raise TypeError("a Program is made by `Engine.compile`")

    def _compile(self, host: Host, script: Script, source: ModulesLike | None, source_limit: int) -> None:
        modules = None if source is None else Modules(source)
        self._compiled = _native.Program(
            host.native,
            script["name"],
            script["source"],
            modules,
            source_limit,
            script["explain"],
            script["keep_variables"],
            _schema.native(script["schema"]),
            [(name, [schema._read for schema in schemas]) for name, schemas in script["call_schemas"].items()],
        )
        for name in script["call_schemas"]:
            if not self._compiled.exposes(name):
                raise plain("usage", f"`call_schemas` names `{name}`, which is no function of the script")
        self._host, self._script = host, script
        self._modules = (modules.names, modules.texts) if modules else ({}, {})
        self._idle: list[_native.Machine] = []

    @property
    def name(self) -> str:
        """What errors and traces call it."""
        return self._script["name"]

    @property
    def source(self) -> str:
        """The text of the script."""
        return self._script["source"]

    @property
    def imports(self) -> tuple[str, ...]:
        """The name of each module that it uses, directly or not."""
        return tuple(self._compiled.imports())

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """The compiler's warnings."""
        return _reports.diagnostics(json.loads(self._compiled.warnings()))

    @property
    def memory_bytes(self) -> int:
        """About how much memory it holds, as its weight in a cache."""
        return self._compiled.memory_bytes()

    @property
    def source_bytes(self) -> int:
        """The length of its script and imports."""
        return self._compiled.source_bytes()

    def run(
        self,
        input: object = None,
        *,
        limit: int = LIMIT,
        memory: int = MEMORY,
        depth: int = DEPTH,
        globals: Mapping[str, object] | None = None,
        state: object = None,
        on_print: Callable[[str], object] | None = None,
    ) -> Outcome:
        """Run the script, or raise an `Error`. Nothing of one run shows in another. The options are those of a `Vm`."""
        if globals is None and state is None and on_print is None:
            try:
                machine = self._idle.pop()
            except IndexError:
                machine = _native.Machine(self._compiled, Hooks(), None)
            return machine.run_once(input, limit, memory, depth, self._idle)
        return Vm(self, limit=limit, memory=memory, depth=depth, globals=globals, state=state, on_print=on_print).run(
            input
        )

    async def run_async(
        self,
        input: object = None,
        *,
        limit: int = LIMIT,
        memory: int = MEMORY,
        depth: int = DEPTH,
        in_flight: int = IN_FLIGHT,
        globals: Mapping[str, object] | None = None,
        state: object = None,
        on_print: Callable[[str], object] | None = None,
    ) -> Outcome:
        """Run the script under asyncio, where it can call `async def` functions and lets other tasks run."""
        vm = Vm(
            self,
            limit=limit,
            memory=memory,
            depth=depth,
            in_flight=in_flight,
            globals=globals,
            state=state,
            on_print=on_print,
        )
        return await vm.run_async(input)

    def check(self, schema: SchemaLike = None, *, result: SchemaLike = None, allowance: int | None = None) -> Report:
        """Find what is knowably wrong, without a run.

        `schema` describes the input, and is the program's own by default. `result` is what the result must fit.
        `allowance` is the most steps that the analysis may take.
        """
        wanted = _schema.native(_schema.resolve(result, self._host.handles, argument=True))
        found, is_complete, fixed = self._compiled.check(self.source, self._input(schema), wanted, allowance)
        return Report(_reports.diagnostics(json.loads(found)), is_complete, fixed)

    def estimate(self, schema: SchemaLike = None, *, allowance: int | None = None) -> Estimate:
        """Bound the cost of a run on any input that fits `schema`, which is the program's own by default."""
        return _reports.estimate(self._compiled.estimate(self._input(schema), None, allowance))

    def estimate_call(
        self, function: str, /, *arguments: SchemaLike, schema: SchemaLike = None, allowance: int | None = None
    ) -> Estimate:
        """Bound the cost of one `Vm.call`, from a schema for each argument: by default, those of `call_schemas`."""
        schemas = [_schema.required(each, self._host.handles) for each in arguments]
        call = function, [each._read for each in schemas or self._script["call_schemas"].get(function, [])]
        return _reports.estimate(self._compiled.estimate(self._input(schema), call, allowance))

    def uses(self) -> Uses:
        """Tell which parts of the input, and which host functions, it can use."""
        paths, functions = self._compiled.uses()
        return Uses(tuple(paths), tuple(functions))

    def inspect(self) -> Inspection:
        """Show what it was compiled to."""
        return Inspection(*self._compiled.inspect())

    def _input(self, schema: SchemaLike) -> _native.Schema | None:
        return _schema.native(_schema.resolve(schema, self._host.handles) or self._script["schema"])

    def __getstate__(self) -> dict[str, Any]:
        return {
            "format": _PICKLE_FORMAT,
            "engine": self._host.settings,
            "script": self._script,
            "modules": self._modules,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] != _PICKLE_FORMAT:
            raise ValueError(
                f"the program is in format {state['format']}, and this release reads up to {_PICKLE_FORMAT}"
            )
        self._compile(Host(state["engine"]), state["script"], Recorded(*state["modules"]), SOURCE_LIMIT)

    def __repr__(self) -> str:
        return f"<tollgate.Program {self.name!r}>"
