"""What Tollgate tells of a script or a run. Lines and columns count from 1, and columns in characters."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Fields = dict[str, Any]


@dataclass(frozen=True)
class Location:
    """A place in a script or a module."""

    file: str
    line: int
    column: int


@dataclass(frozen=True)
class _Shown:
    """`str` gives the report as the command shows it."""

    _text: str = field(repr=False, kw_only=True)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class Fix(Location):
    """A certain mend: `text` takes the place of what lies from the start up to the end."""

    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True)
class Diagnostic(Location, _Shown):
    """A compile error or a warning. `str` gives it with the marked source."""

    end_line: int
    end_column: int
    severity: Literal["error", "warning"]
    message: str
    help: str | None
    fix: Fix | None


@dataclass(frozen=True)
class Report:
    """What a check has found. `fixed_source` is the script with each certain mend applied."""

    diagnostics: tuple[Diagnostic, ...]
    is_complete: bool
    fixed_source: str = field(repr=False)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


@dataclass(frozen=True)
class Uses:
    """The paths of the input, such as `input.items[].qty`, and the host functions that a program can use."""

    input: tuple[str, ...]
    functions: tuple[str, ...]


@dataclass(frozen=True)
class LineCost:
    """The units of one line."""

    file: str
    line: int
    cost: int


@dataclass(frozen=True)
class Unbounded(Location):
    """A reason why there is no bound, and what would help."""

    reason: str
    help: str


@dataclass(frozen=True)
class Estimate(_Shown):
    """What a script can cost. No run on a fitting input exceeds `bound`; if that is None, `causes` say why.

    `expected` is a guess, and `lines` are its dearest parts. `certain_failure` is where every run must fail, if any.
    """

    bound: int | None
    expected: int
    causes: tuple[Unbounded, ...]
    certain_failure: Location | None
    lines: tuple[LineCost, ...]


@dataclass(frozen=True)
class Inspection:
    """A program's priced graph as text and as DOT, and its bytecode. All may change in any release."""

    ir: str
    bytecode: str
    dot: str


@dataclass(frozen=True)
class ScopeCost(Location):
    """The units of one function: its own, and those with its callees."""

    name: str
    calls: int
    self_cost: int
    total_cost: int


@dataclass(frozen=True)
class Profile(_Shown):
    """Where the units of a run went. `folded` has its stacks in the form that flame graph tools read."""

    cost: int
    lines: tuple[LineCost, ...]
    scopes: tuple[ScopeCost, ...]
    folded: str = field(repr=False)


@dataclass(frozen=True)
class Sample:
    """One time that a run came by. A comparison has `left` and `right`, and a search the `item` that settled it."""

    number: int
    value: str
    left: str | None = None
    right: str | None = None
    index: int | None = None
    item: str | None = None


@dataclass(frozen=True)
class Observation(Location):
    """What a run saw at one place: how often it came by, how often the value was true, and some of the values."""

    kind: str
    code: str
    count: int
    true_count: int
    samples: tuple[Sample, ...]


@dataclass(frozen=True)
class Explanation(_Shown):
    """Why a run gave what it did. It quotes the data that the script saw."""

    observations: tuple[Observation, ...]
    is_complete: bool


@dataclass(frozen=True)
class Loop(Location):
    """A loop that was open when a run failed, with the passes that it had begun and what it had spent."""

    passes: int
    cost: int


@dataclass(frozen=True)
class Frame(Location):
    """A call that was open when a run failed. Folded recursion stands for several `calls`."""

    function: str
    cost: int
    calls: int
    loops: tuple[Loop, ...]


@dataclass(frozen=True)
class Site(Location):
    """A place that has an inline cache, and how often that had the answer."""

    kind: Literal["field", "method", "call", "operator"]
    state: Literal["none", "uninitialized", "monomorphic", "polymorphic", "megamorphic"]
    hits: int
    misses: int


class Stamp(NamedTuple):
    """What tells a request from one of another run that has the same id. Other processes can compare it too."""

    run: bytes
    journal: tuple[int, bytes] | None
    """The length and the digest of the journal that its run began with."""
    call: bytes


@dataclass(frozen=True)
class Request(Location):
    """A call of a host function that waits for its answer. If it `is_restored`, the host may have acted on it."""

    id: int
    function: str
    arguments: tuple[Any, ...]
    cost: int
    is_restored: bool
    _stamp: Stamp | None = field(default=None, repr=False, compare=False, kw_only=True)


@dataclass(frozen=True)
class Loss:
    """A variable or field that a reload could not keep."""

    name: str
    reason: str


@dataclass(frozen=True)
class Completions:
    """What the word that begins at the index `start` could become."""

    start: int
    words: tuple[str, ...]


@dataclass(frozen=True)
class Declarations(_Shown):
    """All that an engine gives its scripts. `str` gives Markdown for a script's author or a model's prompt."""

    _json: str = field(repr=False)
    warnings: tuple[str, ...]

    def to_json(self) -> str:
        """Give the text of a file for the command's `--declarations`, the editor, or `Engine.declare_all`."""
        return self._json


def declarations(parts: tuple[str, list[str], str]) -> Declarations:
    return Declarations(parts[0], tuple(parts[1]), _text=parts[2])


def diagnostics(reports: list[Fields]) -> tuple[Diagnostic, ...]:
    def one(text: str, fix: Fields | None = None, **rest: Any) -> Diagnostic:
        return Diagnostic(_text=text, fix=Fix(**fix) if fix else None, **rest)

    return tuple(one(**report) for report in reports)


def trace(frames: list[Fields]) -> tuple[Frame, ...]:
    def one(loops: list[Fields], **rest: Any) -> Frame:
        return Frame(loops=tuple(Loop(**loop) for loop in loops), **rest)

    return tuple(one(**frame) for frame in frames)


def estimate(text: str) -> Estimate:
    # The advice names the command's flags, which here are options of a `Schema`.
    report = json.loads(re.sub(r"--max-(items|length|input)\b", r"max_\1", text))
    return Estimate(
        report["bound"],
        report["expected"],
        tuple(Unbounded(**cause) for cause in report["causes"]),
        report["certain_failure"] and Location(**report["certain_failure"]),
        tuple(LineCost(**line) for line in report["lines"]),
        _text=report["text"],
    )


def profile(text: str) -> Profile:
    report = json.loads(text)
    lines = tuple(LineCost(**line) for line in report["lines"])
    scopes = tuple(ScopeCost(**scope) for scope in report["scopes"])
    return Profile(report["cost"], lines, scopes, report["folded"], _text=report["text"])


def sites(text: str) -> tuple[Site, ...]:
    return tuple(Site(**site) for site in json.loads(text))


def explanation(text: str) -> Explanation:
    def one(samples: list[Fields], **rest: Any) -> Observation:
        return Observation(samples=tuple(Sample(**sample) for sample in samples), **rest)

    report = json.loads(text)
    observations = tuple(one(**seen) for seen in report["observations"])
    return Explanation(observations, report["is_complete"], _text=report["text"])
