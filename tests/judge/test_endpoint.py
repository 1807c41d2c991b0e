"""Endpoints, models and networks that are particular about how the judge is asked."""

import contextlib
import json
import os
import select
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from support import REVIEW, verdict

from dsh_bench.agents.scripted.wire import Reply, Request, completion
from dsh_bench.judge.asking import Judge


@pytest.fixture(autouse=True)
def reviewed_case(place, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    place.case(llmReview=REVIEW)


@pytest.fixture
def serve():
    """Starts a loopback server with a handler, and returns its address."""
    with contextlib.ExitStack() as stack:

        def start(handler):
            server = stack.enter_context(ThreadingTCPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"127.0.0.1:{server.server_address[1]}"

        yield start


def scores(place, **options):
    return [trial.review.score for trial in place.run("touch done.txt", **options).card.cases[0].trials]


def limits_sent(judge):
    return [request.body.get("max_tokens") for request in judge.requests]


def test_a_refused_temperature_is_sent_once(place, judge):
    refusal = Reply("invalid temperature: only 1 is allowed for this model", status=400)
    judge.answer = lambda request: verdict(0.9) if request.body.get("temperature", 1) == 1 else refusal
    assert scores(place, repeat=2, jobs=1) == [0.9, 0.9]
    assert [request.body.get("temperature") for request in judge.requests] == [0, None, None]


def test_a_model_may_refuse_both_the_limits_name_and_the_temperature(place, judge):
    def answer(request):
        if "max_tokens" in request.body:
            return Reply("'max_tokens' is not supported. Use 'max_completion_tokens' instead.", status=400)
        return Reply("'temperature' does not support 0", status=400) if "temperature" in request.body else verdict(1)

    judge.answer = answer
    assert scores(place) == [1]
    assert judge.requests[-1].body["max_completion_tokens"] == 1200


def test_a_thinking_model_gets_room_and_its_draft_is_no_verdict(place, judge):
    draft = Reply('<think>Perhaps {"score": 0.1}, but', out_of_tokens=True)
    judge.answer = lambda request: verdict(0.9) if request.body["max_tokens"] > 20_000 else draft
    assert scores(place, repeat=2, jobs=1) == [0.9, 0.9]
    assert limits_sent(judge) == [1200, 16_000, 64_000, 64_000]


def test_a_limit_that_is_too_large_for_the_endpoint_is_left_to_it(place, judge):
    replies = {1200: Reply(out_of_tokens=True), 16_000: Reply("max_tokens must be at most 8192", status=400)}
    judge.answer = lambda request: replies.get(request.body.get("max_tokens"), verdict(0.9))
    assert (scores(place), limits_sent(judge)) == ([0.9], [1200, 16_000, None])


def test_a_model_that_never_stops_thinking_is_unscored(place, judge):
    judge.replies = [Reply(out_of_tokens=True)]
    assert "ran out of tokens" in place.trial("touch done.txt").review.reason
    assert len(judge.requests) == 3


def busy_endpoint(retry_after, arrivals):
    """Refuses the first request."""

    class Busy(BaseHTTPRequestHandler):
        def do_POST(self):
            request = Request(self.path, "", json.loads(self.rfile.read(int(self.headers["content-length"]))))
            arrivals.append(request)
            is_busy = len(arrivals) == 1
            self.send_response(429 if is_busy else 200)
            self.send_header("retry-after", retry_after())
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({} if is_busy else completion(request, verdict(0.9))).encode())

    return Busy


@pytest.mark.parametrize("header", [lambda: "90", lambda: formatdate(time.time() + 90, usegmt=True)], ids=["s", "date"])
def test_retry_after_is_waited_for(place, judge, serve, monkeypatch, header):
    arrivals, pauses, pause = [], [], Judge._pause
    monkeypatch.setattr(Judge, "_pause", lambda self, seconds: pauses.append(seconds) or pause(self, 0))
    monkeypatch.setenv("JUDGE_BASE_URL", f"http://{serve(busy_endpoint(header, arrivals))}")
    assert (scores(place), len(arrivals), pauses) == ([0.9], 2, [pytest.approx(90, abs=5)])


def test_a_wait_of_hours_is_declined(place, judge, serve, monkeypatch):
    arrivals = []
    monkeypatch.setenv("JUDGE_BASE_URL", f"http://{serve(busy_endpoint(lambda: '7200', arrivals))}")
    assert "more than 600 s" in place.trial("touch done.txt").review.reason
    assert len(arrivals) == 1


def test_the_judge_is_reached_through_a_socks_proxy(place, judge, server, serve, monkeypatch):
    ports = []

    class Socks(BaseRequestHandler):
        def handle(self):
            self.request.recv(64)
            self.request.sendall(b"\5\0")  # No login is needed.
            ports.append(int.from_bytes(self.request.recv(64)[-2:]))
            self.request.sendall(b"\5\0\0\1" + bytes(6))  # Connected.
            with socket.create_connection(server.server_address) as far:
                other = {far: self.request, self.request: far}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65_536):
                    other[source].sendall(data)

    judge.replies = [verdict(0.9)]
    monkeypatch.setenv("all_proxy", f"socks5://{serve(Socks)}")
    assert (scores(place), ports) == ([0.9], [server.server_address[1]])


@pytest.mark.parametrize(("scheme", "reason"), [("socks4", "ALL_PROXY"), ("socks5", "could not be asked")])
def test_an_unusable_proxy_is_a_reason_and_no_crash(place, judge, serve, monkeypatch, scheme, reason):
    class NotSocks(BaseRequestHandler):
        def handle(self):
            self.request.recv(64)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    monkeypatch.setenv("all_proxy", f"{scheme}://me:hunter2hunter2@{serve(NotSocks)}")
    assert reason in place.trial("touch done.txt").review.reason
    assert "hunter2" not in place.stored_text()
