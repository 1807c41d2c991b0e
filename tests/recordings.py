"""Using again what the real DSH runtime has done, since each boot takes more than a second.

The stored recordings are of the trials that scripts/record_dsh_events.py describes.
"""

import copy
import json
import shutil
import tempfile
import threading
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from dsh_bench.agents.dsh.agent import DshAgent
from dsh_bench.agents.dsh.events import TraceBuilder
from dsh_bench.redaction import Redactor

FOLDER = Path(__file__).parent / "agents/recordings"
RELEASE_FILE = FOLDER / "release.txt"
ROOT = "root"
"""The id of each recording's root session."""


def notifications(name):
    """Each one's method and payload."""
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_text().splitlines()]


def kind_of(method, payload):
    """An event's type, or another notification's method."""
    return payload["event"]["type"] if method == "session.event" else method


def attempt_of(name):
    """What the bench makes of a whole recording."""
    builder = TraceBuilder(ROOT, Redactor([]))
    for method, payload in notifications(name):
        builder.handle(method, payload)
    return builder.attempt


def replay_repeats(monkeypatch, folder):
    """For a model that always does the same with the same agent and case. The files are kept in `folder`.

    Returns what has been played. Once that is cleared, each agent really runs again.
    """
    start, played, playing = DshAgent.start, {}, threading.Lock()

    def run(agent, sandbox, task, on_activity):
        key = agent._stage.snapshot.id, task.case_id, task.turns
        with playing:
            if key in played:
                _copy_work(played[key].files, sandbox.workspace.root)
            else:
                attempt = start(agent, sandbox, task).run(on_activity)
                played[key] = SimpleNamespace(attempt=attempt, files=tempfile.mkdtemp(dir=folder))
                _copy_work(sandbox.workspace.root, played[key].files)
            return copy.deepcopy(played[key].attempt)

    def start_when_run(agent, sandbox, task):
        if not task.turns:  # It is asked only whether it boots.
            return start(agent, sandbox, task)
        return SimpleNamespace(boot_fault=None, run=partial(run, agent, sandbox, task))

    monkeypatch.setattr(DshAgent, "start", start_when_run)
    return played


def _copy_work(source, to):
    shutil.copytree(source, to, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
