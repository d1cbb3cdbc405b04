import re

import pytest
from conftest import ROOT


@pytest.fixture
def run(run_python, tmp_path):
    def run(name):
        """Checks that the example saved a picture, and returns the numbers that it printed."""
        process = run_python(ROOT / "examples" / f"{name}.py", cwd=tmp_path)
        assert process.returncode == 0 and "Warning" not in process.stderr, process.stderr
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return [float(number) for number in re.findall(r"-?\d+\.?\d*", process.stdout)]

    return run


def test_cg_sense_beats_gridding(run):
    _, gridding, sense = run("radial_mri")
    assert sense < 0.6 * gridding < 0.2


def test_the_period_search_finds_every_star(run):
    assert run("period_search") == [200, 200]


def test_the_dirty_image_has_the_brightest_source_in_its_place(run):
    assert run("radio_image") == pytest.approx([1, -44.9, 30.2], rel=0.03)
