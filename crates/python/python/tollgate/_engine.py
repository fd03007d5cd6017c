"""What scripts may use."""

import json
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, overload

from . import _functions, _native, _reports, _schema
from ._functions import Draft, Price, units_of
from ._handles import HandleClasses, Noting, full_name
from ._host import HandleType, Host, Settings
from ._limits import SOURCE_LIMIT
from ._modules import Modules, ModulesLike
from ._program import Program, Script
from ._reports import Declarations
from ._schema import SchemaLike

F = TypeVar("F", bound=Callable[..., object])
C = TypeVar("C", bound=type)


class _Value(NamedTuple):
    is_constant: bool
    value: object
    schema: SchemaLike
    data_classes: Collection[type] = ()
    """The classes whose instances were copied into a constant."""


class _Type(NamedTuple):
    name: str
    weight: int
    members: list[Draft]


class Engine:
    """What scripts may use, and the compiler of programs. A new engine gives them the builtins and nothing else.

    `prices` pins a price list, such as "v1", so that an upgrade changes no cost. `modules` is what scripts may import:
    a mapping or a function from a name to a text, or a `Resolver`.

    Of two things with one name, the later holds. A program keeps the engine as it was when the program was compiled.
    """

    def __init__(self, *, prices: str | None = None, modules: ModulesLike | None = None) -> None:
        newest, known = _native.price_lists()
        if prices is not None and prices not in known:
            raise ValueError(f"there is no price list {prices!r}, only {', '.join(known)}")
        if modules is not None:
            Modules(modules)
        self._prices, self._modules = prices or newest, modules
        self._declarations: list[str] = []
        self._names: dict[str, Draft | _Value] = {}
        self._types: dict[type, _Type] = {}
        self._replaced_types: set[str] = set()
        self._declared_types: set[str] = set()
        self._built: Host | None = None
        self._lock = threading.RLock()

    @property
    def prices(self) -> str:
        """The name of its price list."""
        return self._prices

    def price_list(self) -> str:
        """Give every price, as `tollgate prices` shows them."""
        return _native.price_listing(self._prices)

    @overload
    def function(
        self,
        name: str,
        body: F,
        /,
        *,
        price: int | Price,
        reply_price: int | Price = 0,
        parameters: Mapping[str, SchemaLike] | None = None,
        returns: SchemaLike = None,
        help: str | None = None,
    ) -> F: ...
    @overload
    def function(
        self,
        name: str | None = None,
        /,
        *,
        price: int | Price,
        reply_price: int | Price = 0,
        parameters: Mapping[str, SchemaLike] | None = None,
        returns: SchemaLike = None,
        help: str | None = None,
    ) -> Callable[[F], F]: ...
    @overload
    def function(
        self,
        body: F,
        /,
        *,
        price: int | Price,
        reply_price: int | Price = 0,
        parameters: Mapping[str, SchemaLike] | None = None,
        returns: SchemaLike = None,
        help: str | None = None,
    ) -> F: ...
    def function(
        self,
        name: Any = None,
        body: Any = None,
        /,
        *,
        price: int | Price,
        reply_price: int | Price = 0,
        parameters: Mapping[str, SchemaLike] | None = None,
        returns: SchemaLike = None,
        help: str | None = None,
    ) -> Any:
        """Give scripts a function, which may be `async def`. Without `body`, this is a decorator.

        Each call pays `price` before the body runs, and `reply_price` for the size of what it returns. The signature
        and the docstring become the declaration, and arguments arrive as the annotated types. `parameters`, `returns`
        and `help` take the place of those.
        """
        name, body = (None, name) if callable(name) else (name, body)
        prices = units_of(price), units_of(reply_price)

        def add(body: F) -> F:
            if not callable(body):
                raise TypeError(f"the body of a function must be callable, not {type(body).__name__}")
            own = _name_of(body, name)
            self._add(own, Draft(own, "function", body, body, *prices, dict(parameters or {}), returns, help))
            return body

        return add if body is None else add(body)

    @overload
    def declare(
        self,
        name: str,
        /,
        *,
        price: int | Price,
        reply_price: int | Price = 0,
        parameters: Mapping[str, SchemaLike] | None = None,
        returns: SchemaLike = None,
        help: str | None = None,
    ) -> None: ...
    @overload
    def declare(
        self,
        /,
        *,
        price: int | Price,
        reply_price: int | Price = 0,
        parameters: Mapping[str, SchemaLike] | None = None,
        returns: SchemaLike = None,
        help: str | None = None,
    ) -> Callable[[F], F]: ...
    def declare(
        self,
        name: str | None = None,
        /,
        *,
        price: int | Price,
        reply_price: int | Price = 0,
        parameters: Mapping[str, SchemaLike] | None = None,
        returns: SchemaLike = None,
        help: str | None = None,
    ) -> Any:
        """Give scripts a function with no body. Each call is a `Request`, which the host answers between steps.

        With a name, it has the `parameters` that are listed. Without, this decorates a stub that has the signature.
        """
        prices = units_of(price), units_of(reply_price)

        def add(stub: F | None) -> F | None:
            own = _name_of(stub, name)
            self._add(own, Draft(own, "function", None, stub, *prices, dict(parameters or {}), returns, help))
            return stub

        return add if name is None else add(None)

    def declare_all(self, declarations: Declarations | Mapping[str, Any] | str) -> None:
        """Give scripts all that is declared, also as JSON. What this engine defines itself comes first."""
        if isinstance(declarations, Declarations):
            declarations = declarations.to_json()
        text = declarations if isinstance(declarations, str) else json.dumps(declarations)
        read = json.loads(_native.read_declarations(text))
        for part in ("functions", "globals", "constants"):
            for name in read.get(part, ()):
                _name_of(None, name)
        with self._lock:
            self._declarations.append(text)
            self._declared_types.update(read.get("types", ()))
            self._built = None

    def constant(self, name: str, value: object, *, schema: SchemaLike = None) -> None:
        """Give scripts a value that is the same in every run. It is copied now."""
        name = _name_of(None, name)
        with self._lock:
            noting = Noting(self._handles())
            self._add(name, _Value(True, _native.snapshot(value, name, noting), schema, noting.data_classes))

    def declare_global(self, name: str, *, schema: SchemaLike = None) -> None:
        """Give scripts a name whose value each run gets from its `globals`. It is null otherwise."""
        self._add(_name_of(None, name), _Value(False, None, schema))

    @overload
    def handle_type(
        self,
        cls: C,
        /,
        *,
        name: str | None = None,
        fields: Mapping[str, int] | None = None,
        methods: Mapping[str, int | Price] | None = None,
        weight: int = 0,
    ) -> C: ...
    @overload
    def handle_type(
        self,
        /,
        *,
        name: str | None = None,
        fields: Mapping[str, int] | None = None,
        methods: Mapping[str, int | Price] | None = None,
        weight: int = 0,
    ) -> Callable[[C], C]: ...
    def handle_type(
        self,
        cls: Any = None,
        /,
        *,
        name: str | None = None,
        fields: Mapping[str, int] | None = None,
        methods: Mapping[str, int | Price] | None = None,
        weight: int = 0,
    ) -> Any:
        """Let scripts hold the instances of a class, as handles. Without `cls`, this is a decorator.

        A script can read the `fields` and call the `methods` that are listed with their prices, and nothing else. Each
        handle counts as `weight` bytes of its memory.
        """

        def add(cls: C) -> C:
            if not isinstance(cls, type) or cls.__module__ in ("builtins", "decimal"):
                raise TypeError(f"a type of handle must be a class that is no built-in one, not {cls!r}")
            if weight < 0:
                raise ValueError("weight cannot be negative")
            members = [_functions.member(cls, own, price, "field") for own, price in (fields or {}).items()]
            members += [_functions.member(cls, own, price, "method") for own, price in (methods or {}).items()]
            kind = _Type(_name_of(cls, name), weight, members)
            with self._lock:
                for own, item in self._names.items():
                    if isinstance(item, _Value) and any(cls in it.__mro__ for it in item.data_classes):
                        raise ValueError(
                            f"`{cls.__qualname__}` cannot be a handle: the constant `{own}` has one as data"
                        )
                self._replaced_types |= {
                    full_name(other) for other, it in self._types.items() if it.name == kind.name and other is not cls
                }
                self._types = {other: it for other, it in self._types.items() if it.name != kind.name} | {cls: kind}
                self._built = None
            return cls

        return add if cls is None else add(cls)

    def declarations(self) -> Declarations:
        """Describe all that scripts can use of this engine."""
        return _reports.declarations(self._host().native.declarations())

    def compile(
        self,
        source: str,
        *,
        name: str = "<script>",
        schema: SchemaLike = None,
        call_schemas: Mapping[str, Sequence[SchemaLike]] | None = None,
        modules: ModulesLike | None = None,
        source_limit: int = SOURCE_LIMIT,
        explain: bool = False,
        keep_variables: bool = False,
    ) -> Program:
        """Compile a script with its imports, or raise `CompileError`. Errors and traces call it `name`.

        With a `schema`, every run refuses an input, a global or a reply that does not fit its description.
        `call_schemas` does the same for the arguments of the script's functions. `modules` takes the place of the
        engine's, and `source_limit` lowers the limit of 4 MiB. `explain` is for `Vm.explanation`, and
        `keep_variables` lets `Vm.variable` reach the top-level variables that no function uses.
        """
        if not isinstance(source, str):
            raise TypeError(f"the source must be a str, not {type(source).__name__}")
        if not all(isinstance(schemas, list | tuple) for schemas in (call_schemas or {}).values()):
            raise TypeError("each function in `call_schemas` needs a list of schemas, one for each argument")
        host = self._host()
        script = Script(
            source=source,
            name=name,
            schema=_schema.resolve(schema, host.handles),
            call_schemas={
                function: [_schema.required(each, host.handles) for each in schemas]
                for function, schemas in (call_schemas or {}).items()
            },
            explain=explain,
            keep_variables=keep_variables,
        )
        program = Program.__new__(Program)
        program._compile(host, script, self._modules if modules is None else modules, source_limit)
        return program

    def _add(self, name: str, item: Draft | _Value) -> None:
        with self._lock:
            self._names[name] = item
            self._built = None

    def _host(self) -> Host:
        with self._lock:
            self._built = self._built or Host(self._settings(), self._modules)
            return self._built

    def _handles(self) -> HandleClasses:
        names = {cls: kind.name for cls, kind in self._types.items()}
        return HandleClasses(names, frozenset(self._replaced_types), self._declared_types)

    def _settings(self) -> Settings:
        handles = self._handles()
        values = {name: item for name, item in self._names.items() if isinstance(item, _Value)}
        return Settings(
            prices=self._prices,
            declarations=list(self._declarations),
            functions=[item.resolve(handles) for item in self._names.values() if isinstance(item, Draft)],
            handle_types=[
                HandleType(type=cls, name=name, weight=weight, members=[member.resolve(handles) for member in members])
                for cls, (name, weight, members) in self._types.items()
            ],
            replaced_handle_types=sorted(self._replaced_types),
            declared_handle_types=sorted(self._declared_types),
            constants={name: item.value for name, item in values.items() if item.is_constant},
            globals=[name for name, item in values.items() if not item.is_constant],
            schemas={
                name: _schema.required(it.schema, handles) for name, it in values.items() if it.schema is not None
            },
        )


def _name_of(thing: object, given: str | None) -> str:
    name = getattr(thing, "__name__", "") if given is None else given
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, not {type(name).__name__}")
    if not _native.is_name(name):
        raise ValueError(f"no script can write the name {name!r}")
    return name
