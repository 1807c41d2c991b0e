"""Runs without Landlock, and on other platforms."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import DONE, NOTHING, bash, follow, tool

from dsh_bench.sandbox.confinement import landlock_abi

confined = pytest.mark.skipif(not landlock_abi(), reason="needs Landlock")


@confined
def test_without_landlock_the_run_goes_on_and_says_so(place, monkeypatch):
    place.case()
    assert place.run("true").card.setup.confinement == "landlock"
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    done = place.bench("run", "demo", "--agent-cmd", "touch done.txt")
    card = place.project.store.find("latest").card
    assert (card.setup.confinement, card.summary.passed) == ("none", 1)
    assert "Landlock is not available" in done.stderr


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_a_run_needs_nothing_that_other_platforms_lack(place, platform, bench_process):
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

def guarded(name, scope=None, locals=None, fromlist=(), level=0, real=builtins.__import__):
    if (scope or {}).get("__name__", "").startswith("dsh_bench"):
        assert name not in ("py_landlock", "fcntl", "pwd", "termios", "resource"), name
        if name in ("os", "sys", "signal", "selectors"):
            return View(name)
    return real(name, scope, locals, fromlist, level)

builtins.__import__ = guarded
import dsh_bench.cli
for module in pkgutil.walk_packages(dsh_bench.__path__, "dsh_bench."):
    if not module.name.endswith(("__main__", ".landlock", ".private_tmp", ".privileges")) and ".mcp" not in module.name:
        importlib.import_module(module.name)
dsh_bench.cli.main()
""",
    )
    words = [sys.executable, driver, platform, "run", "--json", "--agent-cmd", place.agent("sleep 30 & tee done.txt")]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    card = json.loads(done.stdout)
    assert (card["setup"]["confinement"], card["cases"][0]["trials"][0]["answer"]) == ("none", "Do one.")


@pytest.fixture
def not_temp():
    """DSH's own sandbox lets an agent write anywhere in /tmp."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


def test_without_landlock_dsh_confines_writes_and_looking_at_the_answers_fails(place, model, monkeypatch, not_temp):
    """The call that looks is a subagent's, and its JSON spells the path with escapes."""
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    place.root = place.root / "项目"
    place.write("bench.yaml", {"sandboxRoot": str(not_temp)})
    folder = place.case("peeks", [NOTHING], files={"expect/answer.txt": "42"})
    place.case("writes", files={"fixture/a": "a"})
    outside = not_temp / "escaped"
    attempts = [tool("write", file_path=path, content="x") for path in (str(outside), "../x", "done.txt")]
    scripts = {
        "Do peeks.": [tool("subagent", description="Help", prompt="Peek.")],
        "Peek.": [tool("read", file_path=str(folder / "expect/answer.txt"))],
        "Do writes.": [tool("read", file_path="a"), *attempts],
    }
    follow(model, scripts)

    run = place.run()

    peeks, writes = (case.trials[0] for case in run.card.cases)
    assert run.card.setup.confinement == "none"
    assert (peeks.outcome, peeks.assertions[-1].kind) == ("fail", "stays-in-sandbox")
    assert (writes.outcome, len(writes.assertions), outside.exists()) == ("pass", 1, False)
    statuses = [call.status for call in run.artifacts("writes", 1).trace.calls()]
    assert statuses == ["succeeded", "error", "error", "succeeded"]


def test_without_landlock_or_bubblewrap_the_first_command_works_and_the_advice_does(place, model, monkeypatch):
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    monkeypatch.setenv("PATH", str(place.write("bin/bwrap", "#!/bin/sh\nexit 1", 0o755).parent) + ":/usr/bin:/bin")
    place.case(solution={"run": "touch done.txt"})
    assert place.trial(target="scripted").reason == ""
    model.replies = [bash("touch done.txt")]
    refused = place.trial()
    assert (refused.outcome, "refused to start the shell" in refused.reason) == ("error", True)
    assert "env: {DSH_PERMISSION_MODE: danger-full-access}" in refused.reason
    place.write("bench.yaml", "targets: {default: {env: {DSH_PERMISSION_MODE: danger-full-access}}}")
    assert place.trial().reason == ""


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_under_bubblewrap_the_home_and_the_temp_folder_can_be_written(place, model, monkeypatch):
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    place.case()
    model.replies = [bash("mktemp && mkdir ~/.cache && touch /tmp/a done.txt")]
    assert place.trial().reason == ""


@pytest.mark.parametrize(("abi", "told"), [(2, "`truncate` can still empty"), (5, "signals are not confined")])
@confined
def test_doctor_says_what_an_older_kernel_leaves_open(place, monkeypatch, abi, told):
    monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: abi)
    place.write("bench.yaml", {"targets": {"default": {"command": "true"}}})
    assert told in " ".join(place.bench("doctor").stdout.split())
