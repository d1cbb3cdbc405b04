"""What a call's result has in place of a job."""

import functools
import json
from typing import Any, NoReturn

from ..errors import ServiceError
from ..jobs import Job
from ..results import Via


class CompletedCall(Job):
    """Reads as a completed job that has been deleted since, except that it has no `id` and lists no `outputs`."""

    id = ""
    status = "completed"

    def __init__(self, spec_json: bytes, result: dict[str, Any], via: Via) -> None:
        self._spec_json, self._result = spec_json, result
        self.via = via
        self.timings, self.report, self.settings = result["timings"], result["report"], result["settings"]
        self.outputs = {}

    @functools.cached_property
    def fields(self) -> dict[str, Any]:  # type: ignore[override]
        spec = json.loads(self._spec_json)
        return {"id": self.id, "status": self.status, "spec": spec, "outputs": {}, "error": None, **self._result}

    def __repr__(self) -> str:
        return f"<Call: {self.fields['spec']['operation']}, via {self.via}>"

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        detail = "There is no job behind this result. The client's own methods, such as `forward`, keep theirs."
        raise ServiceError({"code": "not_found", "status": 404, "detail": detail})

    refresh = picture = result = _refuse

    def cancel(self) -> bool:
        return False

    def delete(self) -> None:
        pass
