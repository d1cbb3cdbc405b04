from __future__ import annotations

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import quote

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Input, StoredArray, npy_file
from .bodies import Body, form_body, json_body
from .calls.caller import Caller, Ways
from .calls.request import Inputs, Request
from .concerns import warn_of
from .errors import ServiceError, UnreachableError
from .jobs import PARALLEL_CALLS, WATCHING_SECONDS, Batch, Job, pages
from .keys import ApiKey
from .options import (
    Modes,
    PeriodogramOptions,
    TransformOptions,
    inputs_among,
    split_arguments,
)
from .periods import PeriodSearch, PeriodsOptions, PeriodTable
from .plan import Plan
from .progress import Listener, ProgressLine, ignore
from .quantities import Measured, measure
from .radio import RadioMethods
from .results import Periodogram, Result, check_out, result_of
from .spec_generated import DensityOptions, InverseOptions, NormalOptions, Type3Options
from .transport import Transport

if TYPE_CHECKING:
    from typing_extensions import Unpack


@contextmanager
def _canceled_on_interrupt(cancel: Callable[[], object]) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        with suppress(ServiceError, UnreachableError):
            cancel()
        raise


@contextmanager
def _deleted_afterwards(delete: Callable[[], object]) -> Iterator[None]:
    """Deletes after a failure too, unless the service is away: the caller has then waited for it once already."""
    is_away = False
    try:
        yield
    except UnreachableError:
        is_away = True
        raise
    finally:
        if not is_away:
            with suppress(ServiceError, UnreachableError):
                delete()


def _spec_and_inputs(operation: str, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], Inputs]:
    spec, inputs = split_arguments(operation, arguments)
    return spec, {name: each.ready() for name, each in inputs.items()}


class Client(RadioMethods):
    """A connection to a service. It may be shared by threads and by forked processes, copied and pickled.

    `url` and `key` default to NFFT_URL (else this machine's port 8080) and NFFT_API_KEY. A request that fails for a
    passing reason is tried again for `retry_seconds`. `progress` is a function that takes a `Progress`, or whether to
    show a line during long calls, which by default is done on a terminal. `calls` is the fastest way that plans and
    `keep=False` may take: "auto", "streams", "relay", or "off" for jobs. It defaults to NFFT_CALLS, else "auto".
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retry_seconds: float = 60,
        progress: Listener | bool | None = None,
        calls: Ways | None = None,
    ) -> None:
        self.url = url or os.environ.get("NFFT_URL") or "http://127.0.0.1:8080"
        self._transport = Transport(self.url, ApiKey(key or os.environ.get("NFFT_API_KEY")), retry_seconds)
        self._caller = Caller(self._transport, calls or os.environ.get("NFFT_CALLS") or "auto")
        self._progress = bool(sys.stderr and sys.stderr.isatty()) if progress is None else progress

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._caller.close()
        self._transport.close()

    def forward(
        self,
        nodes: Input,
        coefficients: Input,
        *,
        sensitivities: Input | None = None,
        **options: Unpack[TransformOptions],
    ) -> Result:
        """f[j] = Σ c[k] exp(-2πi k·x[j]), from nodes (M, d) and coefficients (…, N₁…N_d).

        With `sensitivities` (coils, N₁…N_d), each coil sees c times its map, and the result is (…, coils, M).
        """
        return self._result("forward", options, nodes=nodes, coefficients=coefficients, sensitivities=sensitivities)

    def adjoint(
        self,
        nodes: Input,
        samples: Input,
        modes: Modes | None = None,
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
        **options: Unpack[TransformOptions],
    ) -> Result:
        """h[k] = Σ w[j] f[j] exp(+2πi k·x[j]), from nodes (M, d) and samples (…, M).

        With `sensitivities`, the samples are (…, coils, M), and the coils are summed, each times its map's conjugate.
        """
        inputs = {"nodes": nodes, "samples": samples, "weights": weights, "sensitivities": sensitivities}
        return self._result("adjoint", options, modes=modes, **inputs)

    def normal(
        self,
        nodes: Input,
        coefficients: Input,
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
        **options: Unpack[NormalOptions],
    ) -> Result:
        """AᴴWA c: `adjoint` after `forward`, in one step whose samples never leave the device."""
        inputs = {"nodes": nodes, "coefficients": coefficients, "weights": weights, "sensitivities": sensitivities}
        return self._result("normal", options, **inputs)

    def type3(self, nodes: Input, samples: Input, targets: Input, **options: Unpack[Type3Options]) -> Result:
        """The adjoint's sum at the real frequencies `targets` (K, d)."""
        return self._result("type3", options, nodes=nodes, samples=samples, targets=targets)

    def density(self, nodes: Input, modes: Modes, **options: Unpack[DensityOptions]) -> Result:
        """Weights that make up for uneven sampling, for `adjoint` and `inverse`."""
        return self._result("density", options, nodes=nodes, modes=modes)

    def inverse(
        self,
        nodes: Input,
        samples: Input,
        modes: Modes | None = None,
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
        initial: Input | None = None,
        prior: Input | None = None,
        **options: Unpack[InverseOptions],
    ) -> Result:
        """The coefficients c whose `forward` fits the samples f best.

        From `initial`, it minimises ½‖W^½(Ac − f)‖² + ½ `regularization` ‖c − `prior`‖², plus the `penalty`.
        """
        inputs = {"nodes": nodes, "samples": samples, "weights": weights, "sensitivities": sensitivities}
        return self._result("inverse", options, modes=modes, initial=initial, prior=prior, **inputs)

    def periodogram(
        self,
        times: Input,
        values: Input,
        errors: Input | None = None,
        *,
        offsets: Input | None = None,
        bands: Input | None = None,
        **options: Unpack[PeriodogramOptions],
    ) -> Periodogram:
        """Lomb-Scargle, up to `max_frequency` or from `min_period`. Curve i is the rows offsets[i]:offsets[i + 1]."""
        inputs = {"times": times, "values": values, "errors": errors, "offsets": offsets, "bands": bands}
        return cast(Periodogram, self.run("periodogram", **cast(Any, inputs), **options))

    def periods(self, table: Any = None, *, keep: bool = True, **options: Unpack[PeriodsOptions]) -> PeriodTable:
        """The period of each object in a file, a DataFrame or an astropy table, or in the arrays `times`, `values`…"""
        search = PeriodSearch(self._transport, table, options)
        with self._listening() as listener:
            job = search.submit(listener)
            with nullcontext() if keep else _deleted_afterwards(job.delete), _canceled_on_interrupt(job.cancel):
                return search.result(job, listener)

    def plan(
        self,
        nodes: Input,
        modes: Modes | None = None,
        *,
        weights: Input | None = None,
        sensitivities: Input | None = None,
        **options: Unpack[TransformOptions],
    ) -> Plan:
        """For many transforms with the same nodes, weights and maps. Here and above, maps can stand for `modes`."""
        return Plan(self, nodes, modes, options, weights=weights, sensitivities=sensitivities)

    def run(self, operation: str, *, keep: bool = True, out: NDArray[Any] | None = None, **arguments: Any) -> Any:
        """Any operation, by name, with its inputs and options. Without `keep` it is a call, of which nothing stays."""
        if out is not None and operation == "periodogram":
            raise TypeError("out: a periodogram has several arrays, and takes none")
        spec, inputs = _spec_and_inputs(operation, arguments)
        return self._run(Request(spec, inputs), inputs, out, keep=keep)

    def submit(self, operation: str, **arguments: Any) -> Job:
        """As `run`, but returns once the job is queued."""
        spec, inputs = _spec_and_inputs(operation, arguments)
        with self._listening() as listener:
            return self._submit(Request(spec, inputs), inputs, 0, listener)

    def submit_batch(self, operation: str, items: Iterable[Mapping[str, Any]], **shared: Any) -> Batch:
        """Queues a job for each item, all or none. An item adds to `shared`, whose arrays travel once."""
        shared |= {name: measure(name, value) for name, value in inputs_among(shared).items()}
        temporary: list[StoredArray] = []
        # Items in different units may need a shared array converted by different factors.
        shared_uploads: dict[tuple[str, float], StoredArray] = {}
        sharing = threading.Lock()

        def upload(array: Measured) -> StoredArray:
            if isinstance(array.numbers, StoredArray):
                return array.numbers
            temporary.append(stored := self.store(array.converted()))
            return stored

        def upload_once(array: Measured) -> StoredArray:
            with sharing:
                if (key := (array.name, array.factor)) not in shared_uploads:
                    shared_uploads[key] = upload(array)
                return shared_uploads[key]

        def spec_of(item: Mapping[str, Any]) -> dict[str, Any]:
            spec, inputs = split_arguments(operation, {**shared, **item})
            stored = {name: upload(array) if name in item else upload_once(array) for name, array in inputs.items()}
            return {**spec, "inputs": {name: {"id": array.id} for name, array in stored.items()}}

        try:
            with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
                specs = list(pool.map(spec_of, items))
            return Batch(self._transport, self._transport.call("POST", "/v1/batches", json_body({"jobs": specs}))["id"])
        finally:
            # Accepted jobs hold on to their inputs.
            with ThreadPoolExecutor(PARALLEL_CALLS) as pool, suppress(ServiceError, UnreachableError):
                list(pool.map(self.delete, temporary))

    def map(
        self,
        operation: str,
        items: Iterable[Mapping[str, Any]],
        *,
        return_errors: bool = False,
        keep: bool = False,
        **shared: Any,
    ) -> list[Any]:
        """The results of `submit_batch`, in the items' order. Without `keep`, the server then forgets the jobs."""
        items = list(items)
        if not items:
            return []
        batch = self.submit_batch(operation, items, **shared)
        deleting = nullcontext() if keep else _deleted_afterwards(batch.delete)
        with self._listening() as listener, deleting, _canceled_on_interrupt(batch.cancel):
            return batch.results(return_errors=return_errors, progress=listener)

    def store(self, array: ArrayLike) -> StoredArray:
        measured = measure("array", array)
        body = Body("application/x-npy", npy_file(measured.converted()))
        with self._listening() as listener:
            fields = self._transport.call("POST", "/v1/arrays", body, listener=listener)
        return StoredArray.from_json(fields, measured.unit)

    def download(self, array: StoredArray) -> NDArray[Any]:
        with self._listening() as listener:
            return self._transport.download(array.id, listener)

    def delete(self, array: StoredArray) -> None:
        self._transport.remove(f"/v1/arrays/{array.id}")

    def job(self, job_id: str) -> Job:
        return Job(self._transport, self._transport.call("GET", f"/v1/jobs/{quote(job_id, safe='')}"))

    def batch(self, batch_id: str) -> Batch:
        return Batch(self._transport, quote(batch_id, safe=""))

    def jobs(self, status: str | None = None) -> Iterator[Job]:
        """This key's jobs, newest first."""
        return pages(self._transport, "/v1/jobs", {"status": status} if status else {})

    def workers(self) -> list[dict[str, Any]]:
        return list(self._transport.call("GET", "/v1/workers")["workers"])

    def _result(self, operation: str, options: Mapping[str, Any], **arguments: Any) -> Result:
        return cast(Result, self.run(operation, **arguments, **options))

    def _run(self, request: Request, inputs: Inputs, out: NDArray[Any] | None, *, keep: bool) -> Any:
        if out is not None:
            check_out(out)
            out = np.asarray(out)
        with self._listening() as listener:
            outcome = None if keep else self._caller.call(request, inputs, out, listener)
            job, outputs = outcome or self._run_job(request, inputs, listener, keep=keep)
        result = result_of(job, outputs, out)
        warn_of(result)
        return result

    def _run_job(
        self, request: Request, inputs: Inputs, listener: Listener, *, keep: bool
    ) -> tuple[Job, dict[str, NDArray[Any]]]:
        try:
            # A short wait saves a small job a round trip, and soon yields the id that Ctrl-C needs.
            job = self._submit(request, inputs, WATCHING_SECONDS, listener)
        except ServiceError as error:
            if error.job_id and not keep:
                with suppress(ServiceError, UnreachableError):
                    self._transport.remove(f"/v1/jobs/{error.job_id}")
            raise
        with nullcontext() if keep else _deleted_afterwards(job.delete), _canceled_on_interrupt(job.cancel):
            return job, job.wait(progress=listener)._download(listener)

    def _submit(self, request: Request, inputs: Inputs, wait: float, listener: Listener) -> Job:
        files = {name: np.asarray(array) for name, array in inputs.items() if not isinstance(array, StoredArray)}
        body = form_body(request.spec, files) if files else json_body(request.spec)
        return Job(self._transport, self._transport.call("POST", "/v1/jobs", body, wait=wait, listener=listener))

    @contextmanager
    def _listening(self) -> Iterator[Listener]:
        if self._progress is not True:
            yield self._progress or ignore
            return
        line = ProgressLine()
        try:
            yield line
        finally:
            line.clear()


_chosen_client: Client | None = None


@functools.cache
def _client_of_environment(*_settings: str | None) -> Client:
    return Client()


def default_client() -> Client:
    """The client behind the FINUFFT and mri-nufft interfaces: the one that was set, else the environment's."""
    return _chosen_client or _client_of_environment(*map(os.environ.get, ("NFFT_URL", "NFFT_API_KEY", "NFFT_CALLS")))


def set_default_client(client: Client | None) -> None:
    global _chosen_client
    _chosen_client = client
