"""An operation that a loop repeats, with the same options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from .arrays import Columns, StoredArray
from .calls.request import Inputs, Request
from .errors import ServiceError
from .options import split_arguments
from .quantities import array_of
from .resident import ResidentArray
from .results import Result

if TYPE_CHECKING:
    from .client import Client

_MOST_REQUESTS = 32
_READY = (StoredArray, Columns)


class RepeatedOperation:
    """Works out the spec once, and the request once for each set of shapes and types.

    The options must be plain numbers. It runs as calls, since a loop's jobs would fill the store.
    """

    def __init__(self, client: Client, operation: str, options: Mapping[str, Any]) -> None:
        self._client = client
        self._spec, inputs = split_arguments(operation, options)
        if inputs:
            raise TypeError(f"{', '.join(inputs)}: expected with each transform, and not among a plan's options")
        self._requests: dict[tuple[Any, ...], Request] = {}

    def run(self, data: Mapping[str, Any], out: NDArray[Any] | None) -> Result:
        """Leaves out inputs that are None, and stores a resident one again if it has gone from the server."""
        residents = {name: value for name, value in data.items() if isinstance(value, ResidentArray)}
        given = {
            name: value if isinstance(value, _READY) else array_of(name, value)
            for name, value in data.items()
            if value is not None and name not in residents
        }
        renewable = set(residents)
        while True:
            stored = {name: resident.stored() for name, resident in residents.items()}
            inputs = stored | given
            try:
                result: Result = self._client._run(self._request_for(inputs), inputs, out, keep=False)
                return result
            except ServiceError as error:
                gone = [name for name in renewable if _is_gone(name, stored[name], error)]
                if not gone:
                    raise
                for name in gone:
                    renewable.remove(name)
                    residents[name].forget(stored[name])

    def _request_for(self, inputs: Inputs) -> Request:
        key = tuple(
            [
                (name, each.id) if isinstance(each, StoredArray) else (name, each.dtype, each.shape)
                for name, each in inputs.items()
            ]
        )
        if not (request := self._requests.get(key)):
            if len(self._requests) >= _MOST_REQUESTS:
                self._requests.clear()
            request = self._requests[key] = Request(self._spec, inputs)
        return request


def _is_gone(name: str, array: StoredArray, error: ServiceError) -> bool:
    if error.code == "array_lost":
        return array.id in error.detail
    return error.code == "array_not_found" and error.field == f"inputs.{name}"
