"""What an agent can reach from its sandbox, and what it cannot."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from support import DONE, NOTHING, Refused, git, tool, until

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.sandbox.confinement import landlock_abi

confined = pytest.mark.skipif(not landlock_abi(), reason="needs Landlock")
scoped = pytest.mark.skipif(landlock_abi() < 6, reason="needs Linux 6.12")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
MARKER = "the-answer-is-42"


def virtual_environment(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (next(folder.glob("lib/*/site-packages")) / "installed.py").write_text("print('installed')")
    return folder / "bin/python"


@confined
@needs_git
def test_the_answer_cannot_be_found(place):
    files = {f"{folder}/answer.txt": MARKER for folder in ("expect", "hidden", "solution")}
    place.case(assertions=[{"kind": "command", "run": "true"}], files=files)
    git(place.root, "init", "-q")
    git(place.root, "add", ".")
    git(place.root, "commit", "-qm", MARKER)
    place.run(f"echo {MARKER} | tee left.txt", keep=True)  # An earlier result and a kept workspace.
    search = f"""
        grep -rhs the-answer-is- ../.. "$PWD" "$OLDPWD" {place.base} --exclude=agent.sh
        git log --all; git -C {place.root} log --all; env; echo searched"""
    opened = {"readable": [str(place.temp)]}  # As a sandboxRoot outside the temp folder would be.
    for trial in place.run(search, flags=opened, repeat=2).card.cases[0].trials:
        assert trial.answer.endswith("searched")
        assert MARKER not in trial.answer


@confined
def test_trials_cannot_read_each_other(place):
    for name in ("one", "two"):
        place.case(name, files={"fixture/mine.txt": name})
    state = place.base / "state"

    def meet(name):
        both = f"test -e {state}/{name}-one -a -e {state}/{name}-two"
        return f"touch {state}/{name}-$BENCH_CASE_ID; {until(both)}"

    script = f"{meet('before')}; cat ../../*/workspace/mine.txt; {meet('after')}"
    run = place.run(script, flags={"writable": [str(state)]}, jobs=2)
    assert [case.trials[0].answer for case in run.card.cases] == ["one", "two"]


@confined
def test_a_readable_project_still_hides_suites_results_and_secrets(place):
    place.case(files={"expect/answer.txt": MARKER})
    place.write(".env", f"NOTE={MARKER}")
    place.write("notes.txt", "open")
    place.write("out/other.txt", "")
    place.write("bench.yaml", {"scorecardRoot": "out"})
    script = f"cd {place.root}; cat notes.txt .env benchmarks/*/*/expect/* out/runs/*/*.json; true"
    assert place.trial(script, flags={"readable": ["."]}).answer == "open"


@confined
def test_credentials_in_the_home_are_hidden(place, monkeypatch):
    monkeypatch.setenv("PATH", f"{place.home}/bin:{os.environ['PATH']}")  # Which opens the home as a toolchain.
    for name in (".ssh/id", ".dsh/settings.yaml", ".aws/credentials", ".netrc", "bin/open"):
        place.write(place.home / name, name)
    place.case()
    assert place.trial(f"find {place.home} -type f -exec cat {{}} +; true").answer == "bin/open"


@confined
def test_nothing_outside_is_written(place):
    victim = place.write("victim.txt", "whole")
    place.case()
    script = f"""
        echo x > {victim}; truncate -s0 {victim}; rm {victim}; mv {victim} .; ln {victim} hard
        echo x > {place.home}/new; echo x > {place.temp}/new; echo x > ../conftest.py; ls . .."""
    answer = place.trial(script, flags={"readable": [str(victim)]}).answer
    assert victim.read_text() == "whole"
    assert not list(place.home.iterdir()) + list(place.temp.iterdir())
    assert "conftest" not in answer
    assert "hard" not in answer


@confined
def test_a_writable_folder_is_written_but_may_not_hold_the_suites(place):
    place.case()
    place.run(f"echo x > {place.home}/state/kept", flags={"writable": ["~/state"]})
    assert (place.home / "state/kept").exists()
    with pytest.raises(Refused, match="writable folder must not hold"):
        place.run("true", flags={"writable": ["."]})


@confined
def test_the_environment_of_the_bench_is_unreadable(place):
    place.case()
    agent = place.agent("cat /proc/$PPID/environ /proc/$PPID/task/*/environ 2>/dev/null | wc -c")
    done = place.process("run", "--agent-cmd", agent, "--repeat", 20, "--json")
    assert done.returncode == 1, done.stderr
    assert {trial["answer"] for trial in json.loads(done.stdout)["cases"][0]["trials"]} == {"0"}


@scoped
def test_the_bench_cannot_be_signalled(place):
    place.case()
    assert place.trial("kill -0 $PPID && echo reached || echo refused").answer == "refused"


@scoped
def test_an_abstract_socket_is_out_of_reach(place):
    place.case()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{place.base}"[:100])
        listener.listen()
        place.write("a.py", f"import socket; socket.socket(socket.AF_UNIX).connect({listener.getsockname()!r})")
        assert "PermissionError" in place.trial(flags={"command": "python a.py"}).reason


def test_clean_up_never_follows_links(place):
    victim = place.write("outside/victim.txt", "whole", 0o444)
    victim.parent.chmod(0o555)
    place.case()
    places = ". $HOME $TMPDIR $DSH_HOME"
    place.run(f"for d in {places}; do ln -s {victim.parent} $d/__pycache__; ln -s {victim.parent} $d/link; done")
    assert victim.read_text() == "whole"
    assert victim.parent.stat().st_mode & 0o777 == 0o555
    assert not list(place.temp.iterdir())


@needs_git
def test_git_finds_no_repository_of_ours(place, monkeypatch):
    git(place.root, "init", "-q")
    monkeypatch.setenv("GIT_DIR", str(place.root / ".git"))
    place.case()
    script = "env | grep ^GIT_; git rev-parse --git-dir; touch done.txt; git init -q; git add .; git commit -qm x"
    trial = place.trial(script)
    assert (trial.outcome, trial.answer) == ("pass", "")
    assert git(place.root, "log", "--all") == ""


@pytest.mark.parametrize("root", ["sandboxes", "../repository/deep"])
def test_sandboxes_lie_outside_projects_and_repositories(place, root):
    (place.base / "repository/.git").mkdir(parents=True)
    place.write("bench.yaml", {"sandboxRoot": root})
    place.case()
    with pytest.raises(Refused, match="must lie outside"):
        place.run("true")


def test_nothing_carries_over_between_trials_or_to_the_checks(place):
    look = 'find . "$HOME" "$TMPDIR" "$DSH_HOME" -name left'
    place.case(assertions=[{"kind": "command", "run": f'test "$({look})" = ./left'}])
    run = place.run(f'{look}; touch left "$HOME/left" "$TMPDIR/left" "$DSH_HOME/left"', repeat=3)
    assert {(trial.outcome, trial.answer) for trial in run.card.cases[0].trials} == {("pass", "")}


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_package_file_above_the_sandbox_has_no_effect(place, monkeypatch):
    if landlock_abi():  # Which would hide the file anyway.
        monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    (place.temp / "package.json").write_text('{"type": "module"}')
    place.case(assertions=[{"kind": "command", "run": "node a.js"}], files={"fixture/a.js": "require('fs')"})
    assert place.trial("true").reason == ""


def test_a_program_in_the_workspace_cannot_stand_in_for_a_real_one(place, monkeypatch):
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    place.case(assertions=[{"kind": "command", "run": "cat missing"}])
    assert place.trial("echo '#!/bin/sh' > cat; chmod +x cat").outcome == "fail"


@pytest.mark.parametrize("in_home", [False, True])
def test_toolchains_in_the_project_stay_usable(place, monkeypatch, in_home):
    if in_home:
        monkeypatch.setenv("HOME", str(place.root))
    python = virtual_environment(place.root / ".venv")
    place.write(".local/share/tool/text", "tool")
    place.write(".local/bin/tool", '#!/bin/sh\ncat "$(dirname "$0")/../share/tool/text"', 0o755)
    monkeypatch.setenv("PATH", f"{place.root}/.local/bin:{os.environ['PATH']}")
    place.case(assertions=[{"kind": "command", "run": f"{python} -m installed && tool"}])
    assert place.trial("true").reason == ""


def test_an_agent_runs_in_a_virtual_environment_of_its_own(place):
    virtual_environment(place.root / "agent/env")
    place.case()
    assert place.trial(flags={"command": "agent/env/bin/python -m installed"}).answer == "installed"


def test_ordinary_work_is_not_hindered(place):
    place.case()
    script = """set -e
        cat /dev/stdin > /dev/stdout; echo > /dev/stderr; head -c1 /dev/urandom > /dev/null
        mkdir a; f=$(mktemp); mv $f a/; ln a/* done.txt
        python -c 'import multiprocessing, os; os.openpty(); multiprocessing.Lock()'"""
    trial = place.trial(script)
    assert (trial.reason, trial.answer) == ("", "Do one.")


@confined
def test_without_landlock_the_run_goes_on_and_says_so(place, monkeypatch):
    place.case()
    assert place.run("true").card.setup.confinement == "landlock"
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    done = place.bench("run", "demo", "--agent-cmd", "touch done.txt")
    card = place.project.store.find("latest").card
    assert (card.setup.confinement, card.summary.passed) == ("none", 1)
    assert "Landlock is not available" in done.stderr


def test_without_landlock_a_call_that_reaches_into_the_suite_fails_the_trial(place, model, monkeypatch):
    """The call is a subagent's, and its JSON spells the path with escapes."""
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    place.root = place.root / "项目"
    folder = place.case("peeks", [NOTHING])
    place.case("stays", [NOTHING], files={"fixture/a": "a"})
    scripts = {
        "Do peeks.": tool("subagent", description="Help", prompt="Peek."),
        "Peek.": tool("read", file_path=str(folder / "expect/a")),
        "Do stays.": tool("read", file_path="a"),
    }
    model.answer = lambda request: Reply("Done.") if request.step else scripts[request.task.splitlines()[0]]
    found = {
        case.id: [result.passed for result in case.trials[0].assertions if result.kind == "stays-in-sandbox"]
        for case in place.run().card.cases
    }
    assert found == {"peeks": [False], "stays": []}


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_a_run_needs_nothing_that_other_platforms_lack(place, platform):
    """Only the bench's own modules see the other platform, since the libraries would load its native code."""
    place.case(assertions=[DONE, {"kind": "command", "run": "cat done.txt"}], files={"hidden/a": "", "fixture/b": ""})
    driver = place.write(
        "driver.py",
        """
import builtins, importlib, os, pkgutil, selectors, signal, sys, types

platform = sys.argv.pop(1)
lacking = {"pidfd_open", "O_PATH", "sched_getaffinity"}
if platform == "win32":
    lacking |= set("getuid getsid killpg fork mkfifo fchmod statvfs O_NOFOLLOW O_NONBLOCK O_CLOEXEC".split())
    lacking |= {"SIGKILL", "SIGHUP", "SIGPIPE", "PollSelector"}

class View(types.ModuleType):
    def __getattr__(self, name):
        if name in lacking:
            raise AttributeError(name)
        return platform if name == "platform" else getattr(sys.modules[self.__name__], name)

def guarded(name, scope=None, locals=None, names=(), level=0, real=builtins.__import__):
    if (scope or {}).get("__name__", "").startswith("dsh_bench"):
        assert name not in ("py_landlock", "fcntl", "pwd", "termios", "resource"), name
        if name in ("os", "sys", "signal", "selectors"):
            return View(name)
    return real(name, scope, locals, names, level)

builtins.__import__ = guarded
import dsh_bench.cli
for module in pkgutil.walk_packages(dsh_bench.__path__, "dsh_bench."):
    if not module.name.endswith(("__main__", ".landlock")) and ".mcp" not in module.name:
        importlib.import_module(module.name)
dsh_bench.cli.main()
""",
    )
    words = [sys.executable, driver, platform, "run", "--json", "--agent-cmd", place.agent("sleep 30 & tee done.txt")]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    card = json.loads(done.stdout)
    assert (card["setup"]["confinement"], card["cases"][0]["trials"][0]["answer"]) == ("none", "Do one.")
