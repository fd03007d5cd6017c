"""What stands for an object that is not of an exact built-in type: the form that JSON would give it."""

import dataclasses
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from itertools import chain
from operator import attrgetter, methodcaller
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

from ._handles import HandleClasses
from ._models import dump, is_model

TEXTS = (UUID, PurePath, IPv4Address, IPv6Address, IPv4Network, IPv6Network)
"""The types that go in as their `str`."""

_NUMPY_CHUNK = 4096


class Parts(NamedTuple):
    """The items of a list or the entries of a map, which are read one by one, so that a limit can stop that."""

    parts: Iterator[object]
    length: int
    is_map: bool


def simplify(thing: object, handles: HandleClasses) -> object:
    """Take one step toward built-in types, or give an exception that says why not. The parts come back later."""
    kind: type = type(thing)
    if handles and kind in handles:
        if handles.is_unbound(kind):
            return TypeError(f"`{kind.__qualname__}` is declared as a type of handle, so it needs `handle_type`")
        if handles.name_of(kind) is None:
            return TypeError(f"a `{kind.__qualname__}` was a handle, until another class took the name of its type")
        return TypeError(f"a `{kind.__qualname__}` is a handle, and only data can be here")
    simplifier = _simplifier(kind)
    return simplifier(thing) if simplifier else dump(thing, handles)


def _items(items: Any) -> Parts:
    return Parts(iter(items), len(items), False)


def _sorted(items: Any) -> object:
    """A set's own order differs from process to process, and so would the cost."""
    held = set.__iter__(items) if isinstance(items, set) else frozenset.__iter__(items)
    try:
        return sorted(held, key=lambda item: item.value if isinstance(item, Enum) else item)
    except TypeError:
        return TypeError("a set goes in sorted, and the items of this one have no order: give a list")


def _numpy(thing: Any) -> object:
    numpy, kind = sys.modules["numpy"], thing.dtype
    if thing is getattr(sys.modules.get("numpy.ma"), "masked", None):
        return None
    if thing.ndim:
        # The rows of a matrix are matrices again.
        array = numpy.asarray(thing) if isinstance(thing, numpy.matrix) else thing
        if array.ndim > 1 or kind.kind in "mMV" or kind.char == "g":
            return _items(array)
        chunks = (array[at : at + _NUMPY_CHUNK].tolist() for at in range(0, len(array), _NUMPY_CHUNK))
        return Parts(chain.from_iterable(chunks), len(array), False)
    if isinstance(thing, numpy.ndarray):
        return thing[()]
    if kind.names:
        return [thing[name] for name in kind.names]
    item = float(thing) if kind.kind == "f" else complex(thing) if kind.kind == "c" else thing.item()
    if kind.kind not in "mM" or not isinstance(item, int):
        return item
    # NumPy gives a bare count for what Python's own types cannot hold.
    if numpy.datetime_data(kind)[0] != "ns":
        return ValueError(f"a script has no form for this `{kind}`")
    count = int(thing.astype(f"{kind.kind}8[ns]").item())
    if kind.kind == "m":
        return _duration(count)
    return str(numpy.datetime_as_string(thing)) if count % 1000 else thing.astype("M8[us]").item()


def _timedelta(span: timedelta) -> str:
    # That of pandas has nanoseconds too.
    microseconds = (span.days * 86_400 + span.seconds) * 10**6 + span.microseconds
    return _duration(microseconds * 1000 + getattr(span, "nanoseconds", 0))


def _duration(nanoseconds: int) -> str:
    """Write ISO 8601 in hours and less, since a script's day need not have 24 hours."""
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    exact = f"{seconds}.{fraction:09}".rstrip("0").rstrip(".")
    parts = [
        f"{number}{unit}" for number, unit in [(str(hours), "H"), (str(minutes), "M"), (exact, "S")] if number != "0"
    ]
    return f"{'-' * (nanoseconds < 0)}PT{''.join(parts) or '0S'}"


# The first that fits holds. The methods of the built-in types give an exact copy, whatever a subclass overrides.
_BY_CLASS: list[tuple[type | tuple[type, ...], Callable[[Any], object]]] = [
    (Enum, attrgetter("value")),
    (str, str.__str__),
    (int, int.__int__),
    (float, float.__float__),
    (Decimal, Decimal),
    (Mapping, lambda mapping: Parts(iter(mapping.items()), len(mapping), True)),
    ((list, tuple, deque), _items),
    ((set, frozenset), _sorted),
    ((date, time), methodcaller("isoformat")),
    (timedelta, _timedelta),
    (TEXTS, str),
]


@lru_cache(maxsize=256)
def _simplifier(kind: type) -> Callable[[Any], object] | None:
    """A pydantic model has none."""
    if is_model(kind):
        return None
    if (pandas := sys.modules.get("pandas")) and kind in (type(pandas.NaT), type(pandas.NA)):
        return lambda _: None
    if dataclasses.is_dataclass(kind) and not issubclass(kind, Enum):
        names = [field.name for field in dataclasses.fields(kind)]
        return lambda record: {name: getattr(record, name) for name in names}
    for classes, simplifier in _BY_CLASS:
        if issubclass(kind, classes):
            return simplifier
    numpy = sys.modules.get("numpy")
    if numpy and issubclass(kind, (numpy.ndarray, numpy.generic)):
        return _numpy
    if kind.__module__.startswith(("pydantic.networks", "pydantic.types", "pydantic_core")) and not issubclass(
        kind, Iterator
    ):
        # URLs, and secrets, which `str` masks.
        return str
    return lambda _: TypeError(f"a `{kind.__qualname__}` is neither data nor a declared type of handle")
