import base64
import os
import ssl
import subprocess

import pytest
from conftest import KEY
from nfft_service import Client, UnreachableError, endpoint

VARIABLES = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]


@pytest.fixture(autouse=True)
def no_proxies_yet(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("variable", VARIABLES)
@pytest.mark.parametrize("host", ["127.0.0.1", "127.1", "2130706433"])
def test_loopback_goes_past_the_proxy(url, bystander, monkeypatch, variable, host):
    monkeypatch.setenv(variable, bystander.url)
    with Client(url.replace("127.0.0.1", host), KEY) as client, client.plan([0.0], 1) as plan:
        assert plan.forward([2]) == pytest.approx([2], abs=1e-5)
    assert bystander.seen == []


def test_loopback_over_tls_goes_past_the_proxy(url, bystander, monkeypatch):
    monkeypatch.setenv("https_proxy", bystander.url)
    with pytest.raises(UnreachableError, match="SSL"):
        Client(url.replace("http:", "https:"), KEY, retry_seconds=0).workers()
    assert bystander.seen == []


@pytest.mark.parametrize("variable", VARIABLES)
def test_a_remote_service_is_reached_through_the_proxy(bystander, monkeypatch, variable):
    monkeypatch.setenv(variable, bystander.url)
    with pytest.raises(UnreachableError, match="403"):
        Client("http://nfft.invalid", KEY).workers()
    assert bystander.seen == ["GET http://nfft.invalid/v1/workers HTTP/1.1"]


def test_the_spellings_of_loopback():
    from nfft_service.loopback import is_loopback

    local = "localhost LocalHost. a.localhost ip6-localhost 127.8.9.10 0x7f.1 0177.0.0.1 0.0.0.0 :: ::1 ::1%lo"
    local += " 0:0:0:0:0:0:0:1 ::ffff:127.0.0.1 ::ffff:7f00:1"
    remote = "localhost.example notlocalhost 127.0.0.1.example 128.0.0.1 192.0.2.1 2001:db8::1 ::ffff:192.0.2.1 gpu"
    assert [host for host in f"{local} {remote}".split() if is_loopback(host)] == local.split()


@pytest.fixture
def proxy_for_all(proxy, monkeypatch):
    """The proxy as the environment's, with the tests' service taken for another machine."""
    monkeypatch.setattr(endpoint, "is_loopback", lambda _: False)
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//ann:p%40ss@"))
    return proxy


def test_calls_do_not_go_around_a_proxy(url, proxy_for_all):
    with Client(url, KEY) as client, client.plan([0.0], 1) as plan:
        assert plan.forward([2]).via == "relay"
    assert proxy_for_all.paths[:2] == [f"{url}/v1/arrays", f"{url}/v1/calls"]
    assert proxy_for_all.seen[0]["proxy-authorization"] == f"Basic {base64.b64encode(b'ann:p@ss').decode()}"


@pytest.mark.parametrize("names", ["example.org, 127.0.0.1", "*", "example.org,*", "127.0.0.1:{port}"])
def test_no_proxy_lets_calls_go_straight(url, proxy_for_all, monkeypatch, names):
    monkeypatch.setenv("no_proxy", names.format(port=url.rpartition(":")[2]))
    with Client(url, KEY) as client, client.plan([0.0], 1) as plan:
        assert plan.forward([2]).via == "shared"
    assert proxy_for_all.seen == []


def test_an_https_address_is_checked_and_gets_only_the_relay(proxy, monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = proxy.get_request
    proxy.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("127.0.0.1", 0))
    address = proxy.url.replace("http:", "https:")
    with pytest.raises(UnreachableError, match="CERTIFICATE_VERIFY_FAILED"):
        Client(address, KEY).workers()
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with Client(address, KEY) as client, client.plan([0.0], 1) as plan:
        assert plan.forward([2]).via == "relay"
    assert proxy.paths[:2] == ["/v1/arrays", "/v1/calls"]


def test_the_address_may_have_a_path(bystander):
    with pytest.raises(UnreachableError, match="403"):
        Client(f"{bystander.url}/lab/nfft/", KEY).workers()
    assert bystander.seen == ["GET /lab/nfft/v1/workers HTTP/1.1"]


def test_a_remote_https_service_is_reached_through_a_tunnel(bystander, monkeypatch):
    monkeypatch.setenv("https_proxy", bystander.url)
    with pytest.raises(UnreachableError, match="403"):
        Client("https://nfft.invalid", KEY).workers()
    assert [line.split()[:2] for line in bystander.seen] == [["CONNECT", "nfft.invalid:443"]]
