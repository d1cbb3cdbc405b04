"""The bodies of requests, which stream."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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


def form_body(spec: object, files: Mapping[str, NDArray[Any]]) -> Body:
    # The longer the boundary, the further the server's search for it can skip.
    boundary = secrets.token_hex(34)
    parts: list[bytes | ArrayValues] = []
    contents: dict[str, Sequence[bytes | ArrayValues]] = {"spec": [encode_json(spec)]}
    contents |= {name: npy_file(array) for name, array in files.items()}
    for name, content in contents.items():
        parts += [f'\r\n--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode(), *content]
    return Body(f"multipart/form-data; boundary={boundary}", [*parts, f"\r\n--{boundary}--\r\n".encode()])
