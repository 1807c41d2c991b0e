"""Hidden files, laid over what the agent left."""

import os
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from strategies import seeded
from support import command, file_check, passed

from dsh_bench.files.overlay import LeavesWorkspace, Overlay
from dsh_bench.files.tree import Tree


def test_a_hidden_file_is_never_written_through_a_link(place):
    victim = place.write("outside/test.sh", "whole")
    files = {"hidden/test.sh": "exit 1", "hidden/tests/test.sh": "exit 1"}
    place.case(assertions=[command("sh test.sh"), command("sh tests/test.sh")], files=files)
    trial = place.trial(f"ln -s {victim} test.sh; ln -s {victim.parent} tests")
    assert [result.detail for result in trial.assertions] == ["exit 1 (want 0)"] * 2
    assert victim.read_text() == "whole"


def test_hidden_files_are_repaired_and_never_count_as_the_agents(place):
    assertions = [
        command("echo 'exit 0' > t.sh"),
        command("sh t.sh"),
        file_check("exists", "t.sh"),
        file_check("exists", "b"),
    ]
    place.case(assertions=[command("touch b"), *assertions], files={"hidden/t.sh": "exit 1"})
    assert passed(place.trial("test ! -e t.sh")) == [True, True, False, False, True]


routes = st.lists(st.sampled_from(["a", "b", "l", "m", "..", "work"]), min_size=1, max_size=3).map("/".join)


@seeded
@given(st.dictionaries(st.sampled_from(["l", "m", "a/l", "a/m"]), routes), st.booleans(), st.lists(routes, min_size=5))
def test_no_arrangement_of_links_leads_a_check_outside(links, overlaid, asked):
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder).resolve()
        (base / "work").mkdir()
        overlay = Overlay(str(base / "work"), str(base / "aside"))
        for name in ("b", "a/b", "work/b", "work/a/b", "hidden/a", "hidden/l/b"):
            (base / name).parent.mkdir(parents=True, exist_ok=True)
            (base / name).write_text("inside" if name.startswith("work") else "outside")
        for name, target in links.items():
            (base / "work" / name).symlink_to(target)
        if overlaid:
            overlay.lay(Tree.read(base / "hidden"))
        for path in (path for path in map(os.path.normpath, asked) if not path.startswith("..")):
            try:
                found = overlay.locate(path)
            except LeavesWorkspace:
                continue
            assert not (found and os.path.isfile(found)) or Path(found).read_text() == "inside"
