"""What tests use to set up a project and to drive the bench as a user does."""

import json
import subprocess
import sys
from pathlib import Path

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.documents.schema import validate
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import CaseResult, Scorecard, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.store import new_run_id
from dsh_bench.results.summary import summarize
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.workflows.request import RunRequest
from dsh_bench.workflows.run import run
from dsh_bench.workflows.workbench import LaneOptions

REPOSITORY = Path(__file__).parent.parent
BENCH = [sys.executable, "-m", "dsh_bench"]
DONE = {"kind": "file-exists", "path": "done.txt"}


class Place:
    """A project, with a home and a temp folder beside it."""

    def __init__(self, base):
        self.base = base
        self.root, self.home, self.temp = base / "project", base / "home", base / "temp"
        for folder in (self.root, self.home, self.temp):
            folder.mkdir()

    @property
    def project(self):
        return Project.open(self.root)

    def write(self, path, content, mode=None):
        """Bytes and text are written as they are, and anything else as JSON, which is also YAML."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        if mode:
            file.chmod(mode)
        return file

    def case(self, case_id="one", assertions=(DONE,), *, suite="demo", files=None, **keys):
        """`files` are relative to the case's folder, such as fixture/a.txt."""
        folder = f"benchmarks/{suite}/{case_id}"
        document = {"id": case_id, "task": f"Do {case_id}.", "assertions": list(assertions), **keys}
        self.write(f"{folder}/case.json", document)
        for path, content in (files or {}).items():
            self.write(f"{folder}/{path}", content)
        return self.root / folder

    def agent(self, script, name="agent.sh"):
        """A shell script as an agent. Returns its command."""
        return str(self.write(name, f"#!/bin/sh\n{script}\n", 0o755))

    def bench(self, *arguments, **options):
        """The real command, in a process of its own."""
        words = [*BENCH, *map(str, arguments)]
        options = {"cwd": self.root, "stdin": subprocess.DEVNULL, "timeout": 180, **options}
        return subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", **options)

    def json(self, *arguments, exit_code=0):
        done = self.bench(*arguments, "--json")
        assert done.returncode == exit_code, done.stderr
        return json.loads(done.stdout)

    def run(self, script=None, *, suite="demo", target=None, flags=None, options=None, emit=None, **request):
        """One run in this process, which is quicker. With `script`, that shell script is the agent."""
        flags = {"command": self.agent(script), **(flags or {})} if script is not None else flags or {}
        request = RunRequest(
            suites=[suite],
            targets=[target] if target else [],
            flags=validate(TargetSpec, flags, "flags"),
            options=LaneOptions(**(options or {})),
            **request,
        )
        return run(self.project, request, emit or (lambda event: None)).runs[0]

    def trial(self, script=None, **keywords):
        """The first trial of such a run."""
        return self.run(script, **keywords).card.cases[0].trials[0]

    def stored_text(self):
        """Everything that runs have stored."""
        files = (path for path in (self.root / ".agent-bench").rglob("*") if path.is_file())
        return "\n".join(path.read_text(errors="replace") for path in files)


class LoopbackModel:
    """Records its requests. It answers with `answer(request)`, which by default follows `replies`."""

    key = "loopback-key-0123456789"

    def __init__(self, server):
        self.requests = []
        self.replies = []
        self.answer = lambda request: (self.replies[request.step :] or [Reply("Done.")])[0]
        self.url = server.mount(self._handle)

    def _handle(self, request):
        self.requests.append(request)
        return self.answer(request)


def bash(command, **arguments):
    return Reply(calls=[("bash", {"description": "Run it", "command": command, **arguments})])


def tool(name, /, **arguments):
    return Reply(calls=[(name, arguments)])


def scorecard(**cases):
    """A finished run. Each case's trials are letters: P passed, F failed and E measured nothing."""
    outcomes = {"P": "pass", "F": "fail", "E": "error"}
    results = [
        CaseResult(
            id=name, fingerprint="same", trials=[Trial(number=n, outcome=outcomes[o]) for n, o in enumerate(letters, 1)]
        )
        for name, letters in cases.items()
    ]
    return Scorecard(
        run_id=new_run_id(),
        suite_id="demo",
        started_at=now(),
        finished_at=now(),
        complete=True,
        setup=Setup(target="default"),
        summary=summarize(results),
        cases=results,
    )
