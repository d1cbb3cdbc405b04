"""The API key, which goes into copies and to the processes of `multiprocessing`, but never into a saved pickle."""

from __future__ import annotations

import os
import secrets
from multiprocessing.reduction import ForkingPickler
from typing import Any

# Random names for the keys that this process knows. A pickle has the name, which says nothing about the key.
_names: dict[str, str] = {}


class ApiKey:
    """`left_behind` says that it comes from the pickle of a key that this process does not know."""

    def __init__(self, secret: str | None, left_behind: bool = False) -> None:
        self.secret = secret
        self.left_behind = left_behind
        self._name = _names.setdefault(secret, secrets.token_hex(16)) if secret else None

    @property
    def headers(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.secret.strip()}"} if self.secret else {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _key_named, (self._name,)


def _key_named(name: str | None) -> ApiKey:
    for secret, known in _names.copy().items():
        if known == name:
            return ApiKey(secret)
    return ApiKey(os.environ.get("NFFT_API_KEY") if name else None, left_behind=name is not None)


ForkingPickler.register(ApiKey, lambda key: (ApiKey, (key.secret, key.left_behind)))
