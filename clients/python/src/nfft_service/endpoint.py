"""Connections to the service's address: proxies, certificates and timeouts."""

import os
import ssl
import urllib.request
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import certifi
import urllib3
from urllib3.util import Url, parse_url

from .loopback import is_loopback

_MOST_IDLE_CONNECTIONS = 100


@dataclass(frozen=True)
class Timeouts:
    connect: float
    silence: float


def proxy_for(url: Url) -> Url | None:
    """The one that the environment names."""
    host, proxies = (url.host or "").strip("[]"), urllib.request.getproxies()
    proxy = proxies.get(url.scheme or "") or proxies.get("all")
    if not proxy or is_loopback(host) or "*" in proxies.get("no", "").replace(",", " ").split():
        return None
    if urllib.request.proxy_bypass(host) or urllib.request.proxy_bypass(url.netloc or ""):
        return None
    return parse_url(proxy if "://" in proxy else f"http://{proxy}")


def _trusted_certificates() -> ssl.SSLContext:
    file, folder = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    if folder and not file:
        return ssl.create_default_context(capath=folder)
    return ssl.create_default_context(cafile=file or certifi.where())


def _manager_for(url: Url, proxy: Url | None) -> urllib3.PoolManager:
    options: dict[str, Any] = {"maxsize": _MOST_IDLE_CONNECTIONS}
    if url.scheme == "https" or (proxy and proxy.scheme == "https"):
        options["ssl_context"] = _trusted_certificates()
    if not proxy:
        return urllib3.PoolManager(**options)
    if proxy.url.startswith("socks"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # With the h, the proxy resolves the service's name.
        return SOCKSProxyManager(proxy.url.replace("socks5:", "socks5h:", 1), **options)
    if proxy.scheme == "https":
        options["proxy_ssl_context"] = _trusted_certificates()
    credentials = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
    # urllib3 turns Nagle's algorithm on for proxies, which would hold a small body back behind its headers.
    options["socket_options"] = urllib3.connection.HTTPConnection.default_socket_options
    return urllib3.ProxyManager(proxy.url, proxy_headers=credentials, **options)


def _connecting_within(seconds: float, connection_class: Any) -> Any:
    """urllib3 has one timeout for connecting and for sending, and an upload may rightly stall for much longer."""

    class Connection(connection_class):  # type: ignore[misc]
        timeout: float

        def connect(self) -> None:
            patience, self.timeout = self.timeout, seconds
            try:
                super().connect()
                self.sock.settimeout(patience)
            finally:
                self.timeout = patience

    Connection.__name__ = connection_class.__name__
    return Connection


class Endpoint:
    """A pool of connections, for one process."""

    def __init__(self, address: str, timeouts: Timeouts) -> None:
        url = parse_url(address)
        proxy = proxy_for(url)
        self.is_plain_and_direct = url.scheme == "http" and not proxy
        self._timeout = urllib3.Timeout(connect=timeouts.silence, read=timeouts.silence)
        self._credentials = urllib3.make_headers(basic_auth=url.auth and unquote(url.auth))
        self._pool = _manager_for(url, proxy).connection_from_url(address)
        self._pool.ConnectionCls = _connecting_within(timeouts.connect, self._pool.ConnectionCls)
        # A proxy that forwards a request, and does not tunnel it, needs the whole address.
        origin = f"http://{url.netloc}" if self._pool.proxy and url.scheme == "http" else ""
        self._prefix = origin + (url.path or "").rstrip("/")

    def request(
        self, method: str, path: str, headers: Mapping[str, str], body: Iterable[Any] | None
    ) -> urllib3.BaseHTTPResponse:
        """Returns when the answer's headers have come."""
        return self._pool.urlopen(
            method,
            self._prefix + path,
            body,
            {**headers, **self._credentials},
            retries=False,
            redirect=False,
            assert_same_host=False,
            timeout=self._timeout,
            preload_content=False,
            decode_content=False,
        )

    def close(self) -> None:
        self._pool.close()
