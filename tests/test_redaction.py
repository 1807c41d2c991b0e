"""What the redactor takes out, and what it leaves alone."""

import base64
import json
import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import any_text, seeded

from dsh_bench import limits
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


MB = limits.MB


@pytest.mark.parametrize(
    "unit", ["token", "token=a", "token:\t", "sk-", "eyJ-", "://a:", "Bearer ", "-----BEGIN PRIVATE KEY-----", "ghp_"]
)
def test_redaction_takes_linear_time(unit):
    """Linear time is a second or so. Quadratic time would be hours, and only a process can be stopped in mid-match."""
    code = f"from dsh_bench.redaction import Redactor; Redactor(['secret-value'])({unit!r} * {3 * MB // len(unit)})"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=180)


@seeded
@given(st.text('ghijkl0123/+"\\é\n', min_size=8, max_size=30), any_text, any_text, st.integers(1, 80))
def test_a_known_secret_never_survives(secret, before, after, limit):
    redact, text = Redactor([secret]), before + secret + after
    assert secret not in redact(text)
    assert secret not in redact.clip(text, limit)
    redact(text).encode()
    ((key, [value]),) = json.loads(redact.json(json.dumps({text: [text]}))).items()
    assert secret not in key
    assert secret not in value
