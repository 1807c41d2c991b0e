"""The scripted model reproduces any solution exactly, through DSH's own tools."""

import os
import shutil
from pathlib import Path

import pytest
from support import DONE

from dsh_bench.agents.base import Play, Script, Task
from dsh_bench.agents.scripted.player import Player
from dsh_bench.agents.scripted.wire import Request


def described(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def as_on_windows(place):
    """A patch with which DSH offers `pwsh` in place of `bash`."""
    disabled = {"bash-sandbox": True, "tool-bash": True, "pwsh-sandbox": False, "tool-pwsh": False}
    rows = [{"id": row, "disabled": value} for row, value in disabled.items()]
    return {"patches": [str(place.write("windows.yml", rows))]}


def test_the_shell_is_the_one_on_offer():
    pwsh = {"name": "pwsh", "input_schema": {"properties": {"command": {}, "description": {}}}}
    player = Player(Task("one", ("Do it.",), 60, Play(None, Script())))
    reply = player(Request("/v1/messages", "", {"messages": [], "tools": [pwsh]}))
    assert reply.calls == [("pwsh", {"description": "List the files", "command": "Get-ChildItem -Name"})]


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_every_kind_of_file_is_played_exactly(place, runtime, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    fixture = {
        "edited.txt": "old\n",
        "long.txt": "line\n" * 5000,
        "was-crlf.txt": "a\r\nb\r\n",
        "was-empty.txt": "",
        "was-a-file": "x",
        "was-a-folder/inner.txt": "x",
        "gone.txt": "x",
        "redone/old.txt": "x",
        "redone/again.txt": "x",
    }
    solution = {
        "edited.txt": "no newline at the end 中文",
        "long.txt": "short\n",
        "was-crlf.txt": "a\nb\n",
        "was-empty.txt": "full\n",
        "was-a-file/inner.txt": "y",
        "was-a-folder": "y",
        "redone/again.txt": "y",
        "crlf.txt": "\ufeffa\r\nb\r\n",
        "binary.dat": bytes(range(256)) * 400,
        "empty.txt": "",
        "odd [1]/it's \u2019 $HOME.dat": b"\0",
        "deep/er/it's a -file $HOME.txt": "nested\n",
        "~/tilde.txt": "y",
        "run.sh": "#!/bin/sh\necho ran\n",
        "done.txt": "",
    }
    files = {f"fixture/{path}": data for path, data in fixture.items()}
    files |= {f"solution/{path}": data for path, data in solution.items()}
    script = {"delete": ["gone.txt", "redone", "was-a-file"], "answer": "All there."}
    folder = place.case(files=files, task=["Listen.", "Now do it."], solution=script)
    (folder / "solution/run.sh").chmod(0o755)
    (folder / "solution/link").symlink_to("run.sh")

    run = place.run(target="scripted", keep=True, flags=as_on_windows(place) if shell == "pwsh" else None)

    trial = run.card.cases[0].trials[0]
    assert (trial.outcome, trial.answer) == ("pass", "All there.")
    assert {entry.tool for entry in run.artifacts("one", 1).trace.entries if entry.tool} == {shell, "read", "write"}
    assert described(Path(trial.sandbox_dir)) == described(folder / "solution")


def test_sloppy_plays_a_mistake_where_a_case_has_one(place, runtime):
    place.case("a", files={"solution/done.txt": ""})
    place.case("b", [DONE], files={"solution/done.txt": ""}, mistake={"answer": "Oops."})
    card = place.run(target="scripted-sloppy").card
    assert [(case.outcome, case.trials[0].answer == "Oops.") for case in card.cases] == [
        ("fail", False),
        ("fail", True),
    ]
