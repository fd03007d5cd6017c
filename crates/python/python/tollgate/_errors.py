"""The exceptions, and how the native module makes them."""

import json
from typing import Any

from . import _reports
from ._reports import Diagnostic, Frame, Request


class Error(Exception):
    """Any failure of Tollgate's. `str` gives the marked source and the trace, and `message` just what is wrong."""

    kind: str = ""
    """Such as "type", "thrown" or "cost", as in the command's JSON."""
    message: str = ""
    help: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    cost: int = 0
    """What the run had cost when it failed."""
    output: str = ""
    """What it had printed."""
    peak_memory: int = 0
    value: Any = None
    """What the script threw, for the kind "thrown"."""
    trace: tuple[Frame, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    """Each error in the source, for the kind "compile"."""
    open_requests: tuple[Request, ...] = ()
    """The calls of host functions that had no answer yet."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}(kind={self.kind!r}, message={self.message!r}, line={self.line})"


class CompileError(Error):
    """The source is wrong."""


class InputError(Error):
    """Data that no script can hold or that does not fit its schema, or a schema that cannot be read."""


class ScriptError(Error):
    """An error that the script could have caught, and did not."""


class LimitError(Error):
    """The run has reached its limit on cost, memory or depth."""


class ResultError(Error):
    """The script's result has no form in Python, as a regex has none."""


class CancelledError(Error):
    """The run was stopped by `cancel`."""


class AbortedError(Error):
    """The host's own code has raised an exception, which is the `__cause__`."""


class JournalError(Error):
    """A journal cannot be read or kept, or is not of this script."""


class UsageError(Error):
    """The host has asked for what cannot be done, such as calling a function that the script lacks."""


class HostError(Exception):
    """Raise this in a host function to give the script an error that it can catch, and read `message` and `data` of.

    Any other exception ends the run, and the script learns nothing of it.
    """

    def __init__(self, message: str, data: object = None) -> None:
        super().__init__(message)
        self.message = message
        self.data = data


class Misuse(Exception):
    """Ends a run from under a host function, with the kind "usage" in place of "aborted"."""


_CLASSES: dict[str, type[Error]] = {
    "compile": CompileError,
    "input": InputError,
    "cost": LimitError,
    "memory": LimitError,
    "depth": LimitError,
    "mismatch": ResultError,
    "cancelled": CancelledError,
    "aborted": AbortedError,
    "journal": JournalError,
    "usage": UsageError,
}

# The library's advice names its Rust API.
_PYTHON_NAMES = {
    "`Vm::": "`Vm.",
    "must be a future": "needs `run_async` or its like",
    "a schema `with_decimals`": "a schema with `decimals=True`",
}


def _in_python_terms(text: str) -> str:
    for rust, python in _PYTHON_NAMES.items():
        text = text.replace(rust, python)
    return text


def plain(kind: str, message: str, text: str | None = None) -> Error:
    error = _CLASSES.get(kind, ScriptError)(text or message)
    error.kind, error.message = kind, message
    return error


def of_argument(function: str, error: BaseException) -> BaseException:
    return HostError(f"`{function}`: {error.message}") if isinstance(error, ResultError) else error


def from_report(report_json: str, thrown: object, requests: list[Request], cause: BaseException | None) -> Error:
    report = json.loads(report_json)
    kind, message, help, text = report["kind"], report["message"], report["help"], report["text"]
    text = text.removeprefix("error: ").rstrip()
    if isinstance(cause, Misuse):
        kind, message, text, cause = "usage", str(cause), text.replace(message, str(cause), 1), None
    elif kind in ("usage", "input"):
        message, help, text = _in_python_terms(message), help and _in_python_terms(help), _in_python_terms(text)
    error = plain(kind, message, text)
    vars(error).update(report["place"] or {})
    error.help, error.value, error.open_requests = help, thrown, tuple(requests)
    error.cost, error.output, error.peak_memory = report["cost"], report["output"], report["peak_memory"]
    error.trace, error.diagnostics = _reports.trace(report["trace"]), _reports.diagnostics(report["diagnostics"])
    if cause is not None:
        error.__cause__ = cause
    return error
