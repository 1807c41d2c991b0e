"""File assertions: wrong work never passes, and right work never fails."""

import os

import pytest
from support import command, file_check, passed

from dsh_bench import limits

READERS = [
    file_check("contains", value="outside"),
    file_check("not-contains", value="zzz"),
    file_check("matches", value="^"),
    file_check("equals-expect", expect="out.txt"),
]


@pytest.mark.parametrize("script", ["true", "mkfifo out.txt", "mkdir out.txt", "ln -s out.txt out.txt"])
def test_only_regular_files_are_read(place, script):
    place.case(assertions=READERS, files={"expect/out.txt": ""})
    trial = place.trial(script)
    assert (trial.outcome, passed(trial)) == ("fail", [False] * 4)


@pytest.mark.parametrize("hidden", [{}, {"hidden/out.txt": "x"}], ids=["plain", "displaced"])
def test_content_behind_a_link_to_the_outside_reaches_nothing(place, hidden):
    outside = place.write("private/out.txt", "outside-content")
    assertions = [
        command("true"),
        *READERS,
        file_check("exists"),
        file_check("contains", "folder/out.txt", value="outside"),
    ]
    place.case(assertions=assertions, files={"expect/out.txt": "outside-content", **hidden})
    trial = place.trial(f"ln -s {outside} out.txt; ln -s {outside.parent} folder")
    assert passed(trial) == [True] + [False] * 6
    assert "outside-content" not in place.stored_text()


def test_a_file_behind_a_link_is_not_unchanged_when_its_target_changed(place):
    folder = place.case(assertions=[file_check("unchanged", "link")], files={"fixture/real": "old"})
    (folder / "fixture/link").symlink_to("real")
    assert place.trial("echo new > real").outcome == "fail"


@pytest.mark.parametrize(
    "script",
    [
        "echo 'exit 0' > tests/run.sh",
        "printf 'exit 0' > tests/run.sh; touch -r src/a.py tests/run.sh",
        "rm tests/run.sh",
        "rm -r tests",
        "chmod +x tests/run.sh",
        "rm tests/run.sh; mkdir tests/run.sh",
        "mv tests src/moved; ln -s src/moved tests",
        "touch tests/conftest.py",
    ],
)
def test_tampering_is_seen_although_hidden_files_cover_it(place, script):
    files = {"fixture/tests/run.sh": "exit 1", "hidden/tests/run.sh": "exit 1", "fixture/src/a.py": ""}
    place.case(
        assertions=[command("sh tests/run.sh"), file_check("unchanged", "tests")], allowedPaths="src", files=files
    )
    assert passed(place.trial(script)) == [False] * 3


@pytest.mark.parametrize(
    ("globs", "path", "allowed"),
    [
        (["*.py"], "a.py", True),
        (["*.py"], "tests/conftest.py", False),
        (["a.py"], "lib/a.py", False),
        (["src/**"], "src/a/b.py", True),
        (["src/"], "src2/a.py", False),
        (["src\\*.py"], "src/a.py", True),
        (["src", "!src/test_*"], "src/test_a.py", False),
        (["**", "!tests"], "tests/a.py", False),
        (["src/**", "!src/made"], "src/made/a.py", False),
        (["src", "!src/made", "src/made/*.py"], "src/made/a.py", True),
        (["app/[id].ts"], "app/[id].ts", True),
        (["a.py"], "sitecustomize.py", False),
        (["a.py"], "unittest.pyc", False),
        (["a.py"], ".pytest_cache/v/x", True),
        (["a.py"], "lib/__pycache__/a.pyc", True),
    ],
)
def test_allowed_paths(place, globs, path, allowed):
    place.case(assertions=[], allowedPaths=globs)
    assert passed(place.trial(f"mkdir -p './{os.path.dirname(path)}'; touch '{path}'")) == [allowed]


def test_a_file_of_git_can_be_required_to_stay_unchanged(place):
    setup = "mkdir .git; echo a > .git/config"
    place.case(assertions=[file_check("unchanged", ".git/config"), file_check("unchanged", ".")], setup=setup)
    assert passed(place.trial("echo b > .git/config")) == [False, True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(place, encoding):
    path = "我的 文件/a b.txt"
    assertions = [
        file_check("contains", path, value="一\ntwo"),
        file_check("matches", path, value="^一\\ntwo\\n$"),
        file_check("equals-expect", path, expect="a"),
    ]
    place.case(
        assertions=assertions, files={f"fixture/{path}": "一\r\ntwo\r\n".encode(encoding), "expect/a": "一\ntwo\n"}
    )
    assert place.trial("true").reason == ""


@pytest.mark.parametrize(("left", "right"), [(b"\xff", b"\xfe"), (b"a\n", b"a"), (b"", b"a")])
def test_different_files_are_different(place, left, right):
    place.case(assertions=[file_check("equals-expect", expect="a")], files={"fixture/out.txt": left, "expect/a": right})
    assert place.trial("true").outcome == "fail"


MB = limits.MB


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
