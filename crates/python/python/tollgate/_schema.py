"""What a host says of its data."""

import json
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any, TypeAlias

from . import _native
from ._annotations import Describer
from ._handles import HandleClasses, Noting

SchemaLike: TypeAlias = object
"""A `Schema`, or anything that one can be made of. No narrower type takes in every annotation."""


class Schema:
    """A description of data, for checks, estimates and the door.

    `source` is a JSON Schema, as a dict or as text, or a type: a pydantic model, a dataclass, a `TypedDict`, or an
    annotation such as `list[int]`. Wherever a schema is wanted, `source` alone will do.

    `pointer` picks a part of a JSON document. `decimals` lets numbers be decimals, as a type with a `Decimal` in it
    does. The caps limit the lists, the strings and the bytes of JSON that `source` leaves open.
    """

    _data_classes: Collection[type] = ()
    """The classes that it describes as data. It has no engine, so it cannot know which of them are handles."""

    def __init__(
        self,
        source: object = True,
        *,
        pointer: str = "",
        decimals: bool = False,
        max_items: int | None = None,
        max_length: int | None = None,
        max_input: int | None = None,
    ) -> None:
        caps = {"max_items": max_items, "max_length": max_length, "max_input": max_input}
        caps = {name: cap for name, cap in caps.items() if cap is not None}
        noting = Noting(HandleClasses())
        state = source._state if isinstance(source, Schema) else _state_of(source, noting, argument=False)
        self._data_classes = source._data_classes if isinstance(source, Schema) else noting.data_classes
        options = caps | ({"pointer": pointer} if pointer else {}) | ({"decimals": True} if decimals else {})
        self.__setstate__(state | options)

    @classmethod
    def from_sample(cls, sample: object, *, decimals: bool = False, max_input: int | None = None) -> "Schema":
        """Describe all data that has no other keys or types than `sample`, and is nowhere larger."""
        numbers: list[Decimal] = []

        def spell(number: Decimal) -> float:
            numbers.append(number)
            return float(number)

        noting = Noting(HandleClasses())
        text = json.dumps(_native.snapshot(sample, "sample", noting), default=spell)
        schema = _restored(
            {"text": text, "pointer": None, "decimals": decimals or bool(numbers), "max_input": max_input}
        )
        schema._data_classes = noting.data_classes
        return schema

    @property
    def warnings(self) -> tuple[str, ...]:
        """What it cannot read, and so leaves unlimited."""
        return tuple(self._read.warnings())

    def __getstate__(self) -> dict[str, Any]:
        return self._state

    def __setstate__(self, state: dict[str, Any]) -> None:
        caps = [state.get(name) for name in ("max_items", "max_length", "max_input")]
        self._read = _native.Schema(state["text"], state["pointer"], state["decimals"], caps)
        self._state = state

    def __repr__(self) -> str:
        return f"<tollgate.Schema {self._state['text']:.200}>"


def _restored(state: dict[str, Any]) -> Schema:
    schema = Schema.__new__(Schema)
    schema.__setstate__(state)
    return schema


def _number(thing: object) -> float:
    if not isinstance(thing, Decimal):
        raise TypeError(f"a JSON Schema cannot hold a `{type(thing).__qualname__}`")
    return float(thing)


def is_type(source: object) -> bool:
    return not isinstance(source, Schema | Mapping | bool | str | bytes)


def _state_of(source: object, handles: HandleClasses, *, argument: bool) -> dict[str, Any]:
    describer = Describer(handles, argument=argument)
    source = describer.whole(source) if is_type(source) else source
    if isinstance(source, bytes):
        source = source.decode()
    text = source if isinstance(source, str) else json.dumps(source, default=_number)
    return {"text": text, "pointer": "", "decimals": describer.has_decimals}


def resolve(source: SchemaLike, handles: HandleClasses, *, argument: bool = False) -> Schema | None:
    """Make a schema in which the classes of `handles` are handles. None stays None."""
    if isinstance(source, Schema) and (kind := handles.first_of(source._data_classes)):
        raise TypeError(
            f"the Schema describes the handle `{kind.__qualname__}` as data: give the type itself, or a JSON Schema "
            "with `x-tollgate-handle`"
        )
    if source is None or isinstance(source, Schema):
        return source
    return _restored(_state_of(source, handles, argument=argument))


def required(source: SchemaLike, handles: HandleClasses) -> Schema:
    return resolve(source, handles) or Schema()


def native(schema: Schema | None) -> _native.Schema | None:
    return schema._read if schema else None
