"""Dumps of pydantic models, and what must be looked for first, since pydantic knows of no limit and no handle."""

import dataclasses
import json
import re
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from ._handles import HandleClasses

_LEAVES = frozenset({str, int, float, bool, type(None), Decimal})
_MOST_VALUES = (256 << 20) // 16


def is_model(kind: type) -> bool:
    """Tell whether a class is a pydantic model, without importing pydantic."""
    return "pydantic" in sys.modules and issubclass(kind, sys.modules["pydantic"].BaseModel)


def dump(model: Any, handles: HandleClasses) -> object:
    """Give a model's dump, or an exception that says why not."""
    kind: type = type(model)
    if _may_nest_freely(kind) and _is_huge(model):
        return ValueError("the data unfolds to over 256 MiB")
    if handles and (held := flattened_handle(model, handles)):
        return TypeError(f"a pydantic model cannot hold the handle `{held.__qualname__}`: use a dataclass or a dict")
    dumped = model.model_dump(by_alias=True)
    try:
        return _with_text_keys(dumped) if _may_have_other_keys(kind) else dumped
    except ValueError as error:
        return error


@lru_cache(maxsize=256)
def _may_have_other_keys(model: Any) -> bool:
    schema = repr(model.__pydantic_core_schema__)
    return _may_nest_freely(model) or bool(re.search(r"'keys_schema': (?!\{'type': 'str')|'function-", schema))


def _with_text_keys(part: Any) -> object:
    """Spell the keys of a dump as JSON does. The model's own schema would refuse any that is no string."""
    if type(part) in (list, tuple, deque):
        return [item if type(item) in _LEAVES else _with_text_keys(item) for item in part]
    if type(part) not in (dict, OrderedDict, defaultdict, Counter):
        return part
    spelled = {_text_key(key): item if type(item) in _LEAVES else _with_text_keys(item) for key, item in part.items()}
    if len(spelled) < len(part):
        raise ValueError("two keys of a map in the model are the same as strings")
    return spelled


def _text_key(key: object) -> object:
    value = key.value if isinstance(key, Enum) else key
    return json.dumps(value) if value is None or isinstance(value, int | float) else key


def flattened_handle(thing: object, handles: HandleClasses) -> type | None:
    """Find a handle that pydantic would take apart. It leaves whole only an object of a class that it does not know."""
    pending, seen = [thing], {}
    while pending:
        thing = pending.pop()
        kind = type(thing)
        if kind in _LEAVES or id(thing) in seen:
            continue
        # This keeps it alive, so that no other has its id.
        seen[id(thing)] = thing
        parts = _dumped_parts(thing)
        if (parts is not None or isinstance(thing, str | int | float)) and kind in handles:
            return kind
        pending += parts or ()
    return None


def _dumped_parts(thing: Any) -> list[object] | None:
    kind: Any = type(thing)
    if is_model(kind):
        hidden = {name for name, field in kind.model_fields.items() if field.exclude}
        parts = [part for name, part in vars(thing).items() if name in kind.model_fields and name not in hidden]
        parts += [thing.model_extra, *(getattr(thing, name) for name in kind.model_computed_fields)]
        return parts + _serialized(thing)
    if dataclasses.is_dataclass(kind):
        return [getattr(thing, field.name, None) for field in dataclasses.fields(kind)] + _serialized(thing)
    if isinstance(thing, dict):
        return [*dict.keys(thing), *dict.values(thing)]
    bases: tuple[Any, ...] = (list, tuple, deque, set, frozenset)
    return next((list(base.__iter__(thing)) for base in bases if isinstance(thing, base)), None)


_RESULTS: ContextVar[list[object]] = ContextVar("results")


def _serialized(thing: object) -> list[object]:
    """Give what the serializer functions of a model return, which pydantic goes on to take apart."""
    results: list[object] = []
    kind: type = type(thing)
    if spy := _spy(kind):
        token = _RESULTS.set(results)
        try:
            # The dump itself raises whatever is wrong.
            with suppress(Exception):
                spy.to_python(thing, by_alias=True, warnings=False)
        finally:
            _RESULTS.reset(token)
    return results


@lru_cache(maxsize=256)
def _spy(kind: type) -> Any:
    """Make a serializer of a class that notes what its own functions return, if it has any."""
    functions = []

    def noted(function: Callable[..., object]) -> Callable[..., object]:
        functions.append(function)

        def note(*arguments: object) -> object:
            _RESULTS.get().append(result := function(*arguments))
            return result

        return note

    def copy(part: Any, key: str = "") -> Any:
        if type(part) is list:
            return [copy(item) for item in part]
        if type(part) is not dict or key in ("default", "metadata"):
            return part
        part = {name: copy(item, "" if key == "fields" else name) for name, item in part.items()}
        if key == "serialization" and is_own_serializer(part):
            return part | {"function": noted(part["function"])}
        if part.get("type") in ("model", "dataclass"):
            # pydantic would use the serializer that the class has already.
            return part | {"cls": object}
        return part

    schema = copy(getattr(kind, "__pydantic_core_schema__", None))
    return sys.modules["pydantic_core"].SchemaSerializer(schema) if functions else None


def is_own_serializer(serializer: Any) -> bool:
    """Tell whether a serializer in a core schema is a function of the host's, and not one of pydantic's."""
    return "function" in serializer and not (getattr(serializer["function"], "__module__", "") or "").startswith(
        "pydantic."
    )


@lru_cache(maxsize=256)
def _may_nest_freely(model: Any) -> bool:
    """Tell whether a model is recursive, or has a part that may hold anything."""
    schema = repr(model.__pydantic_core_schema__)
    return any(word in schema for word in ("'any'", "'definition-ref'", "'allow'"))


def _is_huge(model: object) -> bool:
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
        return size(model) > _MOST_VALUES
    return False
