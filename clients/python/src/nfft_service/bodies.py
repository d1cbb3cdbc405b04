"""The bodies of requests, which stream."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from numpy.typing import NDArray

from .arrays import PIECE_BYTES, ArrayValues, npy_file
from .progress import Listener, Progress


@dataclass(frozen=True)
class Body:
    media_type: str
    parts: Sequence[bytes | ArrayValues]

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))

    @property
    def headers(self) -> dict[str, str]:
        return {"content-type": self.media_type, "content-length": str(self.size)}

    def pieces(self, listener: Listener) -> Iterator[bytes | memoryview]:
        sent, size = 0, self.size
        pieces = (piece for part in self.parts for piece in ([part] if isinstance(part, bytes) else part))
        # For a small body, a copy costs less than a system call for each part.
        for piece in [b"".join(pieces)] if size <= PIECE_BYTES else pieces:
            yield piece
            sent += len(piece)
            listener(Progress("upload", sent, size))


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"an option cannot be of the type {type(value).__name__}")
    return value.tolist()


def encode_json(value: object) -> bytes:
    return json.dumps(value, default=_plain, allow_nan=False).encode()


def json_body(value: object) -> Body:
    return Body("application/json", [encode_json(value)])


def form_of(spec: object, files: Mapping[str, Sequence[bytes | ArrayValues]], file_name: str | None = None) -> Body:
    """A spec, and the bytes of its files. `file_name` is for a form with one."""
    # The longer the boundary, the further the server's search for it can skip.
    boundary = secrets.token_hex(34)
    naming = f"; filename*=UTF-8''{quote(file_name, safe='', errors='replace')}" if file_name else ""
    parts: list[bytes | ArrayValues] = []
    for name, content in {"spec": [encode_json(spec)], **files}.items():
        disposition = f'form-data; name="{name}"{"" if name == "spec" else naming}'
        parts += [f"\r\n--{boundary}\r\nContent-Disposition: {disposition}\r\n\r\n".encode(), *content]
    return Body(f"multipart/form-data; boundary={boundary}", [*parts, f"\r\n--{boundary}--\r\n".encode()])


def form_body(spec: object, files: Mapping[str, NDArray[Any]]) -> Body:
    return form_of(spec, {name: npy_file(array) for name, array in files.items()})
