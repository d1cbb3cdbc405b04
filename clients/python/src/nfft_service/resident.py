from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from .arrays import StoredArray, as_numbers
from .errors import ServiceError

if TYPE_CHECKING:
    from .client import Client


class ResidentArray:
    """An array that goes to the server when it is first needed, and again whenever it has expired there."""

    def __init__(self, client: Client, name: str, values: ArrayLike) -> None:
        self._client = client
        # A copy, so that a later upload is the same array even if the caller has changed theirs.
        self.values = as_numbers(name, values).copy()
        self._stored: StoredArray | None = None
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self.values)

    def stored(self) -> StoredArray:
        with self._lock:
            self._stored = self._stored or self._client.store(self.values)
            return self._stored

    def forget(self, expired: StoredArray) -> None:
        with self._lock:
            if self._stored == expired:
                self._stored = None

    def release(self) -> None:
        if stored := self._stored:
            self.forget(stored)
            self._client.delete(stored)


def run_with(client: Client, operation: str, residents: Mapping[str, ResidentArray], **arguments: Any) -> Any:
    """Runs a job on resident inputs. Such jobs come in loops that would fill the store, so the server keeps none."""
    renewable = {f"inputs.{name}": name for name in residents}
    while True:
        stored = {name: resident.stored() for name, resident in residents.items()}
        try:
            return client.run(operation, keep=False, **stored, **arguments)
        except ServiceError as error:
            if error.code != "array_not_found" or error.field not in renewable:
                raise
            name = renewable.pop(error.field)
            residents[name].forget(stored[name])
