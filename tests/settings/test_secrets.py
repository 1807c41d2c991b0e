"""No secret reaches a command, a stored file or the terminal."""

import subprocess
import sys

import pytest

from dsh_bench.redaction import MARK

SECRET = "plain/Value+9182736455"


def test_secrets_reach_only_the_agent_that_is_given_them(place, monkeypatch):
    monkeypatch.setenv("JUDGE_API_KEY", "the-judges-own")
    monkeypatch.setenv("REVIEWER", "another-judges-own")
    monkeypatch.setenv("MY_TOKEN", "short")
    place.write(".env", f"AGENT_KEY={SECRET}")
    look = "env | grep -e judges-own -e =short -e 9182736455 | cut -d= -f1"
    target = {"command": place.agent(look), "env": {"GIVEN_KEY": "${AGENT_KEY}"}}
    place.write("bench.yaml", {"judge": {"apiKeyEnv": "REVIEWER"}, "targets": {"mine": target}})
    place.case(assertions=[{"kind": "command", "run": f'test -z "$({look})"'}])
    trial = place.trial(target="mine")
    assert (trial.outcome, trial.answer) == ("pass", "GIVEN_KEY")


@pytest.mark.parametrize("exit_code", [0, 1])
def test_a_leaked_secret_is_in_no_file_and_no_view(place, exit_code):
    script = f"""
        echo $KEY; echo $KEY >&2; echo $KEY > text; mkdir -p $KEY; ln -s $KEY link
        printf '\\377%s' $KEY > binary; echo $KEY | iconv -t utf-16 > wide; yes $KEY | head -c 3000000 > big
        exit {exit_code}"""
    place.write(".env", f"KEY={SECRET}")
    place.write("bench.yaml", {"targets": {"mine": {"command": place.agent(script), "env": {"KEY": "${KEY}"}}}})
    place.case(assertions=[{"kind": "command", "run": "cat big; exit 1"}])
    views = [place.bench("run", "--target", "mine"), place.bench("show", "latest", "one")]
    text = place.stored_text() + "".join(view.stdout + view.stderr for view in views)
    assert MARK in text
    assert "9182736455" not in text
    files = place.project.store.find("latest").artifacts("one", 1).files
    assert [file.content for file in files if file.kind == "binary"] == [None, None]


def test_copied_credentials_are_gone_before_commands_run_and_with_keep(place):
    place.case(assertions=[{"kind": "command", "run": 'test -z "$(ls -A $DSH_HOME)"'}])
    trial = place.trial("echo key > $DSH_HOME/.credentials.yaml", keep=True)
    assert (trial.outcome, bool(trial.sandbox_dir)) == ("pass", True)
    assert not list(place.temp.rglob(".credentials.yaml"))


def test_a_crash_shows_no_secret_and_is_no_verdict(place):
    place.write(".env", f"MY_KEY={SECRET}")
    crash = f"""
import dsh_bench.cli, dsh_bench.cases.selection as selection
def crash(project):
    local = "kept" + "-local"
    raise RuntimeError({SECRET!r})
selection.list_suites = crash
dsh_bench.cli.main()"""
    done = subprocess.run([sys.executable, "-c", crash, "suites"], capture_output=True, text=True)
    assert done.returncode == 3
    assert f"RuntimeError: {MARK}" in done.stderr
    assert "kept-local" not in done.stderr
