"""What tests use to set up a project and to drive the bench as a user does."""

import contextlib
import gc
import io
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from unittest import mock

import psutil
import pytest
import yaml

import dsh_bench.cli
from dsh_bench import Comparison, Scorecard, i18n
from dsh_bench.agents.base import Attempt, Fault
from dsh_bench.agents.scripted.wire import Reply, stream
from dsh_bench.errors import Exit, Problem
from dsh_bench.reasons import Reason
from dsh_bench.redaction import is_secret_name
from dsh_bench.results.record import now
from dsh_bench.results.scorecard import CaseResult, Trial
from dsh_bench.results.snapshot import Part
from dsh_bench.results.store import new_run_id
from dsh_bench.results.summary import summarize
from dsh_bench.settings.project import Project

REAL_ENVIRONMENT = dict(os.environ)
REPOSITORY = Path(__file__).parent.parent
BENCH = [sys.executable, "-m", "dsh_bench"]
DONE = {"kind": "file-exists", "path": "done.txt"}
NOTHING = {"kind": "file-absent", "path": "never.txt"}
REVIEW = {"criteria": "It is tidy."}
RUBRIC = {"kind": "llm-rubric", "value": "It is polite.", "metric": "manners"}

downloads = pytest.mark.skipif(
    "DSH_BENCH_DOWNLOADS" not in os.environ, reason="downloads a DSH release; set DSH_BENCH_DOWNLOADS=1"
)

_DROPPED = ("DSH_", "DEEPSEEK_", "JUDGE_", "CANDIDATE_", "XDG_", "GITHUB_", "GIT_", "LC_", "BENCH_")
_TARGET_FLAGS = {
    "command": "--agent-cmd",
    "dsh": "--dsh",
    "effort": "--effort",
    "model": "--model",
    "patches": "--patch",
    "systemPrompt": "--system-prompt",
}
_OPTION_FLAGS = {"cases": "--case", "tags": "--tag", "budget_usd": "--budget", "timeout_s": "--timeout"}


class Refused(Exception):
    """The command exited with 2. The text is its problems, one a line."""

    def __init__(self, problems):
        self.problems = [Problem(**problem) for problem in problems]
        super().__init__("\n".join(map(str, self.problems)))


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

    def isolate(self, cache, monkeypatch):
        """Make this the working folder and the home, in an environment with no real key and no hosted model."""
        for name in list(os.environ):
            if name.startswith(_DROPPED) or is_secret_name(name) or name in ("LANGUAGE", "NO_COLOR", "FORCE_COLOR"):
                monkeypatch.delenv(name)
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or each `bench` would compile itself anew.
        own = {
            "HOME": self.home,
            "TMPDIR": self.temp,
            "XDG_CACHE_HOME": cache,  # The runtime's native modules are unpacked once for all tests.
            "DEEPSEEK_BASE_URL": "http://127.0.0.1:9",
            "DSH_TELEMETRY_DISABLED": "1",
            "LANG": "C.UTF-8",
            # Without the folders that hold a DSH of the developer's own.
            "PATH": os.pathsep.join(
                [str(Path(sys.executable).parent), *(p for p in os.get_exec_path() if not Path(p, "dsh").exists())]
            ),
        }
        for name, value in own.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(tempfile, "tempdir", None)
        monkeypatch.chdir(self.root)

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

    def bench(self, *arguments, cwd=None, env=None, interrupt_at=None):
        """The real command line, in this process. Ctrl-C is pressed once stderr shows the text `interrupt_at`."""
        words = ["bench", *map(str, arguments)]
        stdout, stderr = _Output(), _Output(interrupt_at)
        with contextlib.ExitStack() as stack:
            stack.enter_context(contextlib.chdir(cwd or self.root))
            stack.enter_context(mock.patch.multiple(sys, argv=words, stdin=io.StringIO(), stdout=stdout, stderr=stderr))
            if env is not None:
                stack.enter_context(mock.patch.dict(os.environ, env, clear=True))
            # A command changes these three for the rest of its process.
            stack.enter_context(mock.patch("dsh_bench.cli.namespace.enter_user_namespace"))
            stack.enter_context(mock.patch.object(i18n, "_Chosen", type("Chosen", (i18n._Chosen,), {})))
            stack.callback(gc.set_threshold, *gc.get_threshold())
            with pytest.raises(SystemExit) as ending:
                dsh_bench.cli.main()
        return subprocess.CompletedProcess(words, int(ending.value.code or 0), stdout.text, stderr.text)

    def process(self, *arguments, **options):
        """The same in a process of its own, for tests of processes, pipes and start-up."""
        words = [*BENCH, *map(str, arguments)]
        options = {"cwd": self.root, "stdin": subprocess.DEVNULL, "timeout": 180, **options}
        return subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", **options)

    def json(self, *arguments, exit_code=0, **options):
        """What a command prints with --json. Unless 2 is the `exit_code` expected, a refusal raises `Refused`."""
        done = self.bench(*arguments, "--json", **options)
        document = json.loads(done.stdout) if done.returncode == exit_code == 2 else _document(done)
        assert done.returncode == exit_code, done.stderr
        return document

    def runs(self, *arguments):
        """The runs that a command such as `run` or `regrade` stored. Its exit code must be theirs."""
        done = self.bench(*arguments, "--json")
        document = _document(done)
        store = self.project.store
        runs = [store.find(card["runId"], card["suiteId"]) for card in document.get("runs", [document])]
        assert done.returncode == Exit.worst(run.card.exit_code for run in runs), done.stderr
        return runs

    def compare(self, *arguments, suite="demo"):
        """`bench compare`. Its exit code must be the comparison's."""
        done = self.bench("compare", suite, *arguments, "--json")
        comparison = Comparison.model_validate(_document(done))
        assert done.returncode == comparison.exit_code, done.stderr
        return comparison

    def run(self, script=None, *, suite="demo", target=None, flags=None, options=None, **more_options):
        """`bench run`, and the run that it stored. With `script`, that shell script is the agent.

        `flags` are keys of a target, and those without a flag are in bench.yaml for the length of the command.
        `options` are the other flags, which may also be given as keywords: `keep=True`, `cases=["a"]`, `jobs=2`.
        """
        keys = ({} if script is None else {"command": self.agent(script)}) | (flags or {})
        given = {_TARGET_FLAGS[key]: keys.pop(key) for key in list(keys) if key in _TARGET_FLAGS}
        given |= {_OPTION_FLAGS.get(name, f"--{name}"): v for name, v in ((options or {}) | more_options).items()}
        if keys and not target:
            target = "command" if "--agent-cmd" in given else "default"
        with self._target_keys(target, keys):
            return self.runs("run", suite, *_words({"--target": target} | given))[0]

    @contextlib.contextmanager
    def _target_keys(self, name, keys):
        if not keys:
            yield
            return
        file = self.root / "bench.yaml"
        original = file.read_bytes() if file.exists() else None
        settings = yaml.safe_load(original or "{}")
        settings.setdefault("targets", {}).setdefault(name, {}).update(keys)
        self.write(file, settings)
        try:
            yield
        finally:
            if original is None:
                file.unlink()
            else:
                file.write_bytes(original)

    def trial(self, script=None, **keywords):
        """The first trial of such a run."""
        return self.run(script, **keywords).card.cases[0].trials[0]

    def stored_text(self):
        """Everything that runs have stored."""
        files = (path for path in (self.root / ".agent-bench").rglob("*") if path.is_file())
        return "\n".join(path.read_text(errors="replace") for path in files)


class _Output(io.TextIOWrapper):
    def __init__(self, interrupt_at=None):
        super().__init__(io.BytesIO(), encoding="utf-8", write_through=True)
        self._interrupt_at = interrupt_at

    @property
    def text(self):
        return self.buffer.getvalue().decode()

    def write(self, text):
        written = super().write(text)
        if self._interrupt_at and self._interrupt_at in text:
            self._interrupt_at = None  # A second Ctrl-C would end this process.
            signal.raise_signal(signal.SIGINT)
        return written


def _words(flags):
    for flag, value in flags.items():
        if value is True:
            yield flag
        elif value is not None and value is not False:
            for each in value if isinstance(value, list) else [value]:
                yield from (flag, each)


def _document(done):
    """What a command printed with --json, unless it ended in an error."""
    assert done.stdout, done.stderr
    document = json.loads(done.stdout)
    if done.returncode == 2 and document.keys() == {"errors"}:
        raise Refused(document["errors"])
    assert document.keys() != {"errors"}, done.stderr
    return document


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


FINISH = bash("touch done.txt")


def command(run, **keys):
    return {"kind": "command", "run": run, **keys}


def outcomes(card):
    return [case.outcome for case in card.cases]


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    return subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(find):
    """The first true value of `find()`."""
    deadline = time.monotonic() + 60
    while not (found := find()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)
    return found


def until(condition):
    """A shell line that waits for a condition. The trial's timeout is its deadline."""
    return f"until {condition}; do sleep 0.01; done"


def go_file(place):
    """A signal for a sandbox. It lies in a toolchain's folder, which every trial can see."""
    (place.home / ".local/lib").mkdir(parents=True, exist_ok=True)
    return place.home / ".local/lib/go"


def stopped_run(place, arguments=""):
    """A run of two cases that was stopped in the second. `arguments` are for its agent."""
    place.case("a")
    place.case("b", setup=until(f"test -e {go_file(place)}"))
    place.json(
        "run", "demo", "--agent-cmd", place.agent("touch done.txt") + arguments, interrupt_at="PASS", exit_code=130
    )
    go_file(place).touch()
    run = place.project.store.find("latest")
    assert outcomes(run.card) == ["pass", "not-run"]
    return run


def played(place, suite, way):
    """A run in which a shell script does each case's `solution` or `mistake`, as the scripted model would."""
    script = "case $BENCH_CASE_ID in\n"
    for case in dsh_bench.load_suite(suite).cases:
        play, copy = getattr(case, way), place.base / "plays" / case.id
        copy.mkdir(parents=True)
        if play.files:
            play.files.copy_to(str(copy))
        lines = [
            f"[ $BENCH_TURN = {len(case.turns)} ] || exit 0",
            shlex.join(["rm", "-rf", *play.script.delete]),
            f"cp -R {copy}/. .",
            *(f"({line}) >&2" for line in play.script.run),
            shlex.join(["printf", "%s", play.script.answer]),
        ]
        script += "\n".join([f"{case.id})", *lines, ";;\n"])
    # The copy of a `readable` folder would have other line ends.
    return place.run(f"{script}esac", suite=suite, flags={"writable": [str(place.base / "plays")]})


def file_check(kind, path="out.txt", **keys):
    return {"kind": f"file-{kind}", "path": path, **keys}


def passed(trial):
    return [result.passed for result in trial.assertions]


class Agents:
    """Targets `old` and `new`. Each does the work on its nth call if the nth letter of its plan is P."""

    def __init__(self, place):
        self.place, self.state = place, place.base / "state"
        script = f"""cd {self.state}; echo $1 >> calls; n=$(grep -c $1 calls); letter=$(cut -c$n $1); cd "$OLDPWD"
case $letter in P) touch done.txt;; E) exit 9;; esac; echo $1"""
        place.agent(script)
        targets = {name: {"command": f"./agent.sh {name}", "writable": [str(self.state)]} for name in ("old", "new")}
        place.write("bench.yaml", {"targets": targets})
        place.case()
        self.state.mkdir()

    def plan(self, old, new):
        for name, letters in (("old", old), ("new", new)):
            (self.state / name).write_text(letters + letters[-1] * 99)

    def run_both(self, old, new):
        self.plan(old, new)
        for name in ("old", "new"):
            self.place.run(target=name)

    @property
    def calls(self):
        return (self.state / "calls").read_text().split()


def follow(model, scripts):
    """Each session follows the replies listed for the first word in `scripts` that its task holds."""

    def answer(request):
        replies = next(replies for word, replies in scripts.items() if word in request.task)
        reply = (replies[request.step :] or [Reply("Done.")])[0]
        return reply(request) if callable(reply) else reply

    model.answer = answer


def in_order(first, second):
    """Two replies for `follow`. The second is held back until the first has been sent."""
    was_sent = threading.Event()

    def send(request):
        yield from stream(request, first)
        was_sent.set()

    def hold(request):
        assert was_sent.wait(60)
        return second(request) if callable(second) else second

    return send, hold


def sent(model):
    return json.dumps([request.body for request in model.requests], ensure_ascii=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def verdict(score, reason="fine", **more):
    return Reply(json.dumps({"score": score, "reason": reason, **more}))


def set_part(card, name, value, path=None):
    """Change a setting in a scorecard's JSON."""
    parts = card["setup"]["snapshot"]["parts"]
    parts[:] = [*(part for part in parts if part["name"] != name), Part.setting(name, value, path).model_dump()]


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "work", "--allow-empty")


def clone(place, *options):
    """A shallow clone of the project, beside it."""
    git(place.base, "clone", "-q", "--depth", "1", *options, place.root.as_uri(), "clone")
    return place.base / "clone"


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
        setup={"target": "default"},
        summary=summarize(results),
        cases=results,
    )


# What the command line cannot arrange. Nothing else in these tests reaches into the runner or an agent's class.


def set_retry_pauses(monkeypatch, *seconds):
    """A passing fault is retried once after each of these pauses. An outage has the same pauses."""
    monkeypatch.setattr("dsh_bench.agents.retrying.RETRY_PAUSES_SECONDS", seconds)
    if seconds:
        monkeypatch.setattr("dsh_bench.agents.retrying.OUTAGE_PAUSES_SECONDS", seconds)


def skip_inspection(monkeypatch):
    """Save the boot in which the bench asks a target with patches, plugins or a home what it has loaded."""
    monkeypatch.setattr("dsh_bench.runner.plans.has_parts_to_load", lambda _snapshot: False)


def inject_faults(monkeypatch, *faults):
    """A command agent's attempts end with these faults in turn. Returns those still to come.

    Each is `(reason, scope)`, `(reason, scope, outage)`, or None for an attempt that goes well. An attempt with a fault
    leaves the file `spoilt` behind, and one without leaves `done.txt`.
    """
    coming = list(faults)

    def attempt(self, *_arguments):
        fault = coming.pop(0) if coming else None
        Path(self.sandbox.workspace.root, "spoilt" if fault else "done.txt").touch(exist_ok=False)
        return Attempt(fault=Fault(Reason.text(fault[0]), *fault[1:]) if fault else None)

    monkeypatch.setattr("dsh_bench.agents.command._Process.run", attempt)
    return coming
