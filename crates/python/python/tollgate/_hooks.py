"""What the native module calls back during a run, and the driver of a run under asyncio."""

import inspect
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import Misuse, plain

if TYPE_CHECKING:
    from ._vm import Vm


class Call:
    """The call of a host function that is in progress. A function gets it by annotating its first parameter so."""

    __slots__ = ("_charged", "_cost", "_is_open", "_remaining", "_state")

    def __init__(self, state: object, cost: int, remaining: int, is_open: bool) -> None:
        self._state, self._cost, self._remaining, self._is_open = state, cost, remaining, is_open
        self._charged = 0

    @property
    def state(self) -> Any:
        """What the run was given as its `state`. Scripts never see it."""
        return self._state

    @property
    def cost(self) -> int:
        """What the run has cost so far, this call's price included."""
        return self._cost + min(self._charged, self._remaining)

    @property
    def remaining(self) -> int:
        """How much more may be charged before the limit, or a `budget` around the call, runs out."""
        return max(self._remaining - self._charged, 0)

    def charge(self, units: int) -> None:
        """Pay for more work, before it is done.

        If the script cannot pay, this raises `LimitError`, and the script has run out whatever the function then does.
        """
        if not isinstance(units, int):
            raise TypeError(f"units must be an int, not {type(units).__name__}")
        if units < 0:
            raise ValueError("units cannot be negative")
        if not self._is_open:
            raise plain("usage", "only a plain function can charge, while it runs; give an async one a `reply_price`")
        if self._charged <= self._remaining:
            self._charged += units
        if self._charged > self._remaining:
            raise plain("cost", "the script cannot pay for this work")

    def _close(self) -> int:
        self._is_open = False
        return min(self._charged, 2**64 - 1)


def breathe() -> None:
    """Do nothing. On entering any Python function, the interpreter hands the GIL to a thread that has waited for it."""


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def _sink(name: str, sink: Callable[[Any], object] | None) -> Callable[[object], None] | None:
    if sink is None:
        return None
    wrong = f"`{name}` must be a plain function, such as a file's `write`: it is never awaited"
    if not callable(sink) or is_async(sink) or inspect.isasyncgenfunction(sink):
        raise TypeError(wrong)

    def send(part: object) -> None:
        # A lambda may hide an `async def`.
        if inspect.iscoroutine(result := sink(part)):
            result.close()
            raise TypeError(wrong)

    return send


class Hooks:
    """The Python side of one VM or session."""

    def __init__(
        self,
        state: object = None,
        on_print: Callable[[str], object] | None = None,
        on_journal: Callable[[bytes], object] | None = None,
    ) -> None:
        self.state, self.on_print, self.on_journal = state, _sink("on_print", on_print), _sink("on_journal", on_journal)
        self.globals: dict[str, object] = {}
        self.vm: Callable[[], Vm | None] = lambda: None
        """A weak reference, so that a VM and its heap go as soon as the host lets go."""
        self._driver: _Driver | None = None

    def call(self, cost: int, remaining: int, may_charge: bool) -> Call:
        return Call(self.state, cost, remaining, may_charge)

    def invoke(self, callback: _native.Callback, arguments: tuple[object, ...]) -> object:
        vm = self.vm()
        if vm is None:
            raise plain("usage", "cannot call the callback: it can be called only while the host keeps its `Vm`")
        return vm._invoke(callback, arguments)

    def start(self, ticket: _native.Ticket, body: Callable[..., Awaitable[object]], arguments: tuple[Any, ...]) -> None:
        if self._driver is None:
            raise Misuse("the host function is async, so the run needs `run_async` or its like")
        self._driver.start(ticket, body, arguments)

    def wake(self) -> None:
        """Make a run that waits look at its cancel handle. Any thread may call this."""
        if driver := self._driver:
            driver.loop.call_soon_threadsafe(driver.news.set)

    async def drive(self, running: _native.Running) -> _native.Outcome:
        """Take a run to its end. However that comes, no task of its functions outlives it."""
        import asyncio

        try:
            driver = self._driver = _Driver()
        except BaseException:
            running.close()
            raise
        try:
            while True:
                driver.news.clear()
                if (outcome := running.poll()) is not None:
                    return outcome
                await (asyncio.sleep(0) if running.is_ready else driver.news.wait())
        finally:
            self._driver = None
            running.close()
            for task in driver.tasks:
                task.cancel()
            if driver.tasks:
                await asyncio.wait(driver.tasks)


class _Driver:
    """The tasks of one run's async functions. asyncio is imported late, since that takes longer than all the rest."""

    def __init__(self) -> None:
        import asyncio

        self.loop = asyncio.get_running_loop()
        self.news = asyncio.Event()
        self.tasks: set[asyncio.Task[object]] = set()

    def start(self, ticket: _native.Ticket, body: Callable[..., Awaitable[object]], arguments: tuple[Any, ...]) -> None:
        import asyncio

        async def call() -> object:
            return await body(*arguments)

        def settle(task: asyncio.Task[object]) -> None:
            self.tasks.discard(task)
            self.news.set()
            # Raising it here would put the ticket in its traceback, which is a cycle that the collector cannot see.
            error = asyncio.CancelledError() if task.cancelled() else task.exception()
            if error is None:
                ticket.reply(task.result())
            else:
                ticket.fail(error)

        task = self.loop.create_task(call())
        self.tasks.add(task)
        task.add_done_callback(settle)
