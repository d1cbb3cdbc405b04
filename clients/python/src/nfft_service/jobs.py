"""Work that the server has accepted."""

import math
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from numpy.typing import NDArray

from .arrays import StoredArray
from .concerns import warn_of, warn_of_batch
from .errors import ServiceError
from .progress import Listener, Progress, ignore
from .results import Via, result_of
from .transport import Transport

PARALLEL_CALLS = 8
WATCHING_SECONDS = 0.25
# Under the idle timeouts that proxies usually have.
WAITING_SECONDS = 25


def _waits(what: str, timeout: float | None, listener: Listener) -> Iterator[float]:
    """How long each successive request may ask the server to wait."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        yield min(deadline - time.monotonic(), WAITING_SECONDS if listener is ignore else WATCHING_SECONDS)
        if time.monotonic() >= deadline:
            raise TimeoutError(f"{what} has not ended after {timeout} s. It goes on unless you cancel it.")


def pages(transport: Transport, path: str, query: Mapping[str, Any]) -> Iterator["Job"]:
    cursor: dict[str, str] = {}
    while True:
        page = transport.call("GET", path, query={**query, **cursor})
        yield from (Job(transport, fields) for fields in page["jobs"])
        if page["next"] is None:
            return
        cursor = {"cursor": page["next"]}


class Job:
    """A job as it was last seen. `fields` is the whole of the server's record.

    In a batch, a job that was deleted keeps its place, with the status `deleted` and nothing but its error.
    """

    via: Via = "job"

    def __init__(self, transport: Transport, fields: dict[str, Any]) -> None:
        self._transport = transport
        self._path = f"/v1/jobs/{fields['id']}"
        self.id: str = fields["id"]
        self._take(fields)

    def _take(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.status: str = fields["status"]
        self.timings: dict[str, float] = fields.get("timings", {})
        self.report: dict[str, Any] = fields.get("report", {})
        self.settings: dict[str, Any] = fields.get("settings") or {}
        self.outputs = {name: StoredArray.from_json(array) for name, array in fields.get("outputs", {}).items()}

    def __repr__(self) -> str:
        operation = f"{self.fields['spec']['operation']}, " if "spec" in self.fields else ""
        return f"<Job {self.id}: {operation}{self.status}>"

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    def refresh(self) -> "Job":
        self._take(self._transport.call("GET", self._path))
        return self

    def wait(self, timeout: float | None = None, progress: Listener = ignore) -> "Job":
        """Returns once the job has completed. Raises its `ServiceError` if it failed, was canceled or was deleted."""
        waits = _waits(f"Job {self.id}", timeout, progress)
        while not self.ended:
            progress(Progress("queued" if self.status == "queued" else "running", **self.fields.get("progress", {})))
            self._take(self._transport.call("GET", self._path, wait=next(waits)))
        if self.status != "completed":
            problem = self.fields["error"] or {"code": "canceled", "status": 409, "detail": "The job was canceled"}
            raise ServiceError({**problem, "jobId": self.id})
        return self

    def result(self, timeout: float | None = None, progress: Listener = ignore) -> Any:
        """Waits, and returns what the operation's own method does: a `Result` or a `Periodogram`."""
        result = result_of(self, self.wait(timeout, progress)._download(progress))
        warn_of(result)
        return result

    def _download(self, progress: Listener = ignore) -> dict[str, NDArray[Any]]:
        return {name: self._transport.download(array.id, progress) for name, array in self.outputs.items()}

    def picture(
        self,
        view: Literal["result", "residuals", "objective"] = "result",
        *,
        item: int | None = None,
        slice: int | None = None,
    ) -> bytes:
        """A PNG of the completed job's result, or of an inverse's residuals or objective.

        It shows the first `item` of a batch or of many curves, and the middle `slice` of a volume, by default.
        """
        query = {
            name: str(each) for name, each in {"view": view, "item": item, "slice": slice}.items() if each is not None
        }
        return self._transport.read(f"{self._path}/picture", query, "image/png")

    def cancel(self) -> bool:
        """False if the job had already completed or failed."""
        try:
            self._take(self._transport.call("POST", f"{self._path}/cancel"))
        except ServiceError as error:
            if error.code != "job_finished":
                raise
            self.refresh()
        return self.status == "canceled"

    def delete(self) -> None:
        """Frees the job's outputs, and the inputs that were sent with it."""
        self._transport.remove(self._path)


class Batch:
    def __init__(self, transport: Transport, batch_id: str) -> None:
        self._transport = transport
        self._path = f"/v1/batches/{batch_id}"
        self.id = batch_id

    def counts(self, wait: float = 0) -> dict[str, int]:
        """How many jobs have each status."""
        return dict(self._transport.call("GET", self._path, query={"limit": 0}, wait=wait)["counts"])

    def jobs(self) -> list[Job]:
        """One for each item, in order."""
        return list(pages(self._transport, self._path, {}))

    def wait(self, timeout: float | None = None, progress: Listener = ignore) -> "Batch":
        """Returns once every job has ended, in whatever way."""
        for seconds in _waits(f"Batch {self.id}", timeout, progress):
            counts = self.counts(seconds)
            total, unfinished = sum(counts.values()), counts["queued"] + counts["running"]
            progress(Progress("running", total - unfinished, total))
            if unfinished == 0:
                break
        return self

    def results(self, *, return_errors: bool = False, progress: Listener = ignore) -> list[Any]:
        """Each job's result, in order. With `return_errors`, a failed or deleted job gives its `ServiceError`."""

        def fetch(job: Job) -> Any:
            try:
                return result_of(job, job.wait()._download())
            except ServiceError as error:
                if return_errors:
                    return error
                raise

        jobs = self.wait(progress=progress).jobs()
        results = []
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            for result in pool.map(fetch, jobs):
                results.append(result)
                progress(Progress("download", len(results), len(jobs)))
        warn_of_batch(results)
        return results

    def cancel(self) -> None:
        self._transport.call("POST", f"{self._path}/cancel")

    def delete(self) -> None:
        """Cancels the jobs that have not ended, and frees the outputs of all."""
        self.cancel()
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            list(pool.map(Job.delete, self.jobs()))
