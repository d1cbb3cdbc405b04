"""Our errors and ducc0's on inputs that are hard for a NUFFT, in tolerances. docs/accuracy.md explains the table.

It needs a running service, the Python client and ducc0:  python bench/peer/accuracy.py [--seed N]
"""

import argparse
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import ducc0
import numpy as np
from nfft_service import Client
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Values = NDArray[np.complex128]

SIZES = [(4096,), (30011,), (2**18,), (64, 64), (150, 211), (512, 512), (16, 16, 16), (33, 40, 29), (56, 56, 56)]
ACCURACIES = [(np.complex64, 1e-3), (np.complex64, 1e-5), (np.complex128, 1e-6), (np.complex128, 1e-9)]
NODES = 2000


class ExactSums:
    """The sums as products of matrices. Nodes are float32 values, so their products with the modes are exact."""

    def __init__(self, nodes: Reals, modes: tuple[int, ...]) -> None:
        self.modes = modes
        axes = [(nodes[:, axis], np.arange(length) - length // 2) for axis, length in enumerate(modes)]
        if len(modes) == 1:
            # A long axis is taken as rows and columns, and padded to fill them.
            side = math.isqrt(modes[0]) + 1
            axes = [(nodes[:, 0], side * np.arange(side) - modes[0] // 2), (nodes[:, 0], np.arange(side))]
        self.first, *others = (np.exp(-2j * np.pi * (np.outer(x, k) % 1)) for x, k in axes)
        self.rest = others[0] if len(others) == 1 else np.einsum("ja,jb->jab", *others).reshape(len(nodes), -1)

    def forward(self, coefficients: Values) -> Values:
        padded = np.zeros(self.first.shape[1] * self.rest.shape[1], complex)
        padded[: coefficients.size] = coefficients.ravel()
        return np.sum(self.first * (self.rest @ padded.reshape(self.first.shape[1], -1).T), axis=1)

    def adjoint(self, samples: Values) -> Values:
        padded = (self.first.conj().T * samples) @ self.rest.conj()
        return padded.ravel()[: math.prod(self.modes)].reshape(self.modes)


def spike(shape: tuple[int, ...], index: int) -> Values:
    values = np.zeros(shape, complex)
    values.flat[index] = 1
    return values


def hard_inputs(exact: ExactSums, random: np.random.Generator) -> Iterator[tuple[str, str, Values]]:
    modes = exact.modes
    distances = np.meshgrid(*(np.linspace(-1, 1, length) for length in modes), indexing="ij", sparse=True)
    for operation, shape in (("forward", modes), ("adjoint", (NODES,))):
        noise = random.normal(size=shape) + 1j * random.normal(size=shape)
        yield operation, "noise", noise
        yield operation, "one value", spike(shape, random.integers(math.prod(shape)))
        yield operation, "constant", np.ones(shape, complex)
        yield operation, "noise on a mean of 1000", noise + 1000
    yield "forward", "the band's corner", spike(modes, 0)
    yield "adjoint", "the band's corner", exact.forward(spike(modes, 0))
    yield "forward", "smooth image", np.exp(-sum(axis**2 for axis in distances) / 0.2) + 0j


def by_ducc(operation: str, nodes: Reals, data: Values, modes: tuple[int, ...], tolerance: float) -> Values:
    settings = {"coord": nodes, "epsilon": tolerance, "periodicity": 1.0, "fft_order": False}
    if operation == "forward":
        return ducc0.nufft.u2nu(grid=data, forward=True, **settings)
    return ducc0.nufft.nu2u(points=data, forward=False, out=np.empty(modes, data.dtype), **settings)


@dataclass
class Errors:
    """In tolerances: the relative 2-norm, and the worst output over Σ|input|."""

    norm: float
    worst: float


def sweep(client: Client, seed: int) -> dict[tuple[str, str], dict[str, list[Errors]]]:
    random = np.random.default_rng(seed)
    found: dict[tuple[str, str], dict[str, list[Errors]]] = defaultdict(lambda: defaultdict(list))
    for modes in SIZES:
        nodes = random.uniform(-0.5, 0.5, (NODES, len(modes))).astype(np.float32).astype(float)
        exact = ExactSums(nodes, modes)

        def by_us(operation: str, nodes: Reals, data: Values, modes: tuple[int, ...], tolerance: float) -> Values:
            inputs = {"coefficients" if operation == "forward" else "samples": data}
            return client.run(operation, nodes=nodes, modes=modes, tolerance=tolerance, keep=False, **inputs)

        libraries: dict[str, Callable[..., Values]] = {"ours": by_us, "ducc0": by_ducc}
        for (operation, name, values), (dtype, tolerance) in itertools.product(hard_inputs(exact, random), ACCURACIES):
            data = values.astype(dtype)
            wanted = getattr(exact, operation)(data.astype(complex))
            for library, transform in libraries.items():
                error = np.abs(transform(operation, nodes, data, modes, tolerance) - wanted) / tolerance
                errors = Errors(np.linalg.norm(error) / np.linalg.norm(wanted), error.max() / np.abs(data).sum())
                found[operation, name][library].append(errors)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    print("| Operation | Input | Ours: missed | worst 2-norm | worst output | ducc0: missed | 2-norm | output |")
    print("|---" * 8 + "|")
    for (operation, name), libraries in sorted(sweep(Client(progress=False), parser.parse_args().seed).items()):
        cells = [operation, name]
        for errors in libraries.values():
            missed = sum(each.norm > 1 for each in errors)
            norm, worst = max(each.norm for each in errors), max(each.worst for each in errors)
            cells += [f"{missed} of {len(errors)}", f"{norm:.2g}", f"{worst:.2g}"]
        print("| " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
