"""A small scripting language for untrusted code, with an exact and repeatable cost for every run.

>>> import tollgate
>>> engine = tollgate.Engine()
>>> _ = engine.function("vat", lambda country: 0.25, price=20)
>>> program = engine.compile("input.net * (1 + vat(input.country))")
>>> program.run({"net": 80, "country": "DK"}, limit=50_000).value
100.0

An `Engine` holds what scripts may use, and compiles a `Program`, which threads share. A `Vm` keeps a script loaded, or
takes a run on step by step. `tollgate.spark` applies a program to a DataFrame.
"""

from . import _native
from ._engine import Engine
from ._errors import (
    AbortedError,
    CancelledError,
    CompileError,
    Error,
    HostError,
    InputError,
    JournalError,
    LimitError,
    ResultError,
    ScriptError,
    UsageError,
)
from ._functions import Price
from ._hooks import Call
from ._journal import Journal
from ._modules import Resolver
from ._native import Callback, Json, Outcome
from ._program import Program
from ._reports import (
    Completions,
    Declarations,
    Diagnostic,
    Estimate,
    Explanation,
    Fix,
    Frame,
    Inspection,
    LineCost,
    Location,
    Loop,
    Loss,
    Observation,
    Profile,
    Report,
    Request,
    Sample,
    ScopeCost,
    Site,
    Unbounded,
    Uses,
)
from ._schema import Schema
from ._session import Session
from ._vm import Vm

__version__: str = _native.VERSION

__all__ = [
    "AbortedError",
    "Call",
    "Callback",
    "CancelledError",
    "CompileError",
    "Completions",
    "Declarations",
    "Diagnostic",
    "Engine",
    "Error",
    "Estimate",
    "Explanation",
    "Fix",
    "Frame",
    "HostError",
    "InputError",
    "Inspection",
    "Journal",
    "JournalError",
    "Json",
    "LimitError",
    "LineCost",
    "Location",
    "Loop",
    "Loss",
    "Observation",
    "Outcome",
    "Price",
    "Profile",
    "Program",
    "Report",
    "Request",
    "Resolver",
    "ResultError",
    "Sample",
    "Schema",
    "ScopeCost",
    "ScriptError",
    "Session",
    "Site",
    "Unbounded",
    "UsageError",
    "Uses",
    "Vm",
]

# Tracebacks and pickles then name no private module.
for _name in __all__:
    if globals()[_name].__module__ != __name__:
        globals()[_name].__module__ = __name__
