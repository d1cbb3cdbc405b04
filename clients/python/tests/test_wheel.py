import os
import subprocess
import sys
import venv
from pathlib import Path

from conftest import KEY

PROJECT = Path(__file__).parents[1]
SCRIPT = """
from importlib import resources, util
import nfft_service
from nfft_service import finufft
assert util.find_spec("scipy") is None and util.find_spec("astropy") is None
assert resources.files(nfft_service).joinpath("py.typed").is_file()
print(nfft_service.Client().adjoint([0.25], [2], 3).round(4).imag.tolist())
"""


def test_the_wheel_installs_and_runs_a_job(url, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    python = tmp_path / "environment/bin/python"
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, PROJECT], check=True)
    venv.create(tmp_path / "environment")
    subprocess.run([*pip, "--python", python, "install", "--no-compile", *tmp_path.glob("*.whl")], check=True)
    settings = {**os.environ, "NFFT_URL": url, "NFFT_API_KEY": KEY}
    assert subprocess.check_output([python, "-Ic", SCRIPT], env=settings, text=True) == "[-2.0, 0.0, 2.0]\n"
