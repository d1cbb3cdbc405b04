"""Reconstructions beside `bart pics`, by the rules of docs/migrating.md, and objectives beside PyWavelets."""

import re

import numpy as np
import pytest
import pywt
from conftest import ROOT, assert_close, matrix, noise
from nfft_service import bart

SIDE = 64
CELLS = SIDE**2


@pytest.fixture
def scan(run_bart):
    """A noisy, undersampled scan of BART's phantom in four coils. Its nodes keep off the edge of k-space."""
    run_bart(f"traj -r -x {SIDE - 4} -y 41 -o 2 traj", f"phantom -x {SIDE} truth", f"phantom -S 4 -x {SIDE} coils")
    run_bart(
        "normalize 8 coils maps", "fmac truth maps seen", "nufft traj seen clean", "noise -s1 -n0.002 clean kspace"
    )
    bart.write("pattern", np.sqrt(np.linalg.norm(bart.read("traj", "nodes"), axis=-1) / SIDE), "weights")
    scan = bart.read_scan("traj", "kspace", "maps", pattern="pattern")
    return scan | {"samples": scan["samples"] * SIDE, "residual": 0}


@pytest.fixture
def pics(run_bart):
    def run(options):
        run_bart(f"pics {options} -w1 -t traj -p pattern kspace maps image")
        return bart.read("image", "coefficients")

    return run


def test_a_ridge_gives_barts_image(client, scan, pics):
    assert_close(client.inverse(**scan, regularization=0.05 * CELLS), pics("-l2 -r 0.05 -i 30"), 1e-3)


def test_total_variation_gives_barts_image(client, scan, pics):
    """BART takes backward differences, so we solve for the mirror image, in which mode k becomes -1 - k."""
    scan["samples"] = scan["samples"] * np.exp(-2j * np.pi * scan["nodes"].sum(axis=-1) / SIDE)
    scan |= {"nodes": -scan["nodes"], "sensitivities": scan["sensitivities"][:, ::-1, ::-1]}
    image = client.inverse(**scan, penalty={"kind": "tv", "weight": 0.01 * CELLS}, iterations=300)
    assert_close(image[::-1, ::-1], pics("-R T:3:0:0.01 -u 0.1 -i 400"), 2e-3)


def test_wavelets_recover_the_phantom_about_as_well_as_barts(client, scan, pics):
    """The two transforms differ, so each image is compared with the truth."""
    images = client.inverse(**scan, penalty={"kind": "wavelet", "weight": 0.01 * CELLS}), client.inverse(**scan)
    truth = bart.read("truth", "coefficients")
    ours, plain, theirs = (np.linalg.norm(each - truth) for each in (*images, pics("-l1 -r 0.01 -e -n -i 100")))
    assert ours == pytest.approx(theirs, rel=0.15) and ours < plain / 2


def wavelet_norm(image):
    return sum(
        np.abs(band).sum() for level in pywt.wavedecn(image, "db4", "periodization")[1:] for band in level.values()
    )


def total_variation(image):
    return np.linalg.norm([np.roll(image, -1, axis) - image for axis in range(image.ndim)], axis=0).sum()


@pytest.mark.parametrize("modes", [(64,), (32, 32), (16, 16, 16)])
@pytest.mark.parametrize(("kind", "norm"), [("wavelet", wavelet_norm), ("tv", total_variation)])
def test_the_reported_objective_is_the_stated_one(client, random, modes, kind, norm):
    nodes, weights = random.uniform(-0.5, 0.5, (200, len(modes))), random.random(200) / 100
    maps, prior, samples = noise(random, 2, *modes), noise(random, *modes), 30 * noise(random, 2, 200)
    solver = {"penalty": {"kind": kind, "weight": 0.3}, "regularization": 2, "iterations": 20, "residual": 0}
    with client.plan(nodes, modes, weights=weights, sensitivities=maps) as plan:
        image = plan.inverse(samples, prior=prior, **solver)
    misfit = weights * np.abs((maps * image).reshape(2, -1) @ matrix(nodes, modes).T - samples) ** 2
    objective = misfit.sum() / 2 + np.linalg.norm(image - prior) ** 2 + 0.3 * norm(np.asarray(image))
    assert len(image.objectives) == 20
    assert image.objectives[-1] == pytest.approx(objective, rel=1e-7)


def test_the_wavelet_solution_is_a_fixed_point_of_pywavelets_shrinkage(client, random):
    nodes, samples, step = random.uniform(-0.5, 0.5, (600, 2)), 30 * noise(random, 600), 1e-4
    solver = {"penalty": {"kind": "wavelet", "weight": 500}, "regularization": 50, "iterations": 2000, "residual": 1e-9}
    image, dense = np.asarray(client.inverse(nodes, samples, (32, 32), **solver)), matrix(nodes, (32, 32))
    gradient = (dense.conj().T @ (dense @ image.ravel() - samples)).reshape(32, 32) + 50 * image
    coarse, *levels = pywt.wavedecn(image - step * gradient, "db4", "periodization")
    shrunk = [{name: pywt.threshold(band, step * 500) for name, band in level.items()} for level in levels]
    assert 0.1 < np.mean(shrunk[-1]["dd"] == 0) < 0.9
    assert_close(pywt.waverecn([coarse, *shrunk], "db4", "periodization"), image, 1e-7)


def test_the_benchmarks_rivals_solve_the_same_problems(run_python):
    cases = ["normal:16x16x16:2", "frames:16x16:2:3", "wavelets:32x32:2"]
    process = run_python(ROOT / "bench/peer/imaging.py", *cases, "--repeats=1", OMP_WAIT_POLICY="passive")
    assert process.returncode == 0, process.stderr
    differences = [float(each) for each in re.findall(r"(\S+) from ours", process.stdout)]
    assert len(differences) == 3 and max(differences) < 1e-3
    ours, *same = map(float, re.findall(r"\| (?:ours|FISTA).*objective ([\d.]+)", process.stdout))
    assert same == pytest.approx([ours] * 3, rel=1e-3)
