"""One instance of a program."""

import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from . import _native, _reports
from ._errors import Error, UsageError, plain
from ._hooks import Hooks
from ._journal import Journal
from ._limits import DEPTH, IN_FLIGHT, LIMIT, MEMORY
from ._native import Callback, Outcome
from ._reports import Explanation, Loss, Request, Site
from ._requests import Requests
from ._runner import Form, Runner, checked

if TYPE_CHECKING:
    from ._program import Program

_UNANSWERED = "the run waits for an answer: `reply` to its `requests`, and go on by `Vm.step`"


class Vm(Runner):
    """Runs one program: to keep it loaded as a plugin, or to step, save, profile or explain a run.

    Each run or call has the whole of the limits: `limit` units, `memory` bytes, calls `depth` deep, and `in_flight`
    open calls of host functions.

    `globals` are the values of the engine's globals, and `state` is for its functions. `on_print` gets each line, with
    its end, in place of `Outcome.output`. With `record`, each run has a journal, and `on_journal` gets each new part of
    that. `result` is the form of values: Python's "data", "json" text, or the language's "literal" text.

    It does one thing at a time. While it runs, all but `cancel`, `revoke` and `state` raise `UsageError`.
    """

    _core: _native.Machine

    def __init__(
        self,
        program: "Program",
        *,
        limit: int = LIMIT,
        memory: int = MEMORY,
        depth: int = DEPTH,
        in_flight: int = IN_FLIGHT,
        globals: Mapping[str, object] | None = None,
        state: object = None,
        on_print: Callable[[str], object] | None = None,
        record: bool = False,
        on_journal: Callable[[bytes], object] | None = None,
        profile: bool = False,
        sites: bool = False,
        result: Form = "data",
    ) -> None:
        self._hooks = Hooks(state, on_print, on_journal)
        self._hooks.vm = weakref.ref(self)
        self._limits = [limit, memory, depth, in_flight]
        self._watches = on_print is not None, on_journal is not None, bool(record), bool(profile), bool(sites)
        self._form = checked(result)
        self._is_waiting = self._may_have_paused_call = False
        self._requests: Requests | None = None
        self._restored: bytes | None = None
        self._program, self._core = program, self._machine(program, None)
        for name, value in (globals or {}).items():
            self.set_global(name, value)

    def _machine(self, program: "Program", elder: _native.Machine | None) -> _native.Machine:
        if not hasattr(program, "_compiled"):
            raise TypeError(f"expected a Program, from `Engine.compile`, not {type(program).__name__}")
        machine = _native.Machine(program._compiled, self._hooks, elder)
        machine.set_limits(self._limits)
        machine.watch(self._watches)
        for name in self._hooks.globals:
            # The engine of a new version need not have each global.
            with suppress(UsageError):
                machine.set_global(name)
        return machine

    @property
    def program(self) -> "Program":
        """The program that it runs."""
        return self._program

    @property
    def cost(self) -> int:
        """What the run or call that is paused, or else the last, has cost."""
        return self._core.cost()

    # At one go

    def run(self, input: object = None) -> Outcome:
        """Run the script afresh. Its functions can then be called."""
        self.start(input)
        return self._core.finish(self._form)

    def load(self, input: object = None) -> Outcome:
        """Run the script for the sake of its functions, and ignore its result."""
        self.start(input)
        return self._core.finish("ignored")

    def call(self, function: str | Callback, /, *arguments: object) -> Outcome:
        """Call a top-level function of the loaded script, or a callback. The script's variables are kept."""
        self._core.start_call(function, arguments)
        self._is_waiting = False
        return self._core.finish(self._form)

    def reload(self, program: "Program", input: object = None) -> Outcome:
        """Load a new version, and give its variables their old values. If that fails, the old version goes on.

        The outcome's value is a list with a `Loss` for each variable that was not kept.
        """
        with self._reloading(program) as losses:
            loaded = self.load(input)
        return Outcome(losses, loaded.cost, loaded.output, loaded.peak_memory)

    # Under asyncio

    async def run_async(self, input: object = None) -> Outcome:
        """As `run`. It can call `async def` functions, lets other tasks run, and stops if its task is cancelled."""
        self.start(input)
        return await self._hooks.drive(self._core.finish_later(self._form))

    async def load_async(self, input: object = None) -> Outcome:
        """As `load`, under asyncio."""
        self.start(input)
        return await self._hooks.drive(self._core.finish_later("ignored"))

    async def call_async(self, function: str | Callback, /, *arguments: object) -> Outcome:
        """As `call`, under asyncio."""
        self.start_call(function, *arguments)
        return await self._hooks.drive(self._core.finish_later(self._form))

    async def reload_async(self, program: "Program", input: object = None) -> Outcome:
        """As `reload`, under asyncio."""
        with self._reloading(program) as losses:
            loaded = await self.load_async(input)
        return Outcome(losses, loaded.cost, loaded.output, loaded.peak_memory)

    async def finish_async(self) -> Outcome:
        """As `finish`, under asyncio."""
        if self._core.request_ids():
            raise plain("usage", _UNANSWERED)
        self._is_waiting = False
        with self._going_on():
            return await self._hooks.drive(self._core.finish_later(self._form))

    # Step by step

    def start(self, input: object = None) -> None:
        """Prepare a run, for `step` or `finish` to carry out. One that is paused is abandoned."""
        if self._restored or (self._requests and self._core.request_ids()):
            # The library would abandon it before it looks at the input.
            with self._replacing(self._program):
                self._core.start(input)
        else:
            self._core.start(input)
        self._is_waiting = self._may_have_paused_call = False
        self._requests = self._restored = None

    def start_call(self, function: str | Callback, /, *arguments: object) -> None:
        """Prepare a call, for `step` or `finish` to carry out. One that is paused is abandoned."""
        self._core.start_call(function, arguments)
        self._is_waiting, self._may_have_paused_call = False, True

    def step(self, units: int | None = None) -> Outcome | None:
        """Go on until the run ends, waits for an answer, or has spent about `units`. Give the outcome, if any."""
        requests, before = self._run_requests(), self.cost
        left = units
        with self._going_on():
            while True:
                outcome, is_waiting = self._core.step(left, self._form)
                is_refused = outcome is None and requests.refuse_misfits()
                self._is_waiting = is_waiting and not is_refused
                if not (is_waiting and is_refused):
                    return outcome
                if units is not None and (left := units - (self.cost - before)) <= 0:
                    return None

    def finish(self) -> Outcome:
        """Take what was started or restored to its end. If it must wait for an answer, it stays, and this raises."""
        outcome = self.step()
        if outcome is None:
            raise plain("usage", _UNANSWERED)
        return outcome

    @property
    def is_waiting(self) -> bool:
        """Whether the last step ended for want of an answer, and none has been given since."""
        return self._is_waiting

    @property
    def requests(self) -> list[Request]:
        """The calls that are open, oldest first. Each is listed until it is answered."""
        return self._run_requests().open()

    def reply(self, request: Request | int, value: object) -> None:
        """Answer an open request. A value that the script cannot be given is an error, and leaves it open."""
        self._core.reply(self._run_requests().id_of(request), value)
        self._is_waiting = False

    def fail(self, request: Request | int, error: Exception) -> None:
        """Answer an open request as if its function had raised `error`: the script can catch only a `HostError`."""
        if not isinstance(error, Exception):
            raise TypeError(f"the error must be an exception, such as a HostError, not {type(error).__name__}")
        self._core.fail(self._run_requests().id_of(request), error)
        self._is_waiting = False

    def set_aside(self) -> None:
        """Keep the call that is paused or waiting, so that others can run before `take_up` goes on with it."""
        self._core.set_aside()
        self._is_waiting = False

    def take_up(self) -> None:
        """Make the call that was last set aside the one that is paused."""
        self._core.take_up()
        self._is_waiting, self._may_have_paused_call = False, True

    # Saving

    def journal(self) -> bytes:
        """Give the journal of the run that is paused or waits, or else of the last. The VM must `record`."""
        journal = self._core.journal()
        if journal is None:
            raise plain("usage", "there is no journal: only a run has one, on a VM that is made with `record=True`")
        return journal

    def restore(self, journal: Journal | bytes) -> None:
        """Repeat a saved run as far as its journal goes, and leave it paused. No host function is called."""
        journal = journal if isinstance(journal, Journal) else Journal(journal)
        with self._replacing(self._program):
            self._core.restore(journal._read)
            self._restored = bytes(journal)

    # A plugin's state

    @property
    def functions(self) -> list[str]:
        """The names that `call` would find."""
        return self._core.functions()

    @property
    def variables(self) -> list[str]:
        """The names of the top-level variables that the script keeps."""
        return self._core.variables()

    def variable(self, name: str) -> Any:
        """Give a copy of a top-level variable's value."""
        return self._core.variable(name)

    def set_variable(self, name: str, value: object) -> None:
        """Give a top-level `var` a value."""
        self._core.set_variable(name, value)

    @property
    def memory_in_use(self) -> int:
        """The bytes that the script holds, garbage included."""
        return self._core.memory_in_use()

    def collect(self) -> int:
        """Free all that the script can no longer reach, its handles too, and give the bytes that are live."""
        return self._core.collect()

    def explanation(self) -> Explanation | None:
        """Tell why the last run or call gave what it did, if the program was compiled with `explain=True`."""
        report = self._core.explanation()
        return _reports.explanation(report) if report else None

    def sites(self) -> tuple[Site, ...] | None:
        """Give the state of each inline cache, if this was made with `sites=True`."""
        report = self._core.sites()
        return _reports.sites(report) if report else None

    def _run_requests(self) -> Requests:
        """This is made late, so that a run which is never stepped does not pay for it."""
        if self._requests is None:
            self._requests = Requests(self._core, self._program._host.settings["functions"], self._restored)
        return self._requests

    def _invoke(self, callback: Callback, arguments: tuple[object, ...]) -> object:
        """Call a callback, with any call that is paused set aside meanwhile."""
        is_waiting = self._is_waiting
        if not (self._may_have_paused_call and self._try_set_aside()):
            return self.call(callback, *arguments).value
        try:
            return self.call(callback, *arguments).value
        finally:
            self.take_up()
            self._is_waiting = is_waiting

    def _try_set_aside(self) -> bool:
        self._core.check_idle()
        try:
            self._core.set_aside()
        except UsageError:
            self._may_have_paused_call = False
            return False
        return True

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        """Surround a step. The library ends a run at a function of the wrong sort, so its journal revives it."""
        requests = self._run_requests()
        try:
            yield
        except Error as error:
            self._is_waiting = False
            error.open_requests = requests.left_by(error)
            # No other misuse has a place in the script.
            if error.kind == "usage" and error.line is not None and (journal := self._core.journal()):
                self.restore(journal)
            raise

    @contextmanager
    def _replacing(self, program: "Program") -> Iterator[_native.Machine]:
        """Put a new machine in the place of the old, which this gives. After an error the old one is back."""
        old = self._program, self._core, self._is_waiting, self._requests, self._restored
        self._core.check_idle()
        self._program, self._core, self._is_waiting = program, self._machine(program, self._core), False
        self._requests = self._restored = None
        try:
            yield old[1]
        except BaseException:
            self._program, self._core, self._is_waiting, self._requests, self._restored = old
            raise

    @contextmanager
    def _reloading(self, program: "Program") -> Iterator[list[Loss]]:
        """Replace the machine, and once the new one is loaded, carry the variables over and list the losses."""
        losses: list[Loss] = []
        # A call that is paused must not be caught between the halves of `score += 1`.
        is_aside = self._try_set_aside()
        try:
            with self._replacing(program) as old:
                yield losses
                # The library refuses only if the old version was never loaded, and so has no variables.
                with suppress(UsageError):
                    losses += [Loss(*loss) for loss in self._core.keep_variables_of(old)]
        except BaseException:
            if is_aside:
                self._core.take_up()
                self._may_have_paused_call = True
            raise
