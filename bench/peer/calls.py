"""A caller, for bench/calls/: times our Python client and the rivals from a NumPy array to a new NumPy array."""

import contextlib
import dataclasses
import http.client
import importlib
import math
import statistics
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import nfft_service
import nfft_service.finufft
import numpy as np
from libraries import Device, FinufftPlan, Setting, cpu_libraries, cuda_libraries, name_of
from problem import Array, Problem, load_problem
from replies import answer_requests

Side = dict[str, Any]

# In seconds. Short calls warm up for this long, and a first call that takes longer than the second figure is enough.
WARM_UP, LONG_WARM_UP = 0.03, 0.25
# For each of --repeats, a server is first called for this long in each way, while V8 compiles its code.
RUN_IN_A_REPEAT = 0.15
# For each of --repeats, a timing lasts at least this long, and stops early once it has lasted the second figure.
LEAST_A_REPEAT, MOST_A_REPEAT = 0.01, 0.06
# A setting whose first run takes this long gets no second. On a GPU, a first run also loads code and maps memory.
SLOW_TRIAL = {"finufft": 0.1, "cufinufft": 0.5}
# A setting whose result is this far off is broken, and not merely inaccurate.
BROKEN_ERROR = 0.5


def time_loop(work: Callable[[], Array], repeats: int, observe: Callable[[Array], object], warm: bool = False) -> Side:
    """The median of a loop's calls. As in a program's loop, each time includes dropping the result before."""
    start, calls = time.perf_counter(), 0
    while not warm:
        result = work()
        calls += 1
        warm = time.perf_counter() - start > (LONG_WARM_UP if calls == 1 else WARM_UP)

    times: list[float] = []
    spent = 0.0
    while spent < repeats * (MOST_A_REPEAT if len(times) < repeats else LEAST_A_REPEAT):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        spent += times[-1]
        observe(result)
    return {"ms": 1000 * statistics.median(times), "runs": len(times)}


class Checker:
    """Keeps the worst error of the results that it sees, and what the service said of them."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.error = 0.0
        self.vias: set[str] = set()
        self.timings: list[dict[str, float]] = []

    def see(self, result: Array) -> None:
        self.error = max(self.error, self.problem.error(result))
        if isinstance(result, nfft_service.Result):
            self.vias.add(result.via)
            self.timings.append(result.timings)

    def findings(self) -> Side:
        if not self.timings:
            return {"error": self.error}
        steps = {step: statistics.median(each.get(step, 0) for each in self.timings) for step in self.timings[-1]}
        return {"error": self.error, "via": "+".join(sorted(self.vias)), "timings": steps}


@dataclasses.dataclass
class Tuned:
    """A rival's fastest setting so far, with its plan."""

    setting: str
    seconds: float
    plan: FinufftPlan


class Caller:
    def __init__(self) -> None:
        self.rivals: dict[str, tuple[Device, dict[str, Setting]]] = {}
        self.cupy: Any = None
        self.clients: dict[tuple[str, str], nfft_service.Client] = {}
        self.plans: dict[tuple[str, str], nfft_service.Plan] = {}
        self.tuned: dict[str, Tuned] = {}
        self.case: dict[str, Any] = {}
        self.used: set[tuple[str, str]] = set()

    def use_gpu(self) -> None:
        """For the exact sums, where CuPy is there."""
        cupy = importlib.import_module("cupy")
        cupy.zeros(1).get()
        self.cupy = cupy

    def start_rival(self, library: str, threads: int) -> dict[str, Any]:
        name = name_of(importlib.import_module(library))
        _, device, settings = cuda_libraries() if library == "cufinufft" else cpu_libraries(threads, False)
        settings.pop("ducc", None)
        self.rivals[library] = device, settings
        return {"name": name, "settings": list(settings)}

    def load(
        self, case: dict[str, Any], operation: str, files: dict[str, str], verify: int, exact: list[Any] | None = None
    ) -> list[Any]:
        """Returns the exact outputs as [index, real, imaginary], which spare another caller the sums as `exact`."""
        self.tuned.clear()
        if case != self.case:
            self.close_plans()
        self.case, self.operation = case, operation
        self.problem = load_problem(np, case, operation, files, 0 if exact or self.cupy else verify)
        if self.cupy:
            self.on_gpu = load_problem(self.cupy, case, operation, files, 0 if exact else verify)
            self.problem.exact = self.on_gpu.exact
        for index, real, imaginary in exact or []:
            self.problem.exact[index] = complex(real, imaginary)
        return [[index, value.real, value.imag] for index, value in self.problem.exact.items()]

    def close_plans(self) -> None:
        while self.plans:
            with contextlib.suppress(nfft_service.UnreachableError):
                self.plans.popitem()[1].close()

    def client(self, url: str, key: str | None, calls: str) -> nfft_service.Client:
        if (url, calls) not in self.clients:
            self.clients[url, calls] = nfft_service.Client(url, key, calls=calls, retry_seconds=5)
        return self.clients[url, calls]

    def transform(self, url: str, key: str | None, calls: str) -> Callable[[], Array]:
        problem = self.problem
        if (url, calls) not in self.plans:
            options = {"tolerance": problem.tolerance, "units": "radians"}
            self.plans[url, calls] = self.client(url, key, calls).plan(problem.node_rows, problem.modes, **options)
        plan = self.plans[url, calls]
        _ = plan.nodes  # Sends them.
        method = getattr(plan, self.operation)
        return lambda: method(problem.data)

    def run_in(self, way: tuple[str, str], work: Callable[[], Array], repeats: int) -> None:
        end = time.perf_counter() + repeats * RUN_IN_A_REPEAT
        while way not in self.used and time.perf_counter() < end:
            work()
        self.used.add(way)

    def time_checked(self, work: Callable[[], Array], repeats: int, warm: bool = False) -> Side:
        checker = Checker(self.problem)
        return time_loop(work, repeats, checker.see, warm) | checker.findings()

    def time_plan(self, url: str, calls: str, repeats: int, key: str | None = None) -> Side:
        work = self.transform(url, key, calls)
        self.run_in((url, calls), work, repeats)
        return self.time_checked(work, repeats)

    def time_drop_in(self, url: str, repeats: int) -> Side:
        ours = FinufftPlan(nfft_service.finufft, self.problem, client=self.client(url, None, "auto"))
        ours.set_nodes()
        return self.time_checked(lambda: ours.plan.execute(self.problem.data), repeats)

    def count_calls(self, url: str, start: float, seconds: float) -> Side:
        """Calls from `start`, in seconds since 1970, for `seconds`."""
        work, checker = self.transform(url, None, "auto"), Checker(self.problem)
        time.sleep(max(0, start - time.time()))
        runs = 0
        while not runs or time.time() < start + seconds:
            result = work()
            runs += 1
            checker.see(result)
        return {"ms": 1000 * (time.time() - start) / runs, "runs": runs} | checker.findings()

    def time_bare(self, url: str, repeats: int) -> Side:
        """The same bytes each way through bench/calls/bare-main.ts, by the fastest means in Python's library."""
        data, output = self.problem.data, self.problem.output

        def exchange() -> Array:
            connection.request("POST", f"/{output.nbytes}", data.reshape(-1).view(np.uint8).data)
            result = np.empty(output.nbytes, np.uint8)
            if connection.getresponse().readinto(result.data) != output.nbytes:
                raise ConnectionError("the bare server's answer was cut short")
            return result

        with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
            self.run_in((url, "bare"), exchange, repeats)
            return time_loop(exchange, repeats, lambda _: None)

    def try_setting(self, library: str, setting: str) -> float:
        """The ms of a transform on data that is where the library wants it. The fastest setting's plan is kept."""
        device, settings = self.rivals[library]
        problem = self.problem if device.xp is np else self.on_gpu
        problem.output.fill(0)
        plan = settings[setting](problem)
        assert isinstance(plan, FinufftPlan)
        plan.set_nodes()
        seconds = device.seconds(plan.execute)
        if seconds < SLOW_TRIAL[library]:
            seconds = min(device.seconds(plan.execute) for _ in range(2))
        if problem.error() > BROKEN_ERROR:
            raise ArithmeticError(f"its error is {problem.error()}")
        if seconds < (self.tuned[library].seconds if library in self.tuned else math.inf):
            self.tuned[library] = Tuned(setting, seconds, plan)
        return 1000 * seconds

    def time_rival(self, library: str, setting: str, repeats: int) -> Side:
        if library not in self.tuned or self.tuned[library].setting != setting:
            self.tuned.pop(library, None)
            self.try_setting(library, setting)
        tuned, data = self.tuned.pop(library), self.problem.data
        plan, output = tuned.plan.plan, tuned.plan.problem.output
        if library == "finufft":
            return self.time_checked(lambda: plan.execute(data), repeats, warm=tuned.seconds > SLOW_TRIAL[library])
        return self.time_checked(lambda: plan.execute(self.cupy.asarray(data), out=output).get(), repeats)

    def end_if_spoilt(self, _method: str) -> None:
        """Raises if a failure has spoilt the CUDA context."""
        if self.cupy:
            self.cupy.cuda.runtime.deviceSynchronize()


if __name__ == "__main__":
    caller = Caller()
    answer_requests(caller, caller.end_if_spoilt)
