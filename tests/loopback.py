"""A server on loopback that stands for the hub and for any other host."""

import hashlib
import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants, hf_api

REVISION = "ab" * 20
_REAL_ENDPOINT = constants.ENDPOINT


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        if self.server.fault == "drop":
            return b""
        if self.server.fault:
            self.send_error(self.server.fault)
            return b""
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("X-Repo-Commit", REVISION)
        if body is None:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return body or b""

    def do_GET(self):
        self.wfile.write(self.do_HEAD()[: self.server.cut_at])

    def log_message(self, *_):
        pass


def repository(name, folder):
    """The paths under which the hub serves a folder as a model."""
    files = {
        f"/{name}/resolve/{revision}/{path.name}": path.read_bytes()
        for path in Path(folder).iterdir()
        for revision in ("main", REVISION)
    }
    siblings = [{"rfilename": path.name} for path in Path(folder).iterdir()]
    info = json.dumps({"id": name, "sha": REVISION, "siblings": siblings}).encode()
    return files | {f"/api/models/{name}{tail}": info for tail in ("", "/revision/main")}


def allow_only(address, monkeypatch):
    """Fail the test, before any packet leaves, if a library turns to another host."""
    resolve = socket.getaddrinfo

    def guarded(host, port, *rest, **options):
        if (host, port) != address:
            pytest.fail(f"tried to reach {host}:{port}")
        return resolve(host, port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


def _remember_endpoint(client, _):
    vars(client)["endpoint"] = _REAL_ENDPOINT


@contextmanager
def serving(files, monkeypatch):
    """`files` gives the bytes at each path. `server.fault` is an HTTP status, or "drop"."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.cut_at, server.fault = files, [], None, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        # Libraries keep clients of their own, made before or during this test.
        endpoint = property(lambda _: server.url, _remember_endpoint)
        monkeypatch.setattr(hf_api.HfApi, "endpoint", endpoint, raising=False)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("HF_DATASETS_OFFLINE")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        allow_only(server.server_address, monkeypatch)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr("time.sleep", lambda _: None)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
