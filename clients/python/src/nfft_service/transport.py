"""HTTP: bodies that stream, and retries."""

import functools
import json
import os
import random
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx
from numpy.typing import NDArray

from .arrays import NpyFile, NpyReceiver
from .errors import ServiceError, UnreachableError
from .keys import ApiKey
from .loopback import is_loopback
from .progress import Listener, Progress, ignore

Value = TypeVar("Value")

# The server may be silent while it syncs a large upload to disk, or for as long as it was asked to wait.
TIMEOUT = httpx.Timeout(600, connect=10, pool=None)
IMPATIENT_TIMEOUT = httpx.Timeout(3)
PASSING_CODES = {"rate_limited", "queue_quota", "queue_unavailable", "store_unavailable", "not_ready"}
PROXY_STATUSES = {429, 502, 503, 504}


@dataclass(frozen=True)
class Body:
    media_type: str
    parts: Sequence[bytes | NpyFile]

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))

    def pieces(self, listener: Listener) -> Iterator[bytes]:
        sent, size = 0, self.size
        for part in self.parts:
            for piece in [part] if isinstance(part, bytes) else part:
                yield piece
                sent += len(piece)
                listener(Progress("upload", sent, size))


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"an option cannot be of the type {type(value).__name__}")
    return value.tolist()


def _encode(value: object) -> bytes:
    return json.dumps(value, default=_plain, allow_nan=False).encode()


def json_body(value: object) -> Body:
    return Body("application/json", [_encode(value)])


def form_body(spec: object, files: Mapping[str, NpyFile]) -> Body:
    # The longer the boundary, the further the server's search for it can skip.
    boundary = secrets.token_hex(34)
    parts: list[bytes | NpyFile] = []
    contents: dict[str, bytes | NpyFile] = {"spec": _encode(spec), **files}
    for name, content in contents.items():
        parts += [f'\r\n--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode(), content]
    return Body(f"multipart/form-data; boundary={boundary}", [*parts, f"\r\n--{boundary}--\r\n".encode()])


class _TryAgain(Exception):
    def __init__(self, error: Exception, seconds: float) -> None:
        self.error = error
        self.seconds = seconds


class Transport:
    def __init__(self, url: str, key: ApiKey, retry_seconds: float, timeout: httpx.Timeout = TIMEOUT) -> None:
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"expected a URL that starts with http:// or https://, got {url!r}")
        self.url = url
        self._key = key
        self._headers = {"accept-encoding": "identity", **key.headers}
        self._timeout = timeout
        self._retry_seconds = retry_seconds
        self._has_answered = False
        self._pools: dict[int, httpx.Client] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Transport, (self.url, self._key, self._retry_seconds)

    @functools.cached_property
    def impatient(self) -> "Transport":
        """For tidying up, which nobody should wait for. It tries once, briefly, and leaves no connection to close."""
        transport = Transport(self.url, self._key, 0, IMPATIENT_TIMEOUT)
        transport._headers["connection"] = "close"
        return transport

    @property
    def _http(self) -> httpx.Client:
        # A forked child that used its parent's sockets could read an answer that was meant for another.
        process = os.getpid()
        if process not in self._pools:
            # Given a transport, httpx ignores the environment's proxies, and still trusts its certificates.
            direct = httpx.HTTPTransport() if is_loopback(httpx.URL(self.url).host) else None
            pool = httpx.Client(base_url=self.url, headers=self._headers, timeout=self._timeout, transport=direct)
            self._pools.setdefault(process, pool)
        return self._pools[process]

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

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
        if body:
            headers |= {"content-type": body.media_type, "content-length": str(body.size)}
            if path != "/v1/arrays":
                headers["idempotency-key"] = secrets.token_hex(16)

        def attempt() -> Any:
            content = body.pieces(listener) if body else None
            response = self._http.request(method, path, params=query, headers=headers, content=content)
            self._check(response, "application/json")
            return response.json() if response.content else None

        return self._retry(attempt)

    def read(self, path: str, query: Mapping[str, str], media_type: str) -> bytes:
        def attempt() -> bytes:
            response = self._http.get(path, params=query)
            self._check(response, media_type)
            return response.content

        return self._retry(attempt)

    def remove(self, path: str) -> None:
        """Deletes something, unless it has gone already."""
        try:
            self.call("DELETE", path)
        except ServiceError as error:
            if error.code != "not_found":
                raise

    def download(self, array_id: str, listener: Listener = ignore) -> NDArray[Any]:
        receiver = NpyReceiver()

        def attempt() -> NDArray[Any]:
            nonlocal receiver
            headers = {"range": f"bytes={receiver.received}-"} if 0 < receiver.received < receiver.size else {}
            with self._http.stream("GET", f"/v1/arrays/{array_id}", headers=headers) as response:
                self._check(response, "application/x-npy")
                if response.status_code != httpx.codes.PARTIAL_CONTENT:
                    receiver = NpyReceiver()
                for piece in response.iter_raw():
                    receiver.write(piece)
                    listener(Progress("download", receiver.received, receiver.size))
            if receiver.array is None or receiver.received != receiver.size:
                raise httpx.ReadError("the array was cut short")
            return receiver.array

        return self._retry(attempt)

    def _check(self, response: httpx.Response, expected_type: str) -> None:
        self._has_answered = True
        status, media_type = response.status_code, response.headers.get("content-type", "")
        if status == httpx.codes.NO_CONTENT or (response.is_success and media_type.startswith(expected_type)):
            return
        error: Exception
        if media_type.startswith("application/problem+json"):
            problem = json.loads(response.read())
            if status == httpx.codes.UNAUTHORIZED and self._key.left_behind:
                problem["detail"] += " (a pickle holds no key: set NFFT_API_KEY before you load it)"
            error = ServiceError(problem)
            passing = error.code in PASSING_CODES and error.job_id is None
        else:
            error = UnreachableError(f"{self.url} answered {status} {response.reason_phrase}, and not as nfft-service")
            passing = status in PROXY_STATUSES
        retry_after = response.headers.get("retry-after", "")
        raise _TryAgain(error, int(retry_after) if retry_after.isdecimal() else 0) if passing else error

    def _retry(self, attempt: Callable[[], Value]) -> Value:
        pause, waited = 0.05, 0.0
        while True:
            try:
                return attempt()
            except httpx.TransportError as cause:
                error = UnreachableError(f"No answer from {self.url}: {cause}. Check NFFT_URL, and that it is running.")
                # A service that was never there is a wrong address more often than a restart.
                if isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout) and not self._has_answered:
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
