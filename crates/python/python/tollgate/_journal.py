"""A saved run."""

from . import _native, _reports
from ._reports import Declarations


class Journal:
    """The bytes of a saved run, checked. Damage raises `JournalError`. `bytes(journal)` leaves out a torn end."""

    def __init__(self, data: bytes | bytearray | memoryview) -> None:
        self._read = _native.Journal(bytes(memoryview(data)))

    @property
    def is_torn(self) -> bool:
        """Whether a crash has cut its last entry short. If so, store `bytes(journal)` before appending more."""
        return self._read.is_torn()

    @property
    def prices(self) -> str:
        """The name of the price list that an engine must have to restore it."""
        return self._read.prices()

    def declarations(self) -> Declarations:
        """Give the names that its script uses, with which `Engine.declare_all` can restore it without its host."""
        return _reports.declarations(self._read.declarations())

    def __bytes__(self) -> bytes:
        return self._read.as_bytes()
