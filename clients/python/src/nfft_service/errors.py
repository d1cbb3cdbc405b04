from collections.abc import Mapping
from typing import Any


class ServiceError(RuntimeError):
    """The service refused a request, or a job failed. The message is the server's, and `code` is stable."""

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(problem)
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.status: int | None = problem.get("status")
        self.field: str | None = problem.get("field")
        self.job_id: str | None = problem.get("jobId")

    def __str__(self) -> str:
        return self.detail


class UnreachableError(ConnectionError):
    """No nfft-service answered at the client's URL."""
