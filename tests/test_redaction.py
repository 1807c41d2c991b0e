"""No secret reaches a command, a stored file or the terminal."""

import base64
import json
import subprocess
import sys
from urllib.parse import quote

import pytest

from dsh_bench.redaction import MARK, Redactor

SECRET = "plain/Value+9182736455"


@pytest.mark.parametrize(
    "text",
    [
        "sk-hunter22abc",
        "x\\nsk-hunter22abc",
        "ghp_hunter22" + "a" * 20,
        "Authorization: Bearer hunter22",
        '"authorization": "Basic hunter22=="',
        "https://me:hunter22@localhost/x",
        "DB_PASSWORD=hunter22",
        "SECRET_KEY = 'hunter22'",
        "api-key: hunter22",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter22\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\nhunter22",
    ],
)
def test_the_usual_shapes_are_redacted(text):
    assert "hunter22" not in Redactor()(text)


@pytest.mark.parametrize("text", ["token = read(x)", "token: str", "task-runner-name", "max_tokens=100", "token == a"])
def test_code_is_left_alone(text):
    assert Redactor()(text) == text


@pytest.mark.parametrize("lead", ["", "a", "ab"])
def test_a_known_secret_is_found_in_its_other_spellings(lead):
    for text in (quote(lead + SECRET, safe=""), base64.b64encode(f"{lead}{SECRET}\n".encode()).decode()):
        assert MARK in Redactor([SECRET])(text)


@pytest.mark.parametrize(
    "text",
    [
        '{"env": {"DB_PASSWORD": "hunter22"}}',
        '{"token": ["hunter22"]}',
        '{"a": "sk-hunter22abc", "a": ""}',
        '{"a": "\\u0073k-hunter22abc"}',
        '{"pin": 91827364}',
    ],
)
def test_json_is_redacted_and_still_parses(text):
    clean = json.dumps(json.loads(raw := Redactor(["91827364"]).json(text)))
    assert MARK in clean or clean == raw
    assert not any(secret in raw for secret in ("hunter22", "91827364"))


def test_a_cut_never_leaves_part_of_a_secret():
    for offset in range(60):
        assert "plain" not in Redactor([SECRET]).clip("." * offset + SECRET + "." * 200, 80)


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
