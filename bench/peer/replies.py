"""The far side of bench/peer.ts: a line of JSON in on stdin, and a line of JSON back on descriptor 3."""

import json
import os
import sys
import warnings
from collections.abc import Callable


def answer_requests(session: object, after_failure: Callable[[str], None]) -> None:
    """Each request calls a method of `session`. `after_failure` gets the method's name, and may end the process."""
    warnings.simplefilter("ignore")
    with os.fdopen(3, "w", buffering=1) as replies:
        for line in sys.stdin:
            request = json.loads(line)
            try:
                reply = {"result": getattr(session, request["method"])(**request["parameters"])}
            except Exception as error:
                reply = {"failure": f"{type(error).__name__}: {error}"}
                after_failure(request["method"])
            print(json.dumps(reply), file=replies)
