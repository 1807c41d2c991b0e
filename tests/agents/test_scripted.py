"""The scripted model reproduces any solution exactly, through DSH's own tools."""

import os
from pathlib import Path

import pytest
from support import DONE


def described(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


@pytest.mark.slow
def test_every_kind_of_file_is_played_exactly(place):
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

    trial = place.trial(target="scripted", keep=True)

    assert (trial.outcome, trial.answer) == ("pass", "All there.")
    assert described(Path(trial.sandbox_dir)) == described(folder / "solution")


@pytest.mark.slow
def test_sloppy_plays_a_mistake_where_a_case_has_one(place):
    place.case("a", files={"solution/done.txt": ""})
    place.case("b", [DONE], files={"solution/done.txt": ""}, mistake={"answer": "Oops."})
    card = place.run(target="scripted-sloppy").card
    assert [(case.outcome, case.trials[0].answer == "Oops.") for case in card.cases] == [
        ("fail", False),
        ("fail", True),
    ]
