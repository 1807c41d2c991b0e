"""The workspace keeps links and modes, and can be graded and cleared whatever is in it."""

import pytest
from support import command, file_check, passed


def test_links_inside_the_workspace_are_kept_and_followed(place):
    folder = place.case(assertions=[file_check("contains", "link", value="new")], files={"fixture/a/real": "old"})
    (folder / "fixture/link").symlink_to("a/real")
    assert place.trial("test -L link && echo new > a/real").reason == ""


def test_modes_are_kept_and_a_rewrite_with_the_same_bytes_is_no_change(place):
    folder = place.case(assertions=[command("./run.sh"), file_check("unchanged", "run.sh")])
    place.write(folder / "fixture/run.sh", "#!/bin/sh\n", 0o755)
    assert place.trial("cp run.sh copy; mv copy run.sh").reason == ""


AWKWARD = {
    "read-only": "mkdir -p a/b; touch a/b/c; chmod 0 a/b/c a/b a .",
    "names": "touch \"$(printf 'a\\377\\nb')\"; ln -s \"$(printf '\\376')\" link",
    "deep": "python -c \"import os\nfor _ in range(1500): os.mkdir(chr(38271)); os.chdir(chr(38271))\nopen('f', 'w')\"",
    "link chain": "python -c \"import os\nfor n in range(1500): os.symlink(f'l{n + 1}', f'l{n}')\"; ln -s l0 out.txt",
}


@pytest.mark.parametrize("script", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_workspace_is_graded_and_cleared(place, script, simulation):
    place.case(assertions=[file_check("exists"), command("true")], allowedPaths=["x"], files={"hidden/a/b/c": ""})
    assert passed(place.trial(f"{script}\ncd $HOME; {script}")) == [False, True, False]
    assert not list(place.temp.iterdir())
