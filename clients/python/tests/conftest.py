import gc
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import nfft_service
import numpy as np
import pytest
from nfft_service import Client, ServiceError, set_default_client

ROOT = Path(__file__).parents[3]
SOURCE = Path(nfft_service.__file__).parents[1]
KEY = "a-secret-of-the-tests"

# .ci/run has a second Python for these.
collect_ignore = [] if importlib.util.find_spec("torch") else ["with_torch"]


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@contextmanager
def running_service(data_folder, **further_settings):
    """A real `nfft serve`, built beforehand by `npm run build`."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("NFFT_")}
    settings |= {"NFFT_PREBUILT": "1", "NFFT_PORT": "0", "NFFT_BACKEND": "cpu", "NFFT_API_KEYS": f"tests:{KEY}"}
    settings |= {"NFFT_DATA_DIR": str(data_folder), "NFFT_DRAIN_SECONDS": "1", **further_settings}
    command = ["node", ROOT / "dist/cli/main.js", "serve"]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            lines = []
            while '"msg":"Ready at' not in (line := server.stdout.readline()):
                assert line, "".join(lines)
                lines.append(line)
            threading.Thread(target=server.stdout.read, daemon=True).start()
            yield json.loads(line)["url"]
            # Plans in cycles free their nodes while there is still a service.
            gc.collect()
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def url(data_folder):
    with running_service(data_folder) as url:
        yield url


@pytest.fixture
def client(url):
    with Client(url, KEY) as client:
        set_default_client(client)
        yield client
    set_default_client(None)


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def bystander():
    """A server that refuses every request, and lists them in `seen`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(self.requestline)
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.send_error(403)

        do_POST = do_DELETE = do_CONNECT = do_GET

    with serving(Handler) as server:
        yield server


@pytest.fixture
def proxy(url):
    """Stands before the service, and fails the next requests in the ways that its `faults` list."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            server.seen.append(self.headers)
            server.paths.append(self.path)
            fault = server.faults.pop(0) if server.faults else None
            if isinstance(fault, int):
                return self.send_error(fault)
            answer = upstream.request(self.command, self.path, headers=dict(self.headers), content=body)
            if fault == "lose the answer":
                return
            self.send_response(answer.status_code)
            for name in ("content-type", "content-length"):
                self.send_header(name, answer.headers.get(name, "0"))
            self.end_headers()
            self.wfile.write(answer.content[: len(answer.content) // 2] if fault == "cut" else answer.content)

        do_POST = do_DELETE = do_GET

    with httpx.Client(base_url=url, timeout=120, trust_env=False) as upstream, serving(Handler) as server:
        server.faults, server.paths = [], []
        yield server


@pytest.fixture
def run_python(url):
    """Runs Python on the tests' service, to its end."""

    def run(*arguments, cwd=None, **settings):
        settings = {"NFFT_URL": url, "NFFT_API_KEY": KEY, "PYTHONPATH": str(SOURCE), **settings}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=cwd, env=os.environ | settings, capture_output=True, text=True, timeout=120)

    return run


@pytest.fixture
def run_example(run_python, tmp_path):
    def run(name, *arguments):
        """Checks that the example saved a picture, and returns the numbers that it printed."""
        process = run_python(ROOT / "examples" / f"{name}.py", *arguments, cwd=tmp_path)
        assert process.returncode == 0 and "Warning" not in process.stderr, process.stderr
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return [float(number) for number in re.findall(r"-?\d+\.?\d*", process.stdout)]

    return run


@pytest.fixture
def run_bart(tmp_path, monkeypatch):
    """Runs BART's commands in a folder of the test's own, which is also the current one."""
    if not shutil.which("bart"):
        pytest.skip("BART is not installed")
    monkeypatch.chdir(tmp_path)

    def run(*commands):
        for command in commands:
            settings = os.environ | {"OMP_NUM_THREADS": "1"}
            process = subprocess.run(["bart", *command.split()], env=settings, capture_output=True, text=True)
            assert process.returncode == 0, process.stderr

    return run


def is_stored(client, array):
    try:
        client.download(array)
    except ServiceError as error:
        assert error.code == "not_found"
        return False
    return True


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)


@pytest.fixture
def random():
    return np.random.default_rng(7)


def noise(random, *shape):
    return random.standard_normal(shape) + 1j * random.standard_normal(shape)


def slow_job(random):
    return {"nodes": random.uniform(-0.5, 0.5, 10**5), "samples": np.ones(10**5), "modes": 10**6, "method": "direct"}


def matrix(nodes, modes):
    """The forward transform, written out."""
    axes = np.meshgrid(*(np.arange(size) - size // 2 for size in modes), indexing="ij")
    return np.exp(-2j * np.pi * nodes.reshape(-1, len(modes)) @ np.reshape(axes, (len(modes), -1)))


def assert_close(actual, expected, tolerance=1e-6):
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)
