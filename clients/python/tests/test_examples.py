import os
import re
import subprocess
import sys

import pytest
from conftest import KEY, ROOT


@pytest.fixture
def run(url, tmp_path):
    def run(name):
        """Checks that the example saved a picture, and returns the numbers that it printed."""
        settings = {"NFFT_URL": url, "NFFT_API_KEY": KEY, "PYTHONPATH": str(ROOT / "clients/python/src")}
        command = [sys.executable, ROOT / "examples" / f"{name}.py"]
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, text=True)
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return [float(number) for number in re.findall(r"-?\d+\.?\d*", printed)]

    return run


def test_cg_sense_beats_gridding(run):
    _, gridding, sense = run("radial_mri")
    assert sense < 0.6 * gridding < 0.2


def test_the_period_search_finds_every_star(run):
    assert run("period_search") == [200, 200]


def test_the_dirty_image_has_the_brightest_source_in_its_place(run):
    assert run("radio_image") == pytest.approx([1, -44.9, 30.2], rel=0.03)
