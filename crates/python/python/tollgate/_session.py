"""The engine of a console."""

from collections.abc import Callable, Mapping

from . import _native, _reports, _schema
from ._engine import Engine
from ._hooks import Hooks
from ._limits import DEPTH, IN_FLIGHT, LIMIT, MEMORY
from ._native import Outcome
from ._reports import Completions, Estimate, Inspection
from ._runner import Form, Runner, checked
from ._schema import SchemaLike


class Session(Runner):
    """Runs entries one after another, each of which sees the names that those before it defined.

    Each entry has the whole cost limit to itself. One that fails defines nothing. The options are those of a `Vm`.
    """

    _core: _native.Session

    def __init__(
        self,
        engine: Engine,
        *,
        limit: int = LIMIT,
        memory: int = MEMORY,
        depth: int = DEPTH,
        in_flight: int = IN_FLIGHT,
        globals: Mapping[str, object] | None = None,
        state: object = None,
        on_print: Callable[[str], object] | None = None,
        profile: bool = False,
        result: Form = "data",
    ) -> None:
        if not isinstance(engine, Engine):
            raise TypeError(f"expected an Engine, not {type(engine).__name__}")
        self._host, self._hooks, self._form = engine._host(), Hooks(state, on_print), checked(result)
        self._core = _native.Session(self._host.native, self._hooks, on_print is not None, profile)
        self._limits = [limit, memory, depth, in_flight]
        self.set_limits()
        for name, value in (globals or {}).items():
            self.set_global(name, value)

    def run(self, source: str) -> Outcome:
        """Compile and run an entry."""
        return self._core.run(source, self._form)

    async def run_async(self, source: str) -> Outcome:
        """As `run`, under asyncio."""
        return await self._hooks.drive(self._core.run_later(source, self._form))

    def set_input(self, input: object) -> None:
        """Bind `input` for the entries that follow."""
        self._core.set_input(input)

    @staticmethod
    def is_incomplete(source: str) -> bool:
        """Tell whether a console should ask for another line before it runs this text."""
        return _native.Session.is_incomplete(source)

    def complete(self, source: str) -> Completions:
        """Tell what the last word of a text could become."""
        start, words = self._core.complete(source)
        return Completions(len(source.encode()[:start].decode()), tuple(words))

    def help(self, name: str) -> str:
        """Describe a builtin, a host function, or a name that an entry has defined."""
        return self._core.help(name)

    def estimate(self, source: str, schema: SchemaLike = None) -> Estimate:
        """Bound the cost of an entry, which is neither run nor kept."""
        return _reports.estimate(
            self._core.estimate(source, _schema.native(_schema.resolve(schema, self._host.handles)))
        )

    def inspect(self, source: str) -> Inspection:
        """Show what an entry would be compiled to."""
        return Inspection(*self._core.inspect(source))
