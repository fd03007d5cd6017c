"""An engine as it stood at one time, in the plain form in which a program's pickle holds it."""

import weakref
from typing import TypedDict

from . import _native
from ._functions import Function, declared
from ._handles import HandleClasses
from ._modules import Modules, ModulesLike
from ._schema import Schema


class HandleType(TypedDict):
    type: type
    name: str
    weight: int
    members: list[Function]


class _Optional(TypedDict, total=False):
    replaced_handle_types: list[str]
    declared_handle_types: list[str]


class Settings(_Optional):
    prices: str
    declarations: list[str]
    functions: list[Function]
    handle_types: list[HandleType]
    constants: dict[str, object]
    globals: list[str]
    schemas: dict[str, Schema]


class Host:
    """Settings, and the native engine that is built of them. Neither ever changes."""

    def __init__(self, settings: Settings, modules: ModulesLike | None = None) -> None:
        self.settings = settings
        names = {kind["type"]: kind["name"] for kind in settings["handle_types"]}
        replaced, of_files = settings.get("replaced_handle_types", ()), settings.get("declared_handle_types", ())
        self.handles = HandleClasses(names, replaced, of_files)
        self._modules = None if modules is None else Modules(modules)

        def members(kind: HandleType, role: str) -> list[object]:
            return [declared(member, kind["name"]) for member in kind["members"] if member["role"] == role]

        self.native = _native.Engine(
            settings["prices"],
            settings["declarations"],
            [declared(function) for function in settings["functions"]],
            [
                (kind["type"], kind["name"], kind["weight"], members(kind, "field"), members(kind, "method"))
                for kind in settings["handle_types"]
            ],
            self.handles,
            list(settings["constants"].items()),
            settings["globals"],
            [(name, schema._read) for name, schema in settings["schemas"].items()],
            self._modules and weakref.proxy(self._modules),
        )
