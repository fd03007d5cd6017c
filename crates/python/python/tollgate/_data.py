"""What stands for an object that is not of an exact built-in type: the form that JSON would give it."""

import dataclasses
import sys
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from operator import attrgetter, methodcaller
from pathlib import PurePath
from typing import Any
from uuid import UUID

TEXTS = (UUID, PurePath, IPv4Address, IPv6Address, IPv4Network, IPv6Network)
"""The types that go in as their `str`."""

_LEAVES = frozenset({str, int, float, bool, type(None), Decimal})
_MOST_VALUES = (256 << 20) // 16


def simplify(thing: object) -> object:
    """Take one step toward built-in types, or give an exception that says why not. The parts come back later."""
    kind: type = type(thing)
    return _simplifier(kind)(thing)


def is_model(kind: type) -> bool:
    """Tell whether a class is a pydantic model, without importing pydantic."""
    return "pydantic" in sys.modules and issubclass(kind, sys.modules["pydantic"].BaseModel)


def _dump(model: Any) -> object:
    return model.model_dump(by_alias=True)


def _may_nest_freely(model: Any) -> bool:
    """Tell whether a model is recursive, or has a part that may hold anything."""
    schema = repr(model.__pydantic_core_schema__)
    return any(word in schema for word in ("'any'", "'definition-ref'", "'allow'"))


def _dump_if_small(model: object) -> object:
    """pydantic copies shared parts with no limit, so sixty rounds of `x = [x, x]` must be found before it starts."""
    sizes: dict[int, int] = {}

    def size(thing: Any) -> int:
        if isinstance(thing, dict):
            parts: Any = thing.values()
        elif isinstance(thing, list | tuple | deque):
            parts = thing
        elif is_model(type(thing)):
            parts = [*vars(thing).values(), thing.model_extra]
        elif dataclasses.is_dataclass(type(thing)):
            parts = [getattr(thing, field.name, None) for field in dataclasses.fields(thing)]
        else:
            return 1
        if id(thing) not in sizes:
            # A cycle counts for nothing here, since it may lie in a field that is not dumped.
            sizes[id(thing)] = 0
            sizes[id(thing)] = 1 + sum(1 if type(part) in _LEAVES else size(part) for part in parts)
        return sizes[id(thing)]

    # What is too deep for this is refused by pydantic or by the library, unless it is not dumped.
    with suppress(RecursionError):
        if size(model) > _MOST_VALUES:
            return ValueError("the data unfolds to over 256 MiB")
    return _dump(model)


def _duration(span: timedelta) -> str:
    """Write ISO 8601 in hours and less, since a script's day need not have 24 hours."""
    size = abs(span)
    minutes, seconds = divmod(size.days * 86_400 + size.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    exact = f"{seconds}.{size.microseconds:06}".rstrip("0").rstrip(".")
    parts = [
        f"{number}{unit}" for number, unit in [(str(hours), "H"), (str(minutes), "M"), (exact, "S")] if number != "0"
    ]
    return f"{'-' * (span.days < 0)}PT{''.join(parts) or '0S'}"


# The first that fits holds. The methods of the built-in types give an exact copy, whatever a subclass overrides.
_BY_CLASS: list[tuple[type | tuple[type, ...], Callable[[Any], object]]] = [
    (Enum, attrgetter("value")),
    (str, str.__str__),
    (int, int.__int__),
    (float, float.__float__),
    (Decimal, Decimal),
    (Mapping, lambda mapping: dict(mapping.items())),
    ((list, tuple, deque), list),
    # A set's own order differs from process to process, and so would the cost.
    ((set, frozenset), lambda items: sorted(items, key=lambda item: item.value if isinstance(item, Enum) else item)),
    ((date, time), methodcaller("isoformat")),
    (timedelta, _duration),
    (TEXTS, str),
]


@lru_cache(maxsize=256)
def _simplifier(kind: type) -> Callable[[Any], object]:
    if is_model(kind):
        return _dump_if_small if _may_nest_freely(kind) else _dump
    if dataclasses.is_dataclass(kind) and not issubclass(kind, Enum):
        names = [field.name for field in dataclasses.fields(kind)]
        return lambda record: {name: getattr(record, name) for name in names}
    for classes, simplifier in _BY_CLASS:
        if issubclass(kind, classes):
            return simplifier
    if kind.__module__ == "numpy" and hasattr(kind, "tolist"):
        return methodcaller("tolist")
    if kind.__module__.startswith(("pydantic.networks", "pydantic.types", "pydantic_core")):
        # URLs, and secrets, which `str` masks.
        return str
    return lambda _: TypeError(f"a `{kind.__qualname__}` is neither data nor a declared type of handle")
