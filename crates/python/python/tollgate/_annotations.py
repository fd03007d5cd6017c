"""Type annotations as JSON Schema.

A schema describes a value as `_data.simplify` gives it to a script, so a `Decimal` is a number and a time a string.
"""

import dataclasses
import types
import typing
from collections import abc, deque
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ._data import TEXTS
from ._handles import HandleClasses
from ._models import flattened_handle, is_model, is_own_serializer
from ._native import Callback, snapshot

JsonSchema = dict[str, Any]

SCALARS: dict[object, str] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    str: "string",
    **dict.fromkeys((datetime, date, time, timedelta, *TEXTS), "string"),
}
LISTS = (list, set, frozenset, deque, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable, abc.Set)
MAPS = (dict, abc.Mapping, abc.MutableMapping)
UNIONS = (Union, types.UnionType)

# The attributes of `annotated_types` and of pydantic's constraints.
_LIMITS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_LENGTHS = {"string": "maxLength", "array": "maxItems", "object": "maxProperties"}


def parts_of(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    """Give the class or special form of an annotation, and its arguments. Aliases are looked through."""
    while hasattr(annotation, "__supertype__") or type(annotation).__name__ == "TypeAliasType":
        annotation = getattr(annotation, "__supertype__", None) or annotation.__value__
    origin = get_origin(annotation)
    if getattr(origin, "_name", None) in ("Required", "NotRequired", "ReadOnly", "Final"):
        return parts_of(get_args(annotation)[0])
    return origin or (type(None) if annotation is None else annotation), get_args(annotation)


def is_typed_dict(kind: type) -> bool:
    return issubclass(kind, dict) and hasattr(kind, "__required_keys__")


@lru_cache(maxsize=256)
def fields_of(kind: type) -> dict[str, Any]:
    hints = typing.get_type_hints(kind, localns={kind.__name__: kind}, include_extras=True)
    return {it.name: hints[it.name] for it in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else hints


def _is_required(kind: Any, name: str) -> bool:
    if is_typed_dict(kind):
        # Under postponed annotations, the class itself cannot see these marks.
        mark = getattr(get_origin(fields_of(kind)[name]), "_name", None)
        return mark == "Required" or (mark != "NotRequired" and name in kind.__required_keys__)
    field = kind.__dataclass_fields__[name]
    return bool(field.init and field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING)


class Describer:
    """Makes one JSON Schema. For an `argument`, which a script gives, a field with a default may be left out."""

    def __init__(self, handles: HandleClasses, *, argument: bool) -> None:
        self._handles, self._argument = handles, argument
        self._definitions: dict[str, JsonSchema] = {}
        self._names: dict[Any, str] = {}
        self._described: dict[object, JsonSchema] = {}
        self._repeated: set[object] = set()
        self.has_decimals = False

    def whole(self, annotation: Any) -> JsonSchema:
        schema = self._describe(annotation)
        definitions = self._definitions | {
            name: self._described[kind] for kind, name in self._names.items() if kind in self._repeated
        }
        return schema | {"$defs": definitions} if definitions else schema

    def _describe(self, annotation: Any) -> JsonSchema:
        if type(annotation).__name__ == "TypeAliasType":
            return self._named(annotation, lambda: self._describe(annotation.__value__))
        kind, arguments = parts_of(annotation)
        if kind in (Any, object, Callback, abc.Callable) or isinstance(kind, typing.TypeVar):
            return {}
        if getattr(kind, "_name", None) in ("Self", "NoReturn", "Never"):
            return {}
        if kind is Annotated:
            return _constrained(self._describe(arguments[0]), arguments[1:])
        if kind is Literal:
            return {"enum": snapshot(arguments, "a Literal", self._handles)}
        if kind in UNIONS:
            return {"anyOf": [self._describe(choice) for choice in arguments]}
        if kind is tuple and arguments and arguments[-1] is not ...:
            items = [self._describe(item) for item in arguments]
            return {
                "type": "array",
                "prefixItems": items,
                "items": False,
                "minItems": len(items),
                "maxItems": len(items),
            }
        if kind is tuple or kind in LISTS:
            return {"type": "array"} | ({"items": self._describe(arguments[0])} if arguments else {})
        if kind in MAPS:
            if arguments and _has_other_keys(Describer(self._handles, argument=False)._key(arguments[0])):
                return {}
            return {"type": "object"} | ({"additionalProperties": self._describe(arguments[1])} if arguments else {})
        if isinstance(kind, type):
            return self._of_class(kind)
        raise TypeError(f"no schema describes {annotation!r}")

    def _key(self, annotation: Any) -> JsonSchema:
        try:
            return self._describe(annotation)
        except TypeError:
            # Such as `Hashable`, which says no more than `Any`.
            return {}

    def _of_handle(self, kind: type) -> JsonSchema | None:
        if kind not in self._handles:
            return None
        if name := self._handles.name_of(kind):
            return {"x-tollgate-handle": name}
        raise TypeError(f"`{kind.__qualname__}` was a handle, until another class took the name of its type")

    def _of_class(self, kind: type) -> JsonSchema:
        if handle := self._of_handle(kind):
            return handle
        if issubclass(kind, Enum):
            return {"enum": snapshot(list(kind), kind.__name__, self._handles)}
        if is_model(kind):
            return self._named(kind, lambda: self._of_model(kind))
        if dataclasses.is_dataclass(kind) or is_typed_dict(kind):
            return self._named(kind, lambda: self._of_record(kind))
        if scalar := next((base for base in kind.__mro__ if base in SCALARS), None):
            self.has_decimals |= scalar is Decimal
            return {"type": SCALARS[scalar]}
        raise TypeError(f"`{kind.__qualname__}` is neither data nor a declared type of handle")

    def _named(self, kind: Any, describe: abc.Callable[[], JsonSchema]) -> JsonSchema:
        """Describe a type in place the first time. It gets a definition only if it comes again, as in recursion."""
        if kind in self._names:
            self._repeated.add(kind)
            return {"$ref": f"#/$defs/{self._names[kind]}"}
        name, namesakes = kind.__name__, sum(other.__name__ == kind.__name__ for other in self._names)
        self._names[kind] = f"{name}-{namesakes}" if namesakes else name
        self._described[kind] = describe()
        return self._described[kind]

    def _of_record(self, kind: type) -> JsonSchema:
        fields = fields_of(kind)
        has_all = dataclasses.is_dataclass(kind) and not self._argument
        return {
            "type": "object",
            "properties": {name: self._describe(annotation) for name, annotation in fields.items()},
            "required": [name for name in fields if has_all or _is_required(kind, name)],
            "additionalProperties": False,
        }

    def _of_model(self, model: Any) -> JsonSchema:
        from pydantic.json_schema import GenerateJsonSchema

        describer = self

        class AsGiven(GenerateJsonSchema):
            """pydantic describes a model's JSON, and a script gets its dump for Python."""

            def generate_inner(self, schema: Any) -> JsonSchema:
                kind = schema.get("cls")
                if isinstance(kind, type) and (handle := describer._of_handle(kind)):
                    if not describer._argument and schema["type"] in ("model", "dataclass"):
                        raise TypeError(f"a pydantic model cannot hold the handle `{kind.__qualname__}`")
                    if "ref" in schema:
                        self.definitions[self.get_cache_defs_ref_schema(schema["ref"])[0]] = handle
                    return handle
                if schema["type"] in ("enum", "literal"):
                    choices = [it for it in schema.get("members") or schema["expected"] if isinstance(it, Enum)]
                    snapshot(choices, model.__name__, describer._handles)
                described = super().generate_inner(schema)
                # pydantic has made JSON of these already, of handles too.
                described.pop("examples", None)
                return described

            def default_schema(self, schema: Any) -> JsonSchema:
                if flattened_handle(schema.get("default"), describer._handles):
                    return self.generate_inner(schema["schema"])
                return super().default_schema(schema)

            def ser_schema(self, schema: Any) -> JsonSchema | None:
                is_for_json = schema.get("when_used", "").startswith("json") and is_own_serializer(schema)
                return None if is_for_json else super().ser_schema(schema)

            def function_plain_schema(self, schema: Any) -> JsonSchema:
                return super().function_plain_schema(schema) if describer._argument else {}

            def dict_schema(self, schema: Any) -> JsonSchema:
                keys = self.generate_inner(schema["keys_schema"]) if "keys_schema" in schema else {}
                described = super().dict_schema(schema)
                if _has_other_keys(keys, self.resolve_ref_schema):
                    # They go in as strings.
                    described.pop("propertyNames", None)
                return described

            def datetime_schema(self, schema: Any) -> JsonSchema:
                return {"type": "string"}

            date_schema = time_schema = timedelta_schema = datetime_schema

            def decimal_schema(self, schema: Any) -> JsonSchema:
                describer.has_decimals = True
                limits = {word: float(schema[key]) for key, word in _LIMITS.items() if schema.get(key) is not None}
                return {"type": "number", **limits}

            def field_is_required(self, field: Any, total: bool) -> bool:
                # A model's dump has its fields with defaults too.
                is_dumped = not describer._argument and field["type"] != "typed-dict-field"
                return (is_dumped and not field.get("serialization_exclude_if")) or super().field_is_required(
                    field, total
                )

        prefix = f"{self._names[model]}."
        schema: JsonSchema = model.model_json_schema(
            ref_template=f"#/$defs/{prefix}{{model}}",
            schema_generator=AsGiven,
            mode="validation" if self._argument else "serialization",
        )
        self._definitions.update({prefix + name: part for name, part in schema.pop("$defs", {}).items()})
        return schema


def _has_other_keys(keys: JsonSchema, resolve: abc.Callable[[JsonSchema], JsonSchema] = dict) -> bool:
    """Tell whether a map has keys that are no strings, which no schema admits."""
    keys = resolve(keys)
    return (
        keys.get("type") in ("integer", "boolean", "null")
        or not all(isinstance(choice, str) for choice in keys.get("enum", ()))
        or any(_has_other_keys(choice, resolve) for choice in keys.get("anyOf", ()))
    )


def _constrained(schema: JsonSchema, notes: abc.Iterable[Any]) -> JsonSchema:
    for note in notes:
        schema = _constrained(schema, getattr(note, "metadata", ()))
        limits = {word: getattr(note, key, None) for key, word in _LIMITS.items()}
        limits |= {
            word: getattr(note, "max_length", None)
            for kind, word in _LENGTHS.items()
            if schema.get("type", kind) == kind
        }
        numbers = {word: limit for word, limit in limits.items() if isinstance(limit, int | float | Decimal)}
        schema = schema | {word: float(it) if isinstance(it, Decimal) else it for word, it in numbers.items()}
    return schema
