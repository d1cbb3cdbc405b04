import numpy as np


def test_compressed_sensing_beats_cg_sense_which_beats_gridding(run_example):
    _, gridding, sense, wavelets, total_variation = run_example("radial_mri")
    assert max(wavelets, total_variation) < sense < gridding < 0.2


def test_the_mri_example_takes_a_trajectory(run_example, random, tmp_path):
    np.save(tmp_path / "scattered.npy", random.uniform(-24, 24, (40, 50, 2)))
    _, gridding, *solved = run_example("radial_mri", "--trajectory", "scattered.npy")
    assert max(solved) < gridding


def test_the_period_search_finds_every_star(run_example):
    assert run_example("period_search") == [200, 200]
