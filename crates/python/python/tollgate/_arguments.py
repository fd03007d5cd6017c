"""A script's data as the types with which a host function's parameters are annotated."""

import dataclasses
import re
from collections import abc, deque
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal

from ._annotations import LISTS, MAPS, SCALARS, UNIONS, fields_of, is_typed_dict, parts_of
from ._data import TEXTS
from ._models import is_model
from ._native import Callback


def fitting_type(annotation: Any) -> type | None:
    """Give a type whose instances `build` would leave as they are, if there is one."""
    kind, arguments = parts_of(annotation)
    if kind is Annotated or kind in UNIONS:
        return fitting_type(arguments[0])
    if kind is Literal:
        return type(arguments[0])
    return kind if kind in SCALARS or (kind in (list, dict) and not arguments) else None


def build(annotation: Any, value: Any) -> Any:
    """Make the annotated type of data that fits its schema. A ValueError or TypeError says that it cannot be made."""
    kind, arguments = parts_of(annotation)
    if kind is Annotated:
        return build(arguments[0], value)
    if kind in UNIONS:
        return _build_any(arguments, value)
    if kind is Literal:
        for choice in arguments:
            if (choice.value if isinstance(choice, Enum) else choice) == value:
                return choice
        raise ValueError(f"expected one of {arguments!r}")
    if kind is tuple and arguments and arguments[-1] is not ...:
        if len(_expect(list, value)) != len(arguments):
            raise ValueError(f"expected {len(arguments)} items, found {len(value)}")
        return tuple(map(build, arguments, value))
    if kind is tuple or kind in LISTS:
        items = [build(arguments[0], item) for item in _expect(list, value)] if arguments else _expect(list, value)
        return kind(items) if kind in (tuple, set, frozenset, deque) else set(items) if kind is abc.Set else items
    if kind in MAPS:
        key_type, item_type = arguments or (Any, Any)
        return {build(key_type, key): build(item_type, item) for key, item in _expect(dict, value).items()}
    if kind in (Callback, abc.Callable):
        return _expect(Callback, value)
    return _build_class(kind, value) if isinstance(kind, type) and kind is not Any else value


def _expect(kind: type | tuple[type, ...], value: Any) -> Any:
    if type(value) not in (kind if isinstance(kind, tuple) else (kind,)):
        wanted = kind[0] if isinstance(kind, tuple) else kind
        raise TypeError(
            f"expected {'a function' if wanted is Callback else wanted.__name__}, found {type(value).__name__}"
        )
    return value


def _build_any(choices: tuple[Any, ...], value: Any) -> Any:
    if type(value) in choices:
        return value
    reasons = []
    for choice in choices:
        try:
            return build(choice, value)
        except (TypeError, ValueError) as error:
            reasons.append(error)
    raise reasons[0]


def _build_class(kind: Any, value: Any) -> Any:
    if is_typed_dict(kind):
        fields = fields_of(kind)
        return {name: build(fields.get(name, Any), item) for name, item in _expect(dict, value).items()}
    if isinstance(value, kind) and not (isinstance(value, bool) and kind is int):
        return value
    if issubclass(kind, Enum):
        try:
            return kind(value)
        except ValueError:
            # Its own words have the value's `repr`, which may be that of a handle.
            raise ValueError(f"expected a value of {kind.__name__}") from None
    if is_model(kind):
        return kind.model_validate(value)
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        fields, unset = fields_of(kind), {it.name for it in dataclasses.fields(kind) if not it.init}
        given = _expect(dict, value).items()
        return kind(**{name: build(fields.get(name, Any), item) for name, item in given if name not in unset})
    if issubclass(kind, (int, float, Decimal)) and kind is not bool:
        number = _expect((int, float, Decimal), value)
        if issubclass(kind, int) and number != int(number):
            raise ValueError(f"expected an integer, found {number}")
        return kind(str(number) if issubclass(kind, Decimal) else number)
    if issubclass(kind, date) and not issubclass(kind, datetime):
        moment = datetime.fromisoformat(_for_fromisoformat(_expect(str, value)))
        if moment.time() != time():
            raise ValueError(f"expected a date or a time at midnight, found {value}")
        return kind(moment.year, moment.month, moment.day)
    if issubclass(kind, (date, time)):
        return kind.fromisoformat(_for_fromisoformat(_expect(str, value)))
    if issubclass(kind, timedelta):
        return _timedelta(_expect(str, value))
    if issubclass(kind, (str, *TEXTS)):
        return kind(_expect(str, value))
    return _expect(kind, value)


def _for_fromisoformat(text: str) -> str:
    """Drop a zone's name, and spell the rest as Python 3.10 needs it."""
    text = re.sub(r"\[.*\]$", "", text).replace("Z", "+00:00")
    return re.sub(r"\.(\d+)", lambda places: f".{places[1]:0<6.6}", text)


def _timedelta(text: str) -> timedelta:
    parts = re.fullmatch(r"(-?)P(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(\.\d+)?S)?)?", text)
    if not parts or not any(parts.groups()[1:]):
        raise ValueError("expected a duration in weeks, days, hours, minutes and seconds")
    weeks, days, hours, minutes, seconds, fraction = (float(part or 0) for part in parts.groups()[1:])
    span = timedelta(days, seconds, fraction * 1e6, 0, minutes, hours, weeks)
    return -span if parts[1] else span
