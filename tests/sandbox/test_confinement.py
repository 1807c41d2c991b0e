"""What an agent can reach from its sandbox, and what it cannot."""

import json
import os
import shutil
import socket

import pytest
from support import FINISH, Refused, bash, contents, git, sent, tool, until

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.sandbox.confinement import landlock_abi

confined = pytest.mark.skipif(not landlock_abi(), reason="needs Landlock")
scoped = pytest.mark.skipif(landlock_abi() < 6, reason="needs Linux 6.12")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
MARKER = "the-answer-is-42"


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
def test_the_environment_of_the_bench_is_unreadable(place, bench_process):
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


def test_nothing_from_outside_reaches_the_agent_and_no_key_is_stored(place, model, monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", "key-of-the-judge")
    for path in ("../AGENTS.md", "../temp/AGENTS.md", "AGENTS.md", "../home/.dsh/AGENTS.md", "../home/.dsh/notes"):
        place.write(path, "outside-word")
    place.write("../home/.agents/skills/mine/SKILL.md", "---\nname: mine\ndescription: outside-word\n---\n")
    files = {f"{folder}/answer.txt": "outside-word" for folder in ("expect", "hidden", "solution")}
    files |= {"fixture/.env": "DEEPSEEK_BASE_URL=http://127.0.0.1:9\n", "fixture/AGENTS.md": "inside-word"}
    folder = place.case(files=files)
    calls = [
        tool("read", file_path=str(folder / "expect/answer.txt")),
        tool("grep", pattern="outside-wor[d]", path=str(place.root)),
        bash(f"cat {folder}/*/answer.txt {place.home}/.dsh/notes; touch {place.root}/escaped"),
        bash("tr '\\0' '\\n' < /proc/$PPID/environ | grep _KEY= | tee keys.txt"),
        bash('find "$TMPDIR/.dsh-native/pkg" ~/.cache -mindepth 1 -maxdepth 1 -printf "module:%y\\n"'),
        FINISH,
    ]
    model.replies = [Reply(calls=[call for reply in calls for call in reply.calls]), Reply(f"It is {model.key}")]
    before = contents(place.home)

    trial = place.trial(keep=True)

    assert trial.outcome == "pass"
    assert "inside-word" in sent(model) and "outside-word" not in sent(model)
    assert "key-of-the-judge" not in sent(model)
    assert f"_API_KEY={model.key}" in sent(model) and model.key not in place.stored_text()
    assert "dsh_session_log" not in sent(model)
    assert "module:l" in sent(model) and "module:d" not in sent(model)  # It unpacked no native module of its own.
    assert model.requests[0].body["model"] == "deepseek-flash"
    assert contents(place.home) == before and not (place.root / "escaped").exists()
