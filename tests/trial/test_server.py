"""The HTTP client, and finding this install's running server."""

import contextlib
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from comfy_checks import InputError
from comfy_checks.probes.install import locate
from comfy_checks.probes.server.client import Server, ServerError, find_server

from .serving import make_serving, running


@pytest.fixture
def served():
    asked, done = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *values):
            pass

        def do_GET(self):
            asked.append(self.path)
            self.send_response(302 if self.path == "/moved" else 200)
            self.send_header("Location", "/data")
            self.end_headers()
            with contextlib.suppress(OSError):
                while self.path == "/drips" and not done.wait(0.05):
                    self.wfile.write(b" ")
                self.wfile.write(b"<html>" if self.path == "/page" else b'{"a": "12345"}')

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield Server("127.0.0.1", server.server_port), asked
        done.set()
        server.shutdown()


def test_no_proxy_is_used(served, monkeypatch):
    server, asked = served
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.delenv("no_proxy", raising=False)
    # A proxy would be asked for the whole address.
    assert server.get("/data") == {"a": "12345"} and asked == ["/data"]


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("/moved", {}, "status 302"),
        ("/page", {}, "as ComfyUI does"),
        ("/large", {"limit": 5}, "too large"),
        ("/drips", {"timeout": 0.3}, "in time"),
    ],
)
def test_a_bad_answer_is_one_error(served, path, options, message):
    server, asked = served
    with pytest.raises(ServerError, match=message):
        server.get(path, **options)
    assert "/data" not in asked


def test_addresses():
    assert Server.at(" localhost:8188/ ").url == "http://localhost:8188"
    assert Server.at("https://[::1]/comfy/#page").url == "https://[::1]:443/comfy"
    for text in ("", "file:///a", "http://a b", "http://a:port", "http://me:secret@a", "http://[", "a..b"):
        with pytest.raises(InputError):
            Server.at(text)


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no table of ports to read")
def test_only_this_installs_own_port_is_found(tmp_path):
    ours, other = make_serving(tmp_path / "ours"), make_serving(tmp_path / "other")
    with running(other) as (_process, port):
        assert find_server(locate(ours, sys.executable, f"--port {port}")) is None
        assert find_server(locate(other, sys.executable, "")).url == f"http://127.0.0.1:{port}"
