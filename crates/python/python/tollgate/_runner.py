"""What a VM and a session have in common."""

from typing import Any, Literal, TypeAlias

from . import _native, _reports
from ._hooks import Hooks
from ._reports import Profile

Form: TypeAlias = Literal["data", "json", "literal"]

_UNCHANGED: Any = ...


class Runner:
    """The settings that hold from run to run."""

    _core: _native.Machine | _native.Session
    _hooks: Hooks
    _limits: list[int]

    def set_limits(
        self,
        *,
        limit: int = _UNCHANGED,
        memory: int = _UNCHANGED,
        depth: int = _UNCHANGED,
        in_flight: int = _UNCHANGED,
    ) -> None:
        """Change the limits that are given, from the next run or call on."""
        given = [limit, memory, depth, in_flight]
        limits = [old if new is _UNCHANGED else new for old, new in zip(self._limits, given, strict=True)]
        self._core.set_limits(limits)
        self._limits = limits

    def set_global(self, name: str, value: object) -> None:
        """Give a value to a name of `Engine.declare_global`, from the next run or call on."""
        self._core.set_global(name)
        self._hooks.globals[name] = value

    @property
    def state(self) -> Any:
        """What host functions find as `Call.state`."""
        return self._hooks.state

    @state.setter
    def state(self, state: object) -> None:
        self._hooks.state = state

    def cancel(self) -> None:
        """Make the run or call in progress raise `CancelledError`. Any thread may call this."""
        self._core.cancel()
        self._hooks.wake()

    def revoke(self, thing: object) -> None:
        """Make the script's handles to an object stale, so that using one is an error that it can catch."""
        self._core.revoke(thing)

    def profile(self) -> Profile | None:
        """Tell where the units of the last run or call went, if this was made with `profile=True`."""
        report = self._core.profile()
        return _reports.profile(report) if report else None


def checked(form: Form) -> Form:
    if form not in ("data", "json", "literal"):
        raise ValueError(f"result must be 'data', 'json' or 'literal', not {form!r}")
    return form
