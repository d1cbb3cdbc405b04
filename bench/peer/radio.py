"""Times wide-field radio imaging from Python to a result in NumPy, beside ducc0 on all cores, and prints a table.

With a service running:  python bench/peer/radio.py [--backend cuda] [2048:16:1e-4 8192:64:1e-8 …]

A case is the image's side, the number of channels and the tolerance; below 1e-6 it is in double precision. 64 antennas
out to 8 km observe for 8 hours from 0.9 to 1.6 GHz, and the longest baseline makes 0.45 cycles a pixel.

`image` and `predict` send all of their arrays. `cycle` images what a model leaves of stored visibilities, which for
ducc0 is both of its functions and a subtraction. A side's memory is its inputs and its peak beyond them.
"""

import argparse
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ducc0 import wgridder
from nfft_service import Client
from problem import Array

CASES = ["2048:16:1e-4", "4096:128:1e-4", "8192:64:1e-8"]
KINDS = ["image", "predict", "cycle"]
SPEED_OF_LIGHT = 299_792_458
ANTENNAS, LONGEST_BASELINE = 64, 8000
# The pixels of an image, and the visibilities of a prediction, that are checked against the exact sum.
PROBES = 16
MODEL_SOURCES = 100
# A run that takes longer is not repeated.
LONG_SECONDS = 10


def simulate_uvw(random: np.random.Generator, times: int) -> Array:
    """Of an array with a dense core at a latitude of -30.7°, which follows a declination of -45°."""
    places = LONGEST_BASELINE / 2 * random.random(ANTENNAS) ** 1.5 * np.exp(2j * np.pi * random.random(ANTENNAS))
    places[:2] = -LONGEST_BASELINE / 2, LONGEST_BASELINE / 2
    first, second = np.triu_indices(ANTENNAS, 1)
    baselines = places[first] - places[second]
    latitude, declination, hour = np.radians(-30.7), np.radians(-45), np.linspace(-1, 1, times)[:, None] * np.pi / 3
    polar = np.cos(latitude) * baselines.imag
    turned = (-np.sin(latitude) * baselines.imag + 1j * baselines.real) * np.exp(1j * hour)
    v = np.cos(declination) * polar - np.sin(declination) * turned.real
    w = np.sin(declination) * polar + np.cos(declination) * turned.real
    return np.stack([turned.imag, v, w], axis=-1).reshape(-1, 3)


class Problem:
    def __init__(self, case: str, times: int) -> None:
        side, channels, tolerance = case.split(":")
        self.side, self.tolerance = int(side), float(tolerance)
        real = np.float64 if self.tolerance < 1e-6 else np.float32
        self.random = random = np.random.default_rng(1)
        self.uvw = simulate_uvw(random, times)
        self.channels = np.linspace(0.9e9, 1.6e9, int(channels))
        self.pixel = 0.45 * SPEED_OF_LIGHT / (LONGEST_BASELINE * self.channels.max())
        shape = len(self.uvw), len(self.channels)
        self.visibilities = random.standard_normal((*shape, 2), real).view(np.result_type(real, 1j))[..., 0]
        self.weights = random.random(shape, real)
        self.model = np.zeros((self.side, self.side), real)
        self.model.flat[random.choice(self.model.size, MODEL_SOURCES)] = random.random(MODEL_SOURCES)

    def terms(self, rows: Array | slice, channel: int, pixels: Array) -> Array:
        """The factors of an image, as (rows, pixels)."""
        east, north = (np.array(np.divmod(pixels, self.side)) - self.side // 2) * self.pixel
        n = np.sqrt(1 - east**2 - north**2)
        directions = np.array([east, north, (east**2 + north**2) / (1 + n)]) * self.channels[channel] / SPEED_OF_LIGHT
        return np.exp(2j * np.pi * (self.uvw[rows] @ directions)) * self.weights[rows, channel, None] / n

    def checker(self, kind: str) -> Callable[[Array], float] | None:
        """What gives a result's relative error at some probes. A residual's exact sum is too long."""
        if kind == "cycle":
            return None
        channels = range(len(self.channels))
        if kind == "image":
            probes = self.random.choice(self.model.size, PROBES)
            places: Any = np.divmod(probes, self.side)

            def of_channel(channel: int) -> Array:
                return (self.visibilities[:, channel] @ self.terms(slice(None), channel, probes)).real

            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                exact = sum(pool.map(of_channel, channels))
        else:
            places, sources = self.random.choice(len(self.uvw), PROBES), np.flatnonzero(self.model)
            fluxes = self.model.flat[sources]
            exact = np.stack([self.terms(places, each, sources).conj() @ fluxes for each in channels], axis=-1)
        return lambda result: float(np.linalg.norm(result[places] - exact) / np.linalg.norm(exact))

    def input_bytes(self, kind: str) -> int:
        own = {"image": [self.visibilities], "predict": [self.model], "cycle": [self.visibilities, self.model]}
        return sum(array.nbytes for array in (self.uvw, self.weights, *own[kind]))


def rival_of(problem: Problem, kind: str) -> Callable[[], Array]:
    shared = {"uvw": problem.uvw, "freq": problem.channels, "pixsize_x": problem.pixel, "pixsize_y": problem.pixel}
    shared |= {"epsilon": problem.tolerance, "do_wgridding": True, "nthreads": len(os.sched_getaffinity(0))}
    image = partial(wgridder.vis2dirty, npix_x=problem.side, npix_y=problem.side, wgt=problem.weights, **shared)
    predict = partial(wgridder.dirty2vis, dirty=problem.model, **shared)

    def cycle() -> Array:
        predicted = predict()
        return image(vis=np.subtract(problem.visibilities, predicted, out=predicted))

    if kind == "cycle":
        return cycle
    return partial(image, vis=problem.visibilities) if kind == "image" else partial(predict, wgt=problem.weights)


def ours_of(problem: Problem, kind: str, client: Client, backend: str) -> Callable[[], Array]:
    coverage = problem.uvw, problem.channels
    options = {"weights": problem.weights, "pixel_size": problem.pixel, "tolerance": problem.tolerance}
    options |= {"backend": backend}
    if kind == "image":
        return partial(client.image, *coverage, problem.visibilities, problem.side, keep=False, **options)
    if kind == "predict":
        return partial(client.predict, *coverage, problem.model, keep=False, **options)
    observation = client.observation(*coverage, problem.visibilities, problem.side, **options)
    # As a deconvolution begins. These leave the visibilities sorted on the worker.
    observation.psf()
    observation.image()
    return partial(observation.image, problem.model)


def process_bytes(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


@dataclass
class Timing:
    seconds: float
    result: Any
    # How far this process's memory rose.
    peak_bytes: int


def fastest(work: Callable[[], Array], repeats: int) -> Timing:
    def once() -> Timing:
        Path("/proc/self/clear_refs").write_text("5")
        before, start = process_bytes("VmRSS"), time.perf_counter()
        result = work()
        return Timing(time.perf_counter() - start, result, process_bytes("VmHWM") - before)

    best = once()
    for _ in range(repeats - 1 if best.seconds < LONG_SECONDS else 0):
        best = min(best, once(), key=lambda timing: timing.seconds)
    return best


def rows_of(case: str, client: Client, options: argparse.Namespace) -> Iterator[list[str]]:
    problem = Problem(case, options.times)
    for kind in options.kinds.split(","):
        rival = fastest(rival_of(problem, kind), options.repeats)
        ours = fastest(ours_of(problem, kind, client, options.backend), options.repeats)
        settings, inputs = ours.result.job.settings, problem.input_bytes(kind)
        compute = settings["computeMs"] / 1000
        check = None if options.unchecked else problem.checker(kind)
        difference = np.linalg.norm(ours.result - rival.result) / np.linalg.norm(rival.result)
        yield [
            f"{case} {kind}",
            f"{problem.weights.size:.2g}",
            *(f"{seconds:.3g}" for seconds in (rival.seconds, ours.seconds, compute)),
            *(f"{rival.seconds / seconds:.2f}×" for seconds in (ours.seconds, compute)),
            *(f"{(inputs + peak) / 1e9:.2f}" for peak in (rival.peak_bytes, settings["peakBytes"])),
            *(f"{check(side.result):.1e}" if check else "" for side in (rival, ours)),
            f"{difference:.1e}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--kinds", default=",".join(KINDS), help="default: %(default)s")
    parser.add_argument("--times", type=int, default=400, help="how often each baseline is sampled")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest of so many short runs counts")
    parser.add_argument("--unchecked", action="store_true", help="leave out the exact sums, which take a while")
    options = parser.parse_args()

    columns = ["Case", "Visibilities", "ducc0, s", "Ours, s", "Our compute, s", "Speed", "Compute's speed"]
    columns += ["ducc0, GB", "Ours, GB", "ducc0's error", "Our error", "Difference"]
    print("|", " | ".join(columns), "|\n|" + "---|" * len(columns))
    with Client(progress=False) as client:
        for case in options.cases:
            for row in rows_of(case, client, options):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
