"""Output to a pipe."""

import os


def test_a_narrow_pipe_and_a_path_with_spaces_change_nothing(place, bench_process):
    place.root = place.root / "我的 项目"
    place.case(title="✓ 标题", assertions=[{"kind": "command", "run": "echo ✓ 中; exit 1"}])
    place.agent("true")
    done = place.process("run", "--agent-cmd", "./agent.sh", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 1, done.stderr
    assert "exit 1 (want 0)" in done.stdout
