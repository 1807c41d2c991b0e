"""Adapts the SDK's client, so that its runtime starts in our sandbox and its memory is bounded."""

import contextlib
import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from deepseek_harness import HarnessClient, HarnessConfig

from dsh_bench.sandbox.output import Capture
from dsh_bench.sandbox.sandbox import Sandbox

_METHOD_NOT_FOUND = -32601

Listener = Callable[[str, dict[str, Any]], Any]


class SandboxedClient(HarnessClient):
    """A client that starts the runtime in a sandbox, and passes each notification straight on.

    The stock client copies our whole environment, secrets included, shares our process group, and queues every
    notification. It has no hook for these, which is why the SDK's version is pinned.
    """

    def __init__(self, sandbox: Sandbox, on_notification: Listener, on_request: Listener) -> None:
        """Make a client. `on_request` returns the answer to a request, or None if it has none."""
        super().__init__(HarnessConfig(initialize_timeout_seconds=120, request_timeout_seconds=120))
        self._sandbox = sandbox
        self._on_notification = on_notification
        self._on_request = on_request
        self.stderr = Capture()

    def launch(self, words: Sequence[str], env: Mapping[str, str]) -> None:
        # Not in the workspace: DSH would load a fixture's .env as its own settings.
        self._proc = self._process = self._sandbox.spawn(
            words, env, cwd=self._sandbox.folder, stdin=subprocess.PIPE, encoding="utf-8", errors="replace", bufsize=1
        )
        self._start_reader_thread()
        self._start_stderr_thread()

    @property
    def lost(self) -> bool:
        """Whether the runtime has ended, and all of its output has been read."""
        return not (self._reader_thread and self._reader_thread.is_alive())

    def release(self) -> None:
        """Close the runtime's pipes. Call it once the sandbox has ended the runtime."""
        readers = [(self._reader_thread, self._process.stdout), (self._stderr_thread, self._process.stderr)]
        for reader, stream in readers:
            if reader and stream:
                reader.join(1)
                if not reader.is_alive():
                    stream.close()
        with contextlib.suppress(OSError):
            if self._process.stdin:
                self._process.stdin.close()

    def _reader_loop(self) -> None:
        """Read the runtime's messages, skipping any text that a plugin printed before one on the same line."""
        try:
            for line in self._process.stdout or ():
                try:
                    message = json.loads(line[max(line.find('{"jsonrpc"'), 0) :])
                except ValueError:
                    continue
                self._handle_message(message)
        except BaseException as error:
            self._fail_waiters(error)
        finally:
            self._fail_waiters(self._runtime_closed_error("DeepSeek Harness runtime stdout closed"))

    def _stderr_loop(self) -> None:
        if self._process.stderr:
            self.stderr.read_all(self._process.stderr)

    def _handle_message(self, message: object) -> None:
        if not isinstance(message, dict) or "method" not in message:
            super()._handle_message(message)
        elif "id" not in message:
            self._on_notification(message["method"], message.get("params") or {})
        elif (answer := self._on_request(message["method"], message.get("params") or {})) is not None:
            self.respond(message["id"], answer)
        else:  # It would otherwise wait for ever.
            self.respond_error(message["id"], code=_METHOD_NOT_FOUND, message="nobody is there to answer")
