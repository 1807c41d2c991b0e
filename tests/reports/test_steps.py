"""Transcripts read like an agent's own interface."""

import pytest
from support import bash, tool

from dsh_bench.reports.trial import log_blocks
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.steps import relative


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see `@/a.py`, [b](@/b.py) and 文件@/c.py", "see `a.py`, [b](b.py) and 文件c.py"),
        (r"echo one\n@/run.sh;@/next.sh", r"echo one\nrun.sh;next.sh"),
        ("cd @/ && gcc -I@/include a,@", "cd ./ && gcc -Iinclude a,."),
    ],
)
def test_making_a_path_relative_leaves_the_text_around_it(text, shown):
    assert relative(text.replace("@", "/var/tmp/dsh-bench-run-12-ab_c/3/workspace")) == shown


def test_a_read_is_a_line_an_edit_a_diff_and_a_command_has_its_exit_code(place, model):
    model.replies = [
        tool("read", file_path="a.py"),
        tool("edit", file_path="a.py", old_string="x = 1", new_string="x = 2"),
        tool("write", file_path="a.py", content="x = 2\ny = 3\n"),
        tool("read", file_path="missing.py"),
        bash("echo $PWD/a.py; echo oops >&2; exit 3"),
        tool("skill", name="review"),
        bash("true"),
    ]
    skill = "---\nname: review\ndescription: How to review\n---\nRead it twice.\n"
    place.case(files={"fixture/a.py": "x = 1\ny = 1\n", "fixture/.agents/skills/review/SKILL.md": skill})
    place.run()
    shown = place.bench("show", "latest", "one").stdout.partition("Transcript")[2]
    assert "  ▸ read a.py  (2 lines)\n  ▸ edit a.py  (+1 -1)\n  │ @@ -1,2 +1,2 @@\n  │ -x = 1\n  │ +x = 2\n" in shown
    assert "▸ write a.py  (+1 -1)" in shown and "│ -y = 1\n  │ +y = 3\n" in shown
    assert "▸ read missing.py  (failed)" in shown and "▸ $ true  (exit 0)\n  agent" in shown
    assert "exit 3  (exit 3)\n  │ a.py\n  │ oops\n" in shown
    assert "▸ skill review\n  ▸ $ true" in shown
    assert "<path>" not in shown and "dsh-bench-run" not in shown
    assert "<content>" in place.bench("show", "latest", "one", "--raw").stdout


def test_a_test_log_has_short_paths_unless_it_is_raw():
    log = "tmp_path = /tmp/dsh-bench-run-12-ab_c/3/tmp/pytest-0"
    shown, raw = (list(log_blocks(Artifacts(logs={"pytest": log}), raw=raw))[-1].text for raw in (False, True))
    assert (shown, raw) == ("tmp_path = $TMPDIR/pytest-0", log)
