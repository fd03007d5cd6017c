"""A Python function as a host function: its signature and docstring become a declaration."""

import functools
import inspect
import operator
import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from types import FunctionType
from typing import Any, Literal, NamedTuple, TypedDict

from . import _arguments, _native, _schema
from ._errors import HostError
from ._handles import HandleClasses
from ._hooks import Call, is_async
from ._schema import Schema, SchemaLike

_MOST_UNITS = 2**64 - 1
_EMPTY = inspect.Parameter.empty

# From Python 3.14 an annotation may name what is not defined yet, without quotes.
if sys.version_info >= (3, 14):
    from annotationlib import Format

    _signature_of = functools.partial(inspect.signature, annotation_format=Format.FORWARDREF)
    _annotations_of = functools.partial(inspect.get_annotations, format=Format.FORWARDREF)
else:
    _signature_of, _annotations_of = inspect.signature, inspect.get_annotations

Units = tuple[int, int, int]
Kind = Literal["required", "optional", "rest"]


@dataclass(frozen=True)
class Price:
    """`base + per_chunk * ceil(size / chunk)` units, of about a nanosecond each. A plain int is a flat price.

    The size of a call is the sum of its arguments' lengths: a string's UTF-8 bytes, or the items of a list or map.
    """

    base: int
    per_chunk: int = 0
    chunk: int = 1

    def __post_init__(self) -> None:
        for units in (self.base, self.per_chunk, self.chunk):
            if not isinstance(units, int):
                raise TypeError(f"a price is made of ints, not {type(units).__name__}")
            if not 0 <= units <= _MOST_UNITS:
                raise ValueError("a price cannot be negative, or over 64 bits")


def units_of(price: int | Price) -> Units:
    price = price if isinstance(price, Price) else Price(price)
    return price.base, price.per_chunk, price.chunk


class Parameter(TypedDict):
    """Part of a program's pickle."""

    name: str
    kind: Kind
    schema: Schema | None
    annotation: object
    default: object


class Function(TypedDict):
    """Part of a program's pickle. It has its schemas, since annotations may not resolve in another process."""

    name: str
    help: str
    price: Units
    reply_price: Units
    parameters: list[Parameter]
    returns: Schema | None
    role: Literal["function", "method", "field"]
    body: Callable[..., object] | None
    """A member has none: it is looked up by name on each object, so that subclasses can override it."""
    takes_call: bool


@dataclass(frozen=True)
class Draft:
    """A function as the host has given it. Its annotations may name types of handle that are declared later."""

    name: str
    role: Literal["function", "method", "field"]
    body: Callable[..., object] | None
    model: Callable[..., object] | None
    """What has the signature and the docstring."""
    price: Units
    reply_price: Units
    parameters: Mapping[str, SchemaLike]
    returns: SchemaLike
    help: str | None

    def __post_init__(self) -> None:
        given = self._signature().parameters
        for parameter in given.values():
            if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is _EMPTY:
                raise TypeError(f"`{self.name}` needs the keyword `{parameter.name}`, which no script can give")
        for name in self.parameters.keys() - given.keys():
            raise TypeError(f"`{self.name}` has no parameter `{name}`")

    def _signature(self) -> inspect.Signature:
        try:
            signature = _signature_of(self.model) if self.model else None
        except ValueError:
            # Some built-in functions do not tell.
            signature = None if self.parameters else inspect.signature(lambda *arguments: None)
        named = (inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in self.parameters)
        return signature or inspect.Signature(list(named))

    def resolve(self, handles: HandleClasses) -> Function:
        signature = self._signature()
        given = [it for it in signature.parameters.values() if it.kind not in (it.KEYWORD_ONLY, it.VAR_KEYWORD)]
        place = "its result"
        try:
            annotation = self._evaluate(signature.return_annotation, handles) if self.returns is None else Any
            returns = _schema.resolve(self.returns if annotation is Any else annotation, handles)
            parameters = []
            for parameter in given:
                place = f"`{parameter.name}`"
                parameters.append(self._parameter(parameter, handles, is_first=parameter is given[0]))
        except (NameError, TypeError) as error:
            advice = "; `parameters` and `returns` can take the place of annotations" * (self.role == "function")
            raise TypeError(f"cannot declare `{self.name}`, for {place}: {error}{advice}") from error
        takes_call = bool(parameters) and parameters[0]["annotation"] is Call
        return Function(
            name=self.name,
            help=self.help if self.help is not None else _docstring(self.model),
            price=self.price,
            reply_price=self.reply_price,
            parameters=parameters[takes_call:],
            returns=returns,
            role=self.role,
            body=self.body,
            takes_call=takes_call,
        )

    def _parameter(self, parameter: inspect.Parameter, handles: HandleClasses, *, is_first: bool) -> Parameter:
        if parameter.name in self.parameters:
            source = self.parameters[parameter.name]
            annotation = source if source is not None and _schema.is_type(source) else Any
        else:
            annotation = source = self._evaluate(parameter.annotation, handles)
        is_plain = source is Any or (is_first and source is Call)
        has_default = parameter.default is not _EMPTY
        return Parameter(
            name=parameter.name,
            kind="rest" if parameter.kind is parameter.VAR_POSITIONAL else "optional" if has_default else "required",
            schema=None if is_plain else _schema.resolve(source, handles, argument=True),
            annotation=annotation,
            default=parameter.default if has_default else None,
        )

    def _evaluate(self, annotation: object, handles: HandleClasses) -> object:
        """Resolve the strings in one annotation, so that another which cannot be resolved does no harm."""
        if annotation is _EMPTY:
            return Any
        function = _innermost(self.model)
        module = sys.modules.get(getattr(function, "__module__", ""))
        names = getattr(function, "__globals__", vars(module) if module else {})
        holder = type("holder", (), {"__annotations__": {"it": annotation}})
        classes = {kind.__name__: kind for kind in handles.names}
        hint = typing.get_type_hints(holder, names, classes, include_extras=True)["it"]
        # The annotation of a class's attribute may be marked so.
        return typing.get_args(hint)[0] if typing.get_origin(hint) is typing.ClassVar else hint


def _innermost(function: Any) -> Any:
    while isinstance(function, functools.partial):
        function = function.func
    return function and inspect.unwrap(function)


def _docstring(function: object) -> str:
    return (inspect.getdoc(_innermost(function)) or "") if function else ""


def member(owner: type, name: str, price: int | Price, role: Literal["method", "field"]) -> Draft:
    """Draft a method or a field of a type of handle."""
    found = inspect.getattr_static(owner, name, None)
    model: Callable[..., object] | None = None
    if role == "method":
        model = getattr(owner, name, None)
        if not callable(model):
            raise TypeError(f"`{owner.__qualname__}` has no method `{name}`")
        if is_async(model):
            raise TypeError(f"`{owner.__qualname__}.{name}` is async, which a function can be and a method cannot")
        if not isinstance(found, staticmethod | classmethod):
            model = functools.partial(model, None)
    elif getter := getattr(found, "fget", None) or getattr(found, "func", None):
        model = functools.partial(getter, None)
    elif inspect.isfunction(found):
        raise TypeError(f"`{owner.__qualname__}.{name}` is a method, so it belongs in `methods`")
    elif holder := next((base for base in owner.__mro__ if name in _annotations_of(base)), None):
        # A plain attribute counts as a getter in the module of its class.
        model = FunctionType((lambda: None).__code__, getattr(sys.modules.get(holder.__module__), "__dict__", {}))
        model.__annotations__ = {"return": _annotations_of(holder)[name]}
    return Draft(name, role, None, model, units_of(price), units_of(0), {}, None, None)


class Body(NamedTuple):
    """What the native module calls."""

    name: str
    callable: Callable[..., object]
    call_at: int | None
    adapters: list[tuple[Callable[[Any], object], type | None] | None]
    is_async: bool


class Declared(NamedTuple):
    """A function for the native module."""

    name: str
    help: str
    price: Units
    reply_price: Units
    parameters: list[tuple[str, Kind, _native.Schema | None]]
    returns: _native.Schema | None
    body: Body | None


def declared(function: Function, owner: str = "") -> Declared:
    name, parameters = function["name"], function["parameters"]
    title = f"{owner}.{name}" if owner else name
    target, receivers = function["body"], int(function["role"] != "function")
    if function["role"] == "field":
        target = operator.attrgetter(name)
    elif function["role"] == "method":
        target = lambda receiver, *arguments: getattr(receiver, name)(*arguments)  # noqa: E731
    adapters = [None] * receivers + [_adapter(title, parameter) for parameter in parameters]
    call_at = receivers if function["takes_call"] else None
    return Declared(
        name,
        function["help"],
        function["price"],
        function["reply_price"],
        [(it["name"], it["kind"], _schema.native(it["schema"])) for it in parameters],
        _schema.native(function["returns"]),
        None if target is None else Body(title, target, call_at, adapters, is_async(target)),
    )


def adapted(function: Function, given: Sequence[object]) -> tuple[object, ...]:
    """Give the arguments of a request as a body would get them, with the defaults of those that are left out."""
    parameters = function["parameters"]
    adapters = [_adapter(function["name"], parameter) for parameter in parameters]
    adapters += adapters[-1:] * (len(given) - len(adapters))
    built = [it[0](value) if it else value for it, value in zip_longest(adapters[: len(given)], given)]
    return (*built, *(it["default"] for it in parameters[len(given) :] if it["kind"] == "optional"))


def _adapter(title: str, parameter: Parameter) -> tuple[Callable[[Any], object], type | None] | None:
    annotation, default, is_optional = parameter["annotation"], parameter["default"], parameter["kind"] == "optional"
    if annotation is Any and default is None:
        return None

    def adapt(value: object) -> object:
        if value is None and is_optional:
            return default
        try:
            return _arguments.build(annotation, value)
        except (ArithmeticError, RecursionError, TypeError, ValueError) as error:
            raise HostError(f"`{title}`, {parameter['name']}: {_reason(error)}") from error

    fitting = _arguments.fitting_type(annotation)
    return adapt, None if fitting is type(None) else fitting


def _reason(error: Exception) -> str:
    if type(error).__module__.startswith("pydantic") and hasattr(error, "errors"):
        first = error.errors()[0]
        # This one message quotes the value, which may be a handle.
        message = "the tag is none of those expected" if first["type"] == "union_tag_invalid" else first["msg"]
        return ": ".join(filter(None, [".".join(map(str, first["loc"])), message]))
    return str(error)
