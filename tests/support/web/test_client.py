import json
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from gayau.support.web import client as web
from tests.errors import refused


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    monkeypatch.setattr(web, "INTERVAL", 0)
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@contextmanager
def listening(talk):
    """The address of a local server that gives each connection's socket to `talk`."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                talk(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def reply(body, status="200 OK"):
    return f"HTTP/1.0 {status}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


@pytest.mark.slow
@pytest.mark.parametrize(
    "start",
    [
        b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\n",
    ],
    ids=["body", "body of unstated length"],
)
def test_a_server_that_drips_is_cut_off(start):
    def drip(peer):
        peer.recv(9999)
        peer.sendall(start)
        while True:
            peer.sendall(b"x")
            time.sleep(0.01)

    with listening(drip) as address, web.connect(timeout=0.2) as client:  # noqa: SIM117
        with refused("network", address):
            client.get(f"http://{address}/")


@pytest.mark.slow
def test_a_server_that_never_answers_times_out():
    with listening(lambda peer: time.sleep(0.3)) as address, web.connect(timeout=0.1) as client:  # noqa: SIM117
        with refused("network", address):
            client.get(f"http://{address}/")


def test_a_query_is_posted_as_json_and_tried_only_as_often_as_asked():
    heard = []

    def busy(peer):
        request = b""
        while not request.endswith(b"}"):
            request += peer.recv(9999)
        heard.append(json.loads(request.partition(b"\r\n\r\n")[2]))
        peer.sendall(reply("odds") if len(heard) > 3 else reply("", "503 Busy"))

    with listening(busy) as address, web.connect(attempts=2) as client:
        with refused("network", "503 Busy"):
            client.post(f"http://{address}/", {"race": 1})
        assert client.post(f"http://{address}/", {"race": 1}) == b"odds"
    assert heard == [{"race": 1}] * 4


def test_a_socks_proxy_is_used(monkeypatch):
    def proxy(peer):
        for answer in (b"\x05\x00", b"\x05\x00\x00\x01" + socket.inet_aton("127.0.0.1") + b"\0\0"):
            peer.recv(9999)
            peer.sendall(answer)
        peer.recv(9999)
        peer.sendall(reply("by proxy"))

    with listening(proxy) as address:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{address}")
        with web.connect() as client:
            assert client.get(f"http://{address}/") == b"by proxy"


@pytest.mark.parametrize("scheme", ["socks5", "socks4", "socks"])
def test_a_proxy_that_cannot_be_used_is_named(monkeypatch, scheme):
    with listening(lambda peer: (peer.recv(9999), peer.sendall(reply("")))) as address:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://{address}")
        with refused("network", "proxy"), web.connect() as client:
            client.get(f"http://{address}/")
