"""Confinement does not hinder honest work."""

import os
import subprocess
import sys

import pytest


def virtual_environment(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (next(folder.glob("lib/*/site-packages")) / "installed.py").write_text("print('installed')")
    return folder / "bin/python"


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
