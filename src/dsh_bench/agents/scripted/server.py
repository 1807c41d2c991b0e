"""Serves models on loopback, for the scripted targets and the tests."""

import contextlib
import json
import secrets
import threading
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from dsh_bench.agents.scripted.wire import Reply, Request, completion, stream

Model = Callable[[Request], Reply | Iterable[str]]
"""A function that answers a request with a reply, or with the raw pieces of a stream."""


class ScriptedServer(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.models: dict[str, Model] = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), name="scripted-model", daemon=True).start()

    def mount(self, model: Model) -> str:
        """Serve a model, and return its base URL. That cannot be guessed, since a model may know a solution."""
        name = secrets.token_hex(8)
        self.models[name] = model
        return f"http://127.0.0.1:{self.server_address[1]}/{name}"

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedServer
    disable_nagle_algorithm = True  # Or each step costs 40 ms more.

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The runtime was ended in mid-request.
            super().handle()

    def do_POST(self) -> None:
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
            model = self.server.models[self.path.split("/")[1]]
        except (ValueError, LookupError):
            self.send_error(404)
            return
        key = self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")
        request = Request(self.path, key or self.headers.get("x-dsh-auth-token", ""), body)
        reply = model(request)
        if not isinstance(reply, Reply):
            self._send(200, "text/event-stream", reply)
        elif reply.status != 200:
            self._send(
                reply.status, "application/json", [json.dumps({"error": {"message": reply.text}})], reply.headers
            )
        elif body.get("stream"):
            self._send(200, "text/event-stream", ["".join(stream(request, reply))])
        else:
            self._send(200, "application/json", [json.dumps(completion(request, reply))])

    def _send(
        self, status: int, content_type: str, pieces: Iterable[str], headers: dict[str, str] | None = None
    ) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing."""
