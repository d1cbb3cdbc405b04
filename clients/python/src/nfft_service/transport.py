"""Requests to the API: their errors, and retries."""

import functools
import json
import os
import random
import secrets
import time
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlencode

from numpy.typing import NDArray
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProtocolError, ProxyError, SSLError

from .arrays import PIECE_BYTES, NpyReceiver
from .bodies import Body
from .endpoint import Endpoint, Timeouts
from .errors import ServiceError, UnreachableError
from .keys import ApiKey
from .progress import Listener, Progress, ignore

Value = TypeVar("Value")

# The server may be silent while it syncs a large upload to disk, or for as long as it was asked to wait.
TIMEOUTS = Timeouts(connect=10, silence=600)
IMPATIENT_TIMEOUTS = Timeouts(connect=3, silence=3)
PASSING_CODES = {"rate_limited", "queue_quota", "queue_unavailable", "store_unavailable", "not_ready"}
PROXY_STATUSES = {429, 502, 503, 504}


def read_into(response: BaseHTTPResponse, target: memoryview, listener: Listener = ignore) -> None:
    """Fills the target with the next bytes of an answer's body."""
    filled = 0
    while filled < len(target):
        if not (count := response.readinto(target[filled : filled + PIECE_BYTES])):
            raise ProtocolError("the answer was cut short")
        filled += count
        listener(Progress("download", filled, len(target)))


def _json_of(response: BaseHTTPResponse) -> Any:
    content = response.read()
    return json.loads(content) if content else None


class _TryAgain(Exception):
    def __init__(self, error: Exception, seconds: float) -> None:
        self.error = error
        self.seconds = seconds


class Transport:
    def __init__(self, url: str, key: ApiKey, retry_seconds: float, timeouts: Timeouts = TIMEOUTS) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"expected a URL that starts with http:// or https://, got {url!r}")
        self.url = url
        self._key = key
        self._headers = {"accept-encoding": "identity", **key.headers}
        self._timeouts = timeouts
        self._retry_seconds = retry_seconds
        self._has_answered = False
        self._endpoints: dict[int, Endpoint] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Transport, (self.url, self._key, self._retry_seconds)

    @functools.cached_property
    def impatient(self) -> "Transport":
        """For tidying up, which nobody should wait for. It tries once, briefly, and leaves no connection to close."""
        transport = Transport(self.url, self._key, 0, IMPATIENT_TIMEOUTS)
        transport._headers["connection"] = "close"
        return transport

    @property
    def endpoint(self) -> Endpoint:
        # A forked child that used its parent's sockets could read an answer that was meant for another.
        process = os.getpid()
        return self._endpoints.get(process) or self._endpoints.setdefault(process, Endpoint(self.url, self._timeouts))

    def close(self) -> None:
        if endpoint := self._endpoints.pop(os.getpid(), None):
            endpoint.close()

    def call(
        self,
        method: str,
        path: str,
        body: Body | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        wait: float = 0,
        listener: Listener = ignore,
    ) -> Any:
        """The answer's JSON. Every try carries the same idempotency key, so no job is made twice."""
        headers = {"prefer": f"wait={wait:.3f}"} if wait > 0 else {}
        if body and path in ("/v1/jobs", "/v1/batches"):
            headers["idempotency-key"] = secrets.token_hex(16)
        target = f"{path}?{urlencode(query)}" if query else path
        return self._retry(lambda: self._ask(method, target, headers, "application/json", _json_of, body, listener))

    def exchange(self, path: str, body: Body, read: Callable[[BaseHTTPResponse], Value], listener: Listener) -> Value:
        """Posts a body, and has `read` read an answer of the same type."""
        return self._retry(lambda: self._ask("POST", path, {}, body.media_type, read, body, listener))

    def read(self, path: str, query: Mapping[str, str], media_type: str) -> bytes:
        target = f"{path}?{urlencode(query)}"
        return self._retry(lambda: self._ask("GET", target, {}, media_type, lambda response: response.read()))

    def remove(self, path: str) -> None:
        """Deletes something, unless it has gone already."""
        try:
            self.call("DELETE", path)
        except ServiceError as error:
            if error.code != "not_found":
                raise

    def download(self, array_id: str, listener: Listener = ignore) -> NDArray[Any]:
        receiver = NpyReceiver()

        def receive(response: BaseHTTPResponse) -> NDArray[Any]:
            nonlocal receiver
            if response.status != HTTPStatus.PARTIAL_CONTENT:
                receiver = NpyReceiver()
            while piece := response.read(PIECE_BYTES):
                receiver.write(piece)
                listener(Progress("download", receiver.received, receiver.size))
            if receiver.array is None or receiver.received != receiver.size:
                raise ProtocolError("the array was cut short")
            return receiver.array

        def attempt() -> NDArray[Any]:
            headers = {"range": f"bytes={receiver.received}-"} if 0 < receiver.received < receiver.size else {}
            return self._ask("GET", f"/v1/arrays/{array_id}", headers, "application/x-npy", receive)

        return self._retry(attempt)

    def _ask(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        expected_type: str,
        read: Callable[[BaseHTTPResponse], Value],
        body: Body | None = None,
        listener: Listener = ignore,
    ) -> Value:
        headers = {**self._headers, **headers, **(body.headers if body else {})}
        response = self.endpoint.request(method, target, headers, body.pieces(listener) if body else None)
        try:
            self._check(response, expected_type)
            value = read(response)
            # An answer that is read to its end hands its connection back for the next request.
            response.drain_conn()
            return value
        finally:
            response.close()
            response.release_conn()

    def _check(self, response: BaseHTTPResponse, expected_type: str) -> None:
        self._has_answered = True
        status, media_type = response.status, response.headers.get("content-type", "")
        if status == HTTPStatus.NO_CONTENT or (200 <= status < 300 and media_type.startswith(expected_type)):
            return
        error: Exception
        if media_type.startswith("application/problem+json"):
            problem = json.loads(response.read())
            if status == HTTPStatus.UNAUTHORIZED and self._key.left_behind:
                problem["detail"] += " (a pickle holds no key: set NFFT_API_KEY before you load it)"
            error = ServiceError(problem)
            passing = error.code in PASSING_CODES and error.job_id is None
        else:
            error = UnreachableError(f"{self.url} answered {status} {response.reason}, and not as nfft-service")
            error.status = status
            passing = status in PROXY_STATUSES
        retry_after = response.headers.get("retry-after", "")
        raise _TryAgain(error, int(retry_after) if retry_after.isdecimal() else 0) if passing else error

    def _retry(self, attempt: Callable[[], Value]) -> Value:
        pause, waited = 0.05, 0.0
        while True:
            try:
                return attempt()
            except HTTPError as cause:
                error = UnreachableError(f"No answer from {self.url}: {cause}. Check NFFT_URL, and that it is running.")
                # A service that was never there is a wrong address more often than a restart.
                if isinstance(cause, ConnectTimeoutError | ProxyError | SSLError) and not self._has_answered:
                    raise error from None
                failure = _TryAgain(error, 0)
            except _TryAgain as caught:
                failure = caught
            seconds = max(failure.seconds, pause * random.uniform(0.5, 1))
            waited += seconds
            if waited > self._retry_seconds:
                raise failure.error
            time.sleep(seconds)
            pause = min(2 * pause, 5)
