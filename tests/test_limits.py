"""Input past a limit is refused, and output past one is cut and marked."""

import json
import re
import subprocess
import sys

import pytest
from support import Refused

from dsh_bench import limits
from dsh_bench.documents.reading import read_document
from dsh_bench.errors import BenchError

MB = limits.MB


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_gigabyte_of_output_leaves_the_bench_under_200_mb(place):
    place.case()
    measured = """
import atexit, dsh_bench.cli, pathlib
atexit.register(lambda: pathlib.Path("status").write_text(pathlib.Path("/proc/self/status").read_text()))
dsh_bench.cli.main()"""
    agent = place.agent("echo first; yes some words | head -c 1000000000; echo last; touch done.txt")
    words = [sys.executable, "-c", measured, "run", "--json", "--agent-cmd", agent]
    answer = json.loads(subprocess.check_output(words))["cases"][0]["trials"][0]["answer"]
    assert int(re.search(r"VmHWM:\s+(\d+)", (place.root / "status").read_text())[1]) * 1024 < 200 * MB
    assert re.fullmatch(r"first.*\[… 99999\d{4} characters cut …\].*last", answer, re.S)


def test_a_check_sees_the_whole_file_and_only_what_is_stored_is_cut(place):
    kinds = ("file-not-contains", "file-contains", "file-matches")
    place.case(assertions=[{"kind": kind, "path": "big", "value": "forbidden"} for kind in kinds])
    filler = f"head -c {5 * MB - 4} /dev/zero | tr '\\0' x"  # The word lies across two chunks.
    run = place.run(f"({filler}; printf forbidden; {filler}) | tee big")
    assert [result.passed for result in run.card.cases[0].trials[0].assertions] == [False, True, True]
    stored = run.artifacts("one", 1)
    assert "cut …]" in stored.files[0].content
    assert set(stored.altered) == {"files", "answer"}
    assert len(place.stored_text()) < MB


def test_a_file_too_large_to_read_fails_at_once(place):
    kinds = ("file-not-contains", "file-matches")
    place.case(assertions=[{"kind": kind, "path": "big", "value": "x"} for kind in kinds])
    trial = place.trial("python -c \"open('big', 'w').truncate(5 << 30)\"")
    assert all("the limit for this check" in result.detail for result in trial.assertions)


def test_fifty_thousand_new_files(place):
    place.case(allowedPaths=["[0-9]*"])
    run = place.run("seq 50000 | xargs touch; touch done.txt")
    assert "done.txt was added" in run.card.cases[0].trials[0].reason
    stored = run.artifacts("one", 1)
    assert (len(stored.files), stored.files_left_out) == (limits.STORED_FILES, 50_001 - limits.STORED_FILES)


def test_stored_changes_are_bounded_in_size(place, monkeypatch):
    monkeypatch.setattr(limits, "STORED_BYTES", 5000)
    place.case()
    assert place.run("for name in a b c d; do seq 1000 > $name; done").artifacts("one", 1).files_left_out == 2


def test_a_fixture_past_the_limit_is_refused(place):
    with (place.case(files={"fixture/a": ""}) / "fixture/a").open("wb") as file:
        file.truncate(limits.FIXTURE_BYTES + 1)
    with pytest.raises(Refused, match="holds more than"):
        place.run("true")


def aliases(width, depth):
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * width}]\n" for n in range(depth))


DOCUMENTS = {
    "alias bomb.yaml": (lambda: aliases(9, 30), "with aliases expanded"),
    "long aliases.yaml": (lambda: f"a: &a {'x' * MB}\nb: [{'*a,' * 1000}]", "with aliases expanded"),
    "alias chain.yaml": (lambda: aliases(1, 100), "levels deep"),
    "alias loop.yaml": (lambda: "&a [*a]", "not defined"),
    "deep.yaml": (lambda: "[" * 100_000, "levels deep|nesting depth"),
    "deep.json": (lambda: "[" * 100_000, "levels deep"),
    "nested.json": (lambda: "[" * 100 + "]" * 100, "levels deep"),
    "wide.json": (lambda: f"[{'0,' * limits.DOCUMENT_VALUES}0]", "values"),
    "digits.json": (lambda: "9" * 100_000, "too many digits"),
    "large.json": (lambda: " " * (limits.DOCUMENT_BYTES + 1), "larger than 16 MB"),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_past_a_limit_is_refused(place, name):
    make, words = DOCUMENTS[name]
    with pytest.raises(BenchError, match=words):
        read_document(place.write(name, make()))


def test_countless_problems_are_not_all_reported(place):
    place.case(**{f"key{number}": 1 for number in range(50_000)})
    with pytest.raises(Refused) as caught:
        place.run("true")
    assert len(caught.value.problems) == limits.DOCUMENT_PROBLEMS


@pytest.mark.parametrize(
    "unit", ["token", "token=a", "token:\t", "sk-", "eyJ-", "://a:", "Bearer ", "-----BEGIN PRIVATE KEY-----", "ghp_"]
)
def test_redaction_takes_linear_time(unit):
    """Linear time is a second or so. Quadratic time would be hours, and only a process can be stopped in mid-match."""
    code = f"from dsh_bench.redaction import Redactor; Redactor(['secret-value'])({unit!r} * {3 * MB // len(unit)})"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=180)
