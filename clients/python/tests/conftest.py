import json
import os
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from nfft_service import Client, set_default_client

ROOT = Path(__file__).parents[3]
KEY = "a-secret-of-the-tests"


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    """A real `nfft serve`, built beforehand by `npm run build`."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("NFFT_")}
    settings |= {"NFFT_PREBUILT": "1", "NFFT_PORT": "0", "NFFT_BACKEND": "cpu", "NFFT_API_KEYS": f"tests:{KEY}"}
    settings |= {"NFFT_DATA_DIR": str(tmp_path_factory.mktemp("data")), "NFFT_DRAIN_SECONDS": "1"}
    command = ["node", ROOT / "dist/cli/main.js", "serve"]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            lines = []
            while '"msg":"Ready at' not in (line := server.stdout.readline()):
                assert line, "".join(lines)
                lines.append(line)
            threading.Thread(target=server.stdout.read, daemon=True).start()
            yield json.loads(line)["url"]
        finally:
            server.terminate()


@pytest.fixture
def client(url):
    with Client(url, KEY) as client:
        set_default_client(client)
        yield client
    set_default_client(None)


@pytest.fixture
def random():
    return np.random.default_rng(7)


def noise(random, *shape):
    return random.standard_normal(shape) + 1j * random.standard_normal(shape)


def matrix(nodes, modes):
    """The forward transform, written out."""
    axes = np.meshgrid(*(np.arange(size) - size // 2 for size in modes), indexing="ij")
    return np.exp(-2j * np.pi * nodes.reshape(-1, len(modes)) @ np.reshape(axes, (len(modes), -1)))


def assert_close(actual, expected, tolerance=1e-6):
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)
