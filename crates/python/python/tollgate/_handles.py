"""Which classes are types of handle. Their instances are never read as data, since that would show every field."""

from collections.abc import Collection, Iterable, Mapping


def full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


class HandleClasses:
    """An engine's classes of handle, with their `names`.

    `replaced` has the `full_name` of each that lost its name, and `declared` the types of `declare_all`.
    """

    def __init__(
        self, names: Mapping[type, str] | None = None, replaced: Collection[str] = (), declared: Collection[str] = ()
    ) -> None:
        self.names, self._replaced = names or {}, replaced
        self._unbound = set(declared) - set(self.names.values())

    def __bool__(self) -> bool:
        """Tell whether there is any need to ask about a class."""
        return bool(self.names or self._replaced or self._unbound)

    def __contains__(self, kind: type) -> bool:
        is_known = any(base in self.names or full_name(base) in self._replaced for base in kind.__mro__)
        return is_known or self.is_unbound(kind)

    def is_unbound(self, kind: type) -> bool:
        return any(base.__name__ in self._unbound for base in kind.__mro__)

    def name_of(self, kind: type) -> str | None:
        return next((self.names[base] for base in kind.__mro__ if base in self.names), None)

    def first_of(self, kinds: Iterable[type]) -> type | None:
        return next((kind for kind in kinds if kind in self), None)


class Noting(HandleClasses):
    """Also notes each class that is read as data, for a copy that may be older than the declaration of a handle."""

    def __init__(self, classes: HandleClasses) -> None:
        super().__init__(classes.names, classes._replaced, classes._unbound)
        self.data_classes: set[type] = set()

    def __bool__(self) -> bool:
        return True

    def __contains__(self, kind: type) -> bool:
        if super().__contains__(kind):
            return True
        self.data_classes.add(kind)
        return False
