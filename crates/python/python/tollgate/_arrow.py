"""Arrow's rows as inputs, and results as the values of an Arrow type. Whatever goes wrong is one row's alone.

PyArrow would refuse a whole batch for one bad value, and would quietly cut 1.5 down to an integer. So each value is
fitted to its type here first.
"""

import decimal
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ._arguments import build

Fit = Callable[[Any], object]

_NAMES = {
    bool: "a bool",
    int: "an int",
    float: "a float",
    Decimal: "a decimal",
    str: "a string",
    list: "a list",
    dict: "a map",
}


class Unreadable(Exception):
    """Stands for a row that Python cannot hold, such as one with a date past the year 9999."""


class Misfit(Exception):
    """A value that is not of its column's type."""

    path = ""


def rows(batch: Any) -> list[object]:
    if batch.num_columns == 0:
        return [{}] * batch.num_rows
    try:
        found: list[object] = batch.to_pylist(maps_as_pydicts="strict" if _has_map(pa.struct(batch.schema)) else None)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        if batch.num_rows == 1:
            return [Unreadable(f"input: the row cannot be read: {error}")]
        half = batch.num_rows // 2
        return rows(batch.slice(0, half)) + rows(batch.slice(half))
    return found


def _has_map(kind: Any) -> bool:
    return bool(pa.types.is_map(kind)) or any(_has_map(kind.field(at).type) for at in range(kind.num_fields))


def fitter(kind: Any) -> Fit:
    """Give the function that makes a script's value one of this type, or raises `Misfit`. Null fits every type."""
    wanted, accepted, convert = _rule(kind)

    def fit(value: Any) -> object:
        if value is None:
            return None
        if type(value) not in accepted:
            raise Misfit(f"expected {wanted}, found {_NAMES.get(type(value), 'what is no data')}")
        try:
            return convert(value)
        except (ArithmeticError, ValueError):
            raise Misfit(f"expected {wanted}, found {str(value)[:60]}") from None

    return fit


def _part(field: Any) -> Callable[[Any, str, object], object]:
    """As `fitter`, for what lies at a step of the path."""
    fit, nullable = fitter(field.type), field.nullable

    def fit_part(value: Any, step: str, key: object) -> object:
        try:
            if value is None and not nullable:
                raise Misfit("it cannot be null")
            return fit(value)
        except Misfit as misfit:
            misfit.path = step.format(key) + misfit.path
            raise

    return fit_part


def _rule(kind: Any) -> tuple[str, tuple[type, ...], Fit]:
    """Give what a type is called, the Python types that may fit it, and what converts those."""
    types, numbers = pa.types, (float, int, Decimal)
    if types.is_boolean(kind):
        return "a bool", (bool,), bool
    if types.is_string(kind):
        return "a string", (str,), str
    if types.is_floating(kind):
        return "a number", numbers, float
    if types.is_integer(kind):
        bound = 2 ** (kind.bit_width - 1)
        return f"an integer of {kind.bit_width} bits", numbers, lambda number: _whole(number, bound)
    if types.is_decimal(kind):
        # As Spark's own cast does, this rounds the places and refuses what has too many digits.
        context, unit = decimal.Context(kind.precision, decimal.ROUND_HALF_UP), Decimal(1).scaleb(-kind.scale)
        return f"a decimal({kind.precision}, {kind.scale})", numbers, lambda number: _rounded(number, unit, context)
    if types.is_timestamp(kind):
        return "a time", (str,), lambda text: _moment(text, has_zone=kind.tz is not None)
    if types.is_date(kind):
        return "a date", (str,), lambda text: date.fromisoformat(text.partition("T")[0])
    if types.is_duration(kind):
        return "a duration", (str,), _span
    if types.is_map(kind):
        key, item = _part(kind.key_field), _part(kind.item_field)
        return "a map", (dict,), lambda map: [(key(k, "[{!r}]", k), item(v, "[{!r}]", k)) for k, v in map.items()]
    if types.is_list(kind):
        item = _part(kind.value_field)
        return "a list", (list,), lambda items: [item(value, "[{}]", at) for at, value in enumerate(items)]
    if types.is_struct(kind):
        fields = {field.name: _part(field) for field in kind}
        return "a map", (dict,), lambda map: {name: fit(map.get(name), ".{}", name) for name, fit in fields.items()}
    raise TypeError(f"no value of a script's is of the type {kind}")


def _whole(number: Any, bound: int) -> int:
    if number != int(number) or not -bound <= number < bound:
        raise ValueError
    return int(number)


def _rounded(number: object, unit: Decimal, context: decimal.Context) -> Decimal:
    rounded = Decimal(str(number)).quantize(unit, context=context)
    if not rounded.is_finite():
        raise ValueError
    return rounded


def _moment(text: str, *, has_zone: bool) -> datetime:
    moment: datetime = build(datetime, text)
    return moment.astimezone(timezone.utc) if has_zone and moment.tzinfo else moment.replace(tzinfo=None)


def _span(text: str) -> timedelta:
    span: timedelta = build(timedelta, text)
    _whole(span // timedelta(microseconds=1), 2**63)
    return span
