"""The open requests of one run, as the host sees them."""

import dataclasses
import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256

from . import _native
from ._errors import Error, UsageError, plain
from ._functions import Function, adapted
from ._reports import Request, Stamp


def _start_of(journal: bytes | None) -> tuple[int, bytes] | None:
    return None if journal is None else (len(journal), sha256(journal).digest())


class Requests:
    """Gives each request the types of its stub and a stamp. A run has a new one; the calls of a plugin share it."""

    def __init__(self, machine: _native.Machine, functions: Sequence[Function], restored: bytes | None = None) -> None:
        self._machine, self._functions, self._restored = machine, functions, restored
        self._run, self._journal = os.urandom(16), _start_of(restored or machine.journal())
        self._known: dict[int, Request] = {}
        self._refusals: dict[int, Exception] = {}

    def open(self) -> list[Request]:
        ids = self._machine.request_ids()
        first_new = next((id for id in ids if id not in self._known), None)
        if first_new is not None:
            for request, literals in self._machine.requests(first_new):
                # A pickle keeps this, and `repr` changes with Python's Unicode tables.
                call = sha256(ascii((request.function, request.cost, literals)).encode()).digest()
                stamp = Stamp(self._run, self._journal, call)
                self._known[request.id] = dataclasses.replace(self._typed(request), _stamp=stamp)
        self._known = {id: self._known[id] for id in ids}
        return list(self._known.values())

    def refuse_misfits(self) -> bool:
        """Fail each new request whose arguments a body would not have got. Tell whether there was any."""
        self.open()
        refusals, self._refusals = self._refusals, {}
        for id, error in refusals.items():
            # A refusal that ends the run leaves no other open.
            with suppress(UsageError):
                self._machine.fail(id, error)
        return bool(refusals)

    def left_by(self, error: Error) -> tuple[Request, ...]:
        """Give the requests that a failed run has left open."""
        return tuple(self._known.get(request.id) or self._typed(request) for request in error.open_requests)

    def id_of(self, request: Request | int) -> int:
        if not isinstance(request, Request):
            return request
        stamp = request._stamp
        if stamp and (stamp.run == self._run or self._is_from_before_the_save(request.id, stamp)):
            return request.id
        raise plain("usage", f"request {request.id}, of `{request.function}`, belongs to another run")

    def _is_from_before_the_save(self, id: int, stamp: Stamp) -> bool:
        if not self._restored or not stamp.journal or _start_of(self._restored[: stamp.journal[0]]) != stamp.journal:
            return False
        return all(own._stamp and own._stamp.call == stamp.call for own in self.open() if own.id == id)

    def _typed(self, request: Request) -> Request:
        function = next((it for it in self._functions if it["name"] == request.function), None)
        refusal = next((it for it in request.arguments if isinstance(it, Exception)), None)
        if function and not refusal:
            try:
                return dataclasses.replace(request, arguments=adapted(function, request.arguments))
            except Exception as error:
                refusal = error
        # The host may have acted on a restored one, so it must hear of that whatever the stub now says.
        if refusal and not request.is_restored:
            self._refusals[request.id] = refusal
        return request
