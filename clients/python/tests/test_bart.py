"""BART's files, beside BART itself."""

import numpy as np
import pytest
from conftest import assert_close, noise
from nfft_service import bart


@pytest.mark.parametrize("modes", [(16, 12), (8, 6, 10), (14,)])
def test_forward_is_barts_exact_sum(client, run_bart, random, modes):
    nodes = random.uniform(-0.5, 0.5, (5, 9, len(modes))) * modes
    images = noise(random, 3, *modes)
    bart.write("traj", nodes, "nodes")
    bart.write("images", images, "coefficients", coils=True)
    run_bart("nufft -s traj images kspace")
    assert_close(client.forward(nodes, images, units="pixels"), bart.read("kspace", "samples"), 1e-5)
    assert_close(bart.read("traj.cfl", "nodes"), nodes)
    assert_close(bart.read("images.hdr", "coefficients"), images)


@pytest.mark.parametrize("trajectory", ["-r -x 32 -y 21", "-x 24 -y 16", "-r -3 -x 16 -y 40", "-r -c -x 17 -y 20"])
def test_adjoint_is_barts_at_the_size_that_bart_guesses(client, run_bart, trajectory):
    run_bart(f"traj {trajectory} traj", "phantom -k -s 2 -t traj kspace", "nufft -a -P traj kspace images")
    scan = bart.read_scan("traj", "kspace")
    assert_close(client.adjoint(**scan) / np.prod(scan["modes"]) ** 0.5, bart.read("images", "coefficients"), 3e-3)


def test_a_scan_is_repeated_along_dimensions_as_bart_repeats_it(client, run_bart, random):
    """The trajectory changes with the echo, the maps with the time, and the k-space with both."""
    run_bart("traj -r -x 16 -y 7 -e 2 -E traj")
    bart.write_cfl("kspace", noise(random, 1, 16, 7, 4, 1, 2, 1, 1, 1, 1, 3))
    bart.write("maps", noise(random, 3, 4, 16, 16), "sensitivities", frames=True)
    bart.write("pattern", random.random((7, 16)), "weights")
    run_bart("spow 2 pattern weights", "fmac kspace weights weighted")
    run_bart("nufft -a -P -d 16:16:1 traj weighted coils", "fmac -C -s 8 coils maps images")
    images = client.adjoint(**bart.read_scan("traj", "kspace", "maps", pattern="pattern"))
    assert images.shape == (6, 16, 16)
    assert_close(images / 16, bart.read("images", "coefficients"), 3e-3)


@pytest.mark.parametrize(
    ("kind", "shape", "axes", "sizes"),
    [
        ("nodes", (7, 2), {}, (3, 7)),
        ("nodes", (4, 5, 7, 3), {"frames": True}, (3, 7, 5, 1, 1, 1, 1, 1, 1, 1, 4)),
        ("samples", (2, 5, 7), {"coils": True}, (1, 7, 5, 2)),
        ("samples", (4, 2, 7), {"frames": True, "coils": True}, (1, 7, 1, 2, 1, 1, 1, 1, 1, 1, 4)),
        ("weights", (5, 7), {}, (1, 7, 5)),
        ("coefficients", (4, 6, 8), {}, (4, 6, 8)),
        ("coefficients", (4, 6, 8), {"frames": True}, (6, 8, 1, 1, 1, 1, 1, 1, 1, 1, 4)),
        ("sensitivities", (1, 6, 8), {}, (6, 8)),
    ],
)
def test_each_kind_has_its_dimensions_and_comes_back(tmp_path, random, kind, shape, axes, sizes):
    array = random.random(shape, "f4")
    bart.write(tmp_path / "scan.v2", array, kind, **axes)
    assert bart.read_cfl(tmp_path / "scan.v2").shape == sizes
    np.testing.assert_array_equal(bart.read(tmp_path / "scan.v2.cfl", kind).squeeze(), array.squeeze())


def test_one_coil_keeps_its_axis_beside_a_map(client, run_bart):
    run_bart("traj -r -x 16 -y 9 traj", "phantom -k -t traj kspace", "ones 2 16 16 map")
    alone, with_map = bart.read_scan("traj", "kspace"), bart.read_scan("traj", "kspace", "map")
    assert (alone["samples"].shape, with_map["samples"].shape) == ((9, 16), (1, 9, 16))
    assert_close(client.adjoint(**with_map), client.adjoint(**alone), 1e-5)
    assert client.adjoint(**bart.read_scan("traj", "kspace", modes=(20, 24, 2))).shape == (20, 24, 2)


def test_a_trajectory_far_beyond_the_maps_is_refused(run_bart):
    run_bart("traj -r -x 32 -y 9 traj", "phantom -k -t traj kspace", "ones 2 16 16 map")
    with pytest.raises(ValueError, match=r"traj: kx reaches 15.\d+, but an image of \(16, 16\) ends at 8"):
        bart.read_scan("traj", "kspace", "map")


def test_a_header_may_be_short_or_come_from_windows(tmp_path):
    np.arange(6, dtype="c8").tofile(tmp_path / "a.cfl")
    (tmp_path / "a.hdr").write_bytes(b"# Dimensions\r\n2 3 \r\n# Command\r\nones \xe9\r\n")
    assert bart.read_cfl(tmp_path / "a").tolist() == [[0, 2, 4], [1, 3, 5]]


def test_wrong_files_are_refused_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = {"traj": (3, 8, 2, 1, 1, 2), "kspace": (1, 8, 2, 1, 1, 3), "maps": (8, 8, 1, 2, 2), "cut": (4,), "text": 1}
    for name, shape in sizes.items():
        bart.write_cfl(name, np.ones(shape))
    bart.write_cfl("complex", 1j * np.ones((3, 8)))
    (tmp_path / "cut.cfl").write_bytes(bytes(24))
    (tmp_path / "text.hdr").write_text("ENVI\nsamples = 3\n")
    for call, message in [
        (lambda: bart.read_cfl("cut"), "cut.cfl: expected 32 bytes"),
        (lambda: bart.read_cfl("text"), "text.hdr: expected BART's header"),
        (lambda: bart.read("maps", "sensitivities"), "ecalib -m1"),
        (lambda: bart.read("complex", "nodes"), "expected real numbers"),
        (lambda: bart.read("traj", "trajectory"), "kind: expected one of nodes"),
        (lambda: bart.read_scan("kspace", "traj"), "kspace: expected the size 3 in dimension 0"),
        (lambda: bart.read_scan("traj", "kspace"), "traj: has 2 frames in dimension 5, where the k-space has 3"),
        (lambda: bart.write("a", np.ones((2, 5, 7)), "samples"), "coils=False, got the shape"),
        (lambda: bart.write("a", np.ones((5, 4)), "nodes"), "d at most 3"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
