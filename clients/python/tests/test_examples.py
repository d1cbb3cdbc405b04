def test_cg_sense_beats_gridding(run_example):
    _, gridding, sense = run_example("radial_mri")
    assert sense < 0.6 * gridding < 0.2


def test_the_period_search_finds_every_star(run_example):
    assert run_example("period_search") == [200, 200]
