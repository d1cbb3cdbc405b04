import os

import pytest
from conftest import KEY
from nfft_service import Client, UnreachableError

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
