"""The client behind a proxy that fails in chosen ways."""

import socket
from http.server import BaseHTTPRequestHandler

import httpx
import numpy as np
import pytest
from conftest import KEY, assert_close, is_stored, noise, serving, wait_until
from nfft_service import Client, UnreachableError


@pytest.fixture
def proxy(url):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            server.seen.append(self.headers)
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
        server.faults = []
        yield server


def test_a_lost_answer_makes_no_second_job(client, proxy):
    before = len(list(client.jobs()))
    proxy.faults += ["lose the answer", 502, "cut"]
    assert_close(Client(proxy.url, KEY).adjoint([0.0], [3], 4), np.full(4, 3))
    assert len(list(client.jobs())) == before + 1


def test_a_download_resumes_where_it_broke(client, proxy, random):
    array = noise(random, 50_000)
    proxy.faults += ["cut", 503, "cut"]
    assert np.array_equal(Client(proxy.url, KEY).download(client.store(array)), array)
    assert [headers["range"] for headers in proxy.seen] == [None, "bytes=400064-", "bytes=400064-", "bytes=600096-"]


def test_retries_end(proxy):
    proxy.faults += [503] * 100
    with pytest.raises(UnreachableError, match="answered 503"):
        Client(proxy.url, KEY, retry_seconds=0.3).workers()
    assert 2 < len(proxy.seen) < 7


def test_a_wrong_address_fails_without_retries():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UnreachableError, match="NFFT_URL"):
            Client(f"http://127.0.0.1:{unused.getsockname()[1]}", retry_seconds=1e9).workers()


def test_nodes_that_could_not_be_freed_go_once_the_service_is_back(client, proxy):
    behind = Client(proxy.url, KEY, retry_seconds=1e9)
    with behind.plan([0.1], 4) as plan:
        first = plan.nodes
        proxy.faults += [503]
    assert is_stored(client, first)
    with behind.plan([0.2], 4) as plan:
        assert plan.nodes != first
        wait_until(lambda: not is_stored(client, first))
