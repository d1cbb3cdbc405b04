"""A benchmark's arrays as the rivals want them, in NumPy or CuPy, and some of its outputs by the exact sum."""

import math
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import numpy as np

# An array of NumPy or of CuPy.
Array = Any


@dataclass
class Problem:
    xp: ModuleType
    forward: bool
    modes: tuple[int, ...]
    tolerance: float
    # In radians, one array an axis. The exact sum uses these too, so their rounding is not the rival's error.
    nodes: list[Array]
    # The same nodes in the shape (M, d).
    node_rows: Array
    data: Array
    output: Array
    # By flat index of the output.
    exact: dict[int, complex] = field(default_factory=dict)

    def array_bytes(self) -> int:
        return sum(array.nbytes for array in [*self.nodes, self.data, self.output])

    def error(self, output: Array = None) -> float:
        """Of `output`, or else of its own. It is 1 for what is not a number."""
        flat = (self.output if output is None else output).reshape(-1)
        actual = np.array(flat[self.xp.array(list(self.exact))].tolist())
        exact = np.array(list(self.exact.values()))
        # Not by BLAS, whose threads would then spin beside the next timing.
        error = math.sqrt(np.sum(abs(actual - exact) ** 2) / np.sum(abs(exact) ** 2))
        return error if math.isfinite(error) else 1.0


def exact_forward(problem: Problem, vector: int, node: int) -> complex:
    xp, total = problem.xp, problem.data[vector]
    for length, axis in reversed(list(zip(problem.modes, problem.nodes, strict=True))):
        frequencies = xp.arange(-(length // 2), (length + 1) // 2, dtype=np.float64)
        total = (total * xp.exp(frequencies * (-1j * float(axis[node])))).sum(axis=-1)
    return complex(total)


def exact_adjoint(problem: Problem, wide_nodes: list[Array], vector: int, mode: int) -> complex:
    indices = np.unravel_index(mode, problem.modes)
    frequencies = [float(index - length // 2) for index, length in zip(indices, problem.modes, strict=True)]
    first, *others = (axis * frequency for axis, frequency in zip(wide_nodes, frequencies, strict=True))
    return complex((problem.data[vector] * problem.xp.exp(sum(others, first) * 1j)).sum(axis=-1))


def sample_exact(problem: Problem, count: int) -> dict[int, complex]:
    """Phases are plain doubles: their rounding is about that of the rivals' own grid positions."""
    per_vector = problem.output[0].size
    picks = np.random.default_rng(1).choice(problem.output.size, min(count, problem.output.size), replace=False)
    places = {index: divmod(index, per_vector) for index in picks.tolist()}
    if problem.forward:
        return {index: exact_forward(problem, *place) for index, place in places.items()}
    wide_nodes = [axis.astype(np.float64, copy=False) for axis in problem.nodes]
    return {index: exact_adjoint(problem, wide_nodes, *place) for index, place in places.items()}


def load_problem(xp: ModuleType, case: dict[str, Any], operation: str, files: dict[str, str], verify: int) -> Problem:
    real, complex_ = (np.float32, np.complex64) if case["precision"] == "single" else (np.float64, np.complex128)
    forward, modes, batch = operation == "forward", tuple(case["modes"]), case["batch"]
    coefficients, samples = (batch, *modes), (batch, case["nodes"])

    def read(path: str, dtype: type, shape: tuple[int, ...]) -> Array:
        return xp.array(np.asarray(np.memmap(path, dtype, "r", shape=shape)))

    node_rows = read(files["nodes"], real, (case["nodes"], len(modes))) * real(2 * math.pi)
    nodes = [node_rows[:, axis].copy() for axis in range(len(modes))]
    data = read(files["noise"], complex_, coefficients if forward else samples)
    output = xp.empty(samples if forward else coefficients, complex_)
    problem = Problem(xp, forward, modes, case["tolerance"], nodes, node_rows, data, output)
    problem.exact = sample_exact(problem, verify)
    return problem
