"""Where a script's imports come from."""

from collections.abc import Callable, Mapping
from typing import Protocol, TypeAlias, runtime_checkable


@runtime_checkable
class Resolver(Protocol):
    """A source of modules whose paths may be relative."""

    def locate(self, path: str, importer: str, /) -> str | None:
        """Give the name of the module that `importer` means by `path`, or None."""

    def load(self, name: str, /) -> str | None:
        """Give the text of a module, or None if there is none."""


ModulesLike: TypeAlias = Mapping[str, str] | Callable[[str], str | None] | Resolver


class Modules:
    """Asks the host, and notes the answers, with which a pickled program is compiled again."""

    def __init__(self, source: ModulesLike) -> None:
        self._locate: Callable[[str, str], str | None] = lambda path, _: path
        self._load: Callable[[str], str | None]
        if isinstance(source, Resolver):
            self._locate, self._load = source.locate, source.load
        elif isinstance(source, Mapping):
            self._load = source.get
        elif callable(source):
            self._load = source
        else:
            raise TypeError(f"modules must be a mapping, a function or a Resolver, not {type(source).__name__}")
        self.names: dict[tuple[str, str], str | None] = {}
        self.texts: dict[str, str | None] = {}

    def locate(self, path: str, importer: str) -> str | None:
        self.names[path, importer] = name = _unless_missing(self._locate, path, importer)
        return name

    def load(self, name: str) -> str | None:
        self.texts[name] = text = _unless_missing(self._load, name)
        return text


class Recorded:
    """The answers that `Modules` has noted."""

    def __init__(self, names: Mapping[tuple[str, str], str | None], texts: Mapping[str, str | None]) -> None:
        self._names, self._texts = names, texts

    def locate(self, path: str, importer: str) -> str | None:
        return self._names.get((path, importer))

    def load(self, name: str) -> str | None:
        return self._texts.get(name)


def _unless_missing(ask: Callable[..., str | None], *question: str) -> str | None:
    try:
        return ask(*question)
    except (KeyError, FileNotFoundError):
        return None
