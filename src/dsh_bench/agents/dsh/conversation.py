"""Drives one trial's runtime from boot to the end of its last turn, and answers its questions."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from deepseek_harness.errors import HarnessError, JsonRpcError

from dsh_bench.agents.base import Attempt, Fault, OnActivity, Task
from dsh_bench.agents.dsh.background import BackgroundJobs
from dsh_bench.agents.dsh.client import SandboxedClient
from dsh_bench.agents.dsh.events import TraceBuilder
from dsh_bench.agents.dsh.finish import FinishRule
from dsh_bench.agents.dsh.loading import LoadTracker, failed_rows
from dsh_bench.agents.dsh.waiting import ModelWaits
from dsh_bench.errors import BenchError, Interrupted, Problem, refuse
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.output import TICK_SECONDS, PauseDetector
from dsh_bench.sandbox.sandbox import Sandbox
from dsh_bench.sandbox.threads import unless_stopped
from dsh_bench.settings.model import TargetSpec

log = logging.getLogger(__name__)

DECIDE_YOURSELF = "Nobody is available to answer. Decide for yourself, and go on."


@dataclass(frozen=True)
class BootInfo:
    """What is known of a target's rows before it boots."""

    added_rows: Collection[str] = ()
    optional_rows: Collection[str] = ()
    """DSH's own rows for the web app. The agent works even if one of them fails."""
    left_out: Sequence[str] = ()
    restore_paths: Callable[[str], str] = str
    """Replaces the paths of staged copies in a text by those of the user's own files."""


class Responder:
    """The stand-in for a user, who gives the case's replies and approvals."""

    def __init__(self, task: Task) -> None:
        self._replies, self._approves = iter(task.replies), task.approves

    def respond(self, method: str, request: dict[str, Any]) -> Any:
        """Return the answer to a request from `session.mjs`, or None for any other request."""
        if method == "bench.approval":
            return "allowed-once" if self._approves else "rejected"
        if method == "bench.questions":
            return {"answers": [self._answer(question) for question in request["questions"]]}
        return None

    def _answer(self, question: dict[str, Any]) -> dict[str, Any]:
        if self._approves and (intent := question.get("intent")):  # Such as the review of a plan.
            return {"id": question["id"], "selected": [intent["approve"]]}
        reply = next(self._replies, DECIDE_YOURSELF)
        labels = (option["label"] for option in question.get("options") or ())
        if chosen := [label for label in labels if label.strip().casefold() == reply.strip().casefold()]:
            return {"id": question["id"], "selected": chosen[:1]}
        return {"id": question["id"], "selected": [], "custom": reply}


class DshConversation:
    def __init__(
        self,
        target: str,
        spec: TargetSpec,
        task: Task,
        sandbox: Sandbox,
        redact: Redactor,
        boot_info: BootInfo = BootInfo(),
    ) -> None:
        self._boot_info = boot_info
        self._target, self._spec, self._task, self._sandbox, self._redact = target, spec, task, sandbox, redact
        self._root = str(uuid.uuid4())
        self._builder = TraceBuilder(self._root, redact)
        self._attempt = self._builder.attempt
        self._loading = LoadTracker(self._attempt.reported, self._root, boot_info.added_rows)
        self._rule = FinishRule(self._root)
        self._jobs = BackgroundJobs()
        self._waits = ModelWaits()
        self._deadline = 0.0
        self._idle_since: float | None = None
        self.boot_fault: Fault | None = None
        self._is_shut_down = False
        self._turn_ended = threading.Event()
        self._lock = threading.Lock()
        self._client = SandboxedClient(sandbox, self._on_notification, Responder(task).respond)

    def boot(self, words: Sequence[str], env: Mapping[str, str]) -> None:
        """Start the runtime and open its session. A set-up that cannot work raises a `BenchError`."""
        self._client.launch(words, env)
        self._sandbox.on_exit(self._client.release)
        try:
            unless_stopped(self._open_session, self._sandbox.stop)
        except JsonRpcError as error:
            self._shut_down()
            self._check_plugins()  # A provider whose plugin failed is only reported as unknown.
            hint = _("check the target's provider, model and effort")
            if self._loading.preset_is_broken:
                hint = _("fix the plugin or its row, and list any other files that it needs under `readable`")
            raise refuse(self._target, self._redact(error.message.splitlines()[0]), hint) from None
        except (HarnessError, TimeoutError):
            self._attempt.fault = self.boot_fault = self._crash(Reason("runtime-not-started"))
        self._check_plugins()

    def run(self, on_activity: OnActivity) -> Attempt:
        self._builder.on_activity = on_activity
        self._deadline = time.monotonic() + self._task.timeout_s
        for text in self._task.turns:
            if not (self._attempt.fault or self._attempt.failure):
                self._run_turn(text)
        self._builder.on_activity = lambda _entry, _usage: None
        with self._lock:
            self._attempt.left_running = self._jobs.left_running
            self._discount_idle_time()
        self._shut_down()
        self._check_plugins()
        self._normalize_report()
        return self._attempt

    def _normalize_report(self) -> None:
        """Redact what the runtime reported and take this trial's paths out, so that all trials report the same."""

        def normalize(text: str) -> str:
            return self._redact(self._boot_info.restore_paths(text.replace(self._sandbox.folder, "<sandbox>")))

        reported, loaded = self._attempt.reported, self._attempt.reported.loaded
        reported.system_prompt = reported.system_prompt and normalize(reported.system_prompt)
        reported.not_loaded = [self._with_user_paths(text) for text in reported.not_loaded]
        loaded.text, loaded.plugins = normalize(loaded.text), list(map(self._with_user_paths, loaded.plugins))
        loaded.left_out = [*self._boot_info.left_out, *(row for row, _message in failed_rows(self._client.stderr.text))]

    def _with_user_paths(self, text: str) -> str:
        """Return a runtime's message, redacted and cut, with the paths by which the user knows their files."""
        sandbox = self._sandbox
        places = {sandbox.dsh_home: self._spec.home or "$DSH_HOME", sandbox.home: "~", sandbox.workspace.root: "."}
        for copy, original in places.items():
            text = text.replace(copy, original)
        return self._redact.clip(self._boot_info.restore_paths(text), 1000)

    def _open_session(self) -> None:
        spec = self._spec
        self._client.initialize(
            cwd=self._sandbox.workspace.root,
            provider=spec.provider or "",
            model=spec.model or "",
            reasoning_effort=spec.effort,
            max_tokens=spec.max_tokens,
        )
        try:
            self._client.get_working_directory(self._root)
        except JsonRpcError as error:  # 0.1.5 lacks it, and opens the session with the first prompt.
            if "unknown" not in error.message or "method" not in error.message:
                raise

    def _run_turn(self, text: str) -> None:
        """Send one prompt, and wait until the agent finishes, times out or crashes."""
        with self._lock:  # Or the last turn's end could be taken for this one's.
            self._rule.expect_turn()
            self._discount_idle_time()
            self._turn_ended.clear()
        try:
            prompt = partial(self._client.session_prompt, self._root, [{"type": "text", "text": text}])
            unless_stopped(prompt, self._sandbox.stop)
        except (HarnessError, TimeoutError) as error:
            reason = Reason("runtime-refused-task", problem=str(error).splitlines()[0])
            self._attempt.fault = self._crash(reason)
            return
        pauses = PauseDetector()
        while not self._turn_ended.wait(TICK_SECONDS):
            paused_s = pauses.since_last_tick()
            self._deadline += paused_s
            self._sandbox.paused_s += paused_s
            if self._sandbox.stop.is_set():
                raise Interrupted
            if self._client.lost and not self._turn_ended.is_set():
                self._attempt.fault = self._crash(Reason("runtime-crashed"))
                return
            if not self._review_jobs_if_idle() and time.monotonic() > self._deadline:
                self._time_out(self._task.timeout_s)
                return
        if self._builder.trace.root.finish is None and not self._attempt.fault:
            self._attempt.fault = Fault(Reason("trace-no-end"), "run")

    def _discount_idle_time(self) -> None:
        """Take off the agent's clock the time spent waiting for a command that never woke it."""
        if self._idle_since is not None:
            idle_s, self._idle_since = time.monotonic() - self._idle_since, None
            self._deadline += idle_s
            self._sandbox.paused_s += idle_s

    def _review_jobs_if_idle(self) -> bool:
        """Review the background commands if the agent is idle, and return whether it is.

        An idle agent cannot time out, whatever it has left running.
        """
        with self._lock:
            if not self._rule.finished:
                return False
            self._jobs.review(time.monotonic(), self._deadline)
            self._note_progress()
            return True

    def _note_progress(self) -> None:
        """Track idle time, and end the turn on a fault or once nothing can wake the agent."""
        if not self._rule.finished:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
        may_be_woken = self._jobs.awaited and not self._attempt.failure
        if self._attempt.fault or (self._rule.finished and not may_be_woken):
            self._turn_ended.set()

    def _time_out(self, timeout_s: float) -> None:
        """End the runtime, and record a timeout, or a transient fault if the endpoint took the time."""
        with self._lock:
            outage = self._waits.outage(timeout_s)
        self._shut_down()
        if outage:
            self._attempt.fault = self._attempt.fault or Fault(outage, "transient")
        if not self._attempt.fault:
            self._attempt.time_out(timeout_s)

    def _on_notification(self, method: str, payload: dict[str, Any]) -> None:
        """Handle one notification. It is called on the SDK's reader thread."""
        with self._lock:
            self._dispatch(method, payload)
            self._note_progress()

    def _dispatch(self, method: str, payload: dict[str, Any]) -> None:
        """Pass a notification to each tracker. One of an unknown shape is a fault that stops the run."""
        try:
            self._builder.handle(method, payload)
            self._loading.handle(method, payload)
            self._rule.handle(method, payload)
            self._jobs.handle(method, payload, time.monotonic())
            self._waits.handle(method, payload)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            event = payload.get("event")
            kind = event.get("type") if isinstance(event, dict) else method
            self._attempt.fault = Fault(Reason("trace-unknown-shape", kind=kind, problem=repr(error)), "run")

    def _shut_down(self) -> None:
        """End the runtime, and read the rest of its output."""
        if self._is_shut_down:
            return
        self._is_shut_down = True
        self._sandbox.end_processes()
        self._client.release()
        if said := self._client.stderr.text.strip():
            log.info("%s: DSH said:\n%s", self._target, self._redact(said))

    def _crash(self, reason: Reason) -> Fault:
        """End the runtime, and return a transient fault that carries its stderr."""
        self._shut_down()
        return Fault(reason.with_output(self._client.stderr.text.rstrip()), "transient")

    def _check_plugins(self) -> None:
        """Raise a `BenchError` if a plugin failed. DSH would go on without it, as another agent than was asked for."""
        if self._plugin_errors():
            self._shut_down()
            hint = _("fix the plugin or its row, and list any other files that it needs under `readable`")
            errors = map(self._with_user_paths, self._plugin_errors())
            raise BenchError(*(Problem(self._target, error, hint) for error in errors))

    def _plugin_errors(self) -> list[str]:
        failed = failed_rows(self._client.stderr.text)
        return [error for row, error in failed if row not in self._boot_info.optional_rows]
