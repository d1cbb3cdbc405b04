"""The client behind a proxy that fails in chosen ways."""

import socket
import time
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest
from conftest import KEY, assert_close, is_stored, noise, serving, wait_until
from nfft_service import Client, UnreachableError
from nfft_service.endpoint import Endpoint, Timeouts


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


@pytest.mark.parametrize("calls", ["relay", "off"])
def test_requests_share_one_connection(url, monkeypatch, calls):
    connections, connect = [], socket.socket.connect
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: connections.append(connect(*arguments)))
    with Client(url, KEY, calls=calls) as client:
        for _ in range(3):
            client.run("forward", nodes=[0.0], coefficients=[1], keep=False)
        assert client._transport.endpoint._pool.num_connections == len(connections) == 1


def test_an_upload_may_stall_for_longer_than_connecting_may_take():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            time.sleep(0.6)
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(204)
            self.end_headers()

    with serving(Handler) as server:
        endpoint = Endpoint(server.url, Timeouts(connect=0.2, silence=60))
        assert endpoint.request("POST", "/", {}, bytes(2**25)).status == 204
