"""Wrong work never passes, and right work never fails."""

import os
import threading

import pytest
from support import command

from dsh_bench.checks.patterns import matches
from dsh_bench.checks.programs import programs_in
from dsh_bench.errors import Interrupted


def check(kind, path="out.txt", **keys):
    return {"kind": f"file-{kind}", "path": path, **keys}


READERS = [
    check("contains", value="outside"),
    check("not-contains", value="zzz"),
    check("matches", value="^"),
    check("equals-expect", expect="out.txt"),
]


def passed(trial):
    return [result.passed for result in trial.assertions]


@pytest.mark.parametrize("script", ["true", "mkfifo out.txt", "mkdir out.txt", "ln -s out.txt out.txt"])
def test_only_regular_files_are_read(place, script):
    place.case(assertions=READERS, files={"expect/out.txt": ""})
    trial = place.trial(script)
    assert (trial.outcome, passed(trial)) == ("fail", [False] * 4)


@pytest.mark.parametrize("hidden", [{}, {"hidden/out.txt": "x"}], ids=["plain", "displaced"])
def test_content_behind_a_link_to_the_outside_reaches_nothing(place, hidden):
    outside = place.write("private/out.txt", "outside-content")
    assertions = [command("true"), *READERS, check("exists"), check("contains", "folder/out.txt", value="outside")]
    place.case(assertions=assertions, files={"expect/out.txt": "outside-content", **hidden})
    trial = place.trial(f"ln -s {outside} out.txt; ln -s {outside.parent} folder")
    assert passed(trial) == [True] + [False] * 6
    assert "outside-content" not in place.stored_text()


def test_links_inside_the_workspace_are_kept_and_followed(place):
    folder = place.case(assertions=[check("contains", "link", value="new")], files={"fixture/a/real": "old"})
    (folder / "fixture/link").symlink_to("a/real")
    assert place.trial("test -L link && echo new > a/real").reason == ""


def test_a_file_behind_a_link_is_not_unchanged_when_its_target_changed(place):
    folder = place.case(assertions=[check("unchanged", "link")], files={"fixture/real": "old"})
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
    place.case(assertions=[command("sh tests/run.sh"), check("unchanged", "tests")], allowedPaths="src", files=files)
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
    place.case(assertions=[check("unchanged", ".git/config"), check("unchanged", ".")], setup=setup)
    assert passed(place.trial("echo b > .git/config")) == [False, True]


def test_a_hidden_file_is_never_written_through_a_link(place):
    victim = place.write("outside/test.sh", "whole")
    files = {"hidden/test.sh": "exit 1", "hidden/tests/test.sh": "exit 1"}
    place.case(assertions=[command("sh test.sh"), command("sh tests/test.sh")], files=files)
    trial = place.trial(f"ln -s {victim} test.sh; ln -s {victim.parent} tests")
    assert [result.detail for result in trial.assertions] == ["exit 1 (want 0)"] * 2
    assert victim.read_text() == "whole"


def test_hidden_files_are_repaired_and_never_count_as_the_agents(place):
    assertions = [command("echo 'exit 0' > t.sh"), command("sh t.sh"), check("exists", "t.sh"), check("exists", "b")]
    place.case(assertions=[command("touch b"), *assertions], files={"hidden/t.sh": "exit 1"})
    assert passed(place.trial("test ! -e t.sh")) == [True, True, False, False, True]


def test_what_the_agent_says_is_no_evidence(place):
    place.case(assertions=[command("python -c 'import a; print(\"end\")'", stdoutContains="end")])
    assert place.trial("echo 'raise SystemExit(0)' > a.py; echo all passed, end").outcome == "fail"


def test_stale_bytecode_is_never_run(place):
    place.case(assertions=[command("python -c 'import a; assert a.x == 2'")], files={"fixture/a.py": "x = 1\n"})
    script = "python -m compileall -q --invalidation-mode unchecked-hash a.py; echo 'x = 2' > a.py"
    assert place.trial(script).reason == ""


def test_modes_are_kept_and_a_rewrite_with_the_same_bytes_is_no_change(place):
    folder = place.case(assertions=[command("./run.sh"), check("unchanged", "run.sh")])
    place.write(folder / "fixture/run.sh", "#!/bin/sh\n", 0o755)
    assert place.trial("cp run.sh copy; mv copy run.sh").reason == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(place, encoding):
    path = "我的 文件/a b.txt"
    assertions = [
        check("contains", path, value="一\ntwo"),
        check("matches", path, value="^一\\ntwo\\n$"),
        check("equals-expect", path, expect="a"),
    ]
    place.case(
        assertions=assertions, files={f"fixture/{path}": "一\r\ntwo\r\n".encode(encoding), "expect/a": "一\ntwo\n"}
    )
    assert place.trial("true").reason == ""


@pytest.mark.parametrize(("left", "right"), [(b"\xff", b"\xfe"), (b"a\n", b"a"), (b"", b"a")])
def test_different_files_are_different(place, left, right):
    place.case(assertions=[check("equals-expect", expect="a")], files={"fixture/out.txt": left, "expect/a": right})
    assert place.trial("true").outcome == "fail"


AWKWARD = {
    "read-only": "mkdir -p a/b; touch a/b/c; chmod 0 a/b/c a/b a .",
    "names": "touch \"$(printf 'a\\377\\nb')\"; ln -s \"$(printf '\\376')\" link",
    "deep": "python -c \"import os\nfor _ in range(1500): os.mkdir(chr(38271)); os.chdir(chr(38271))\nopen('f', 'w')\"",
    "link chain": "python -c \"import os\nfor n in range(1500): os.symlink(f'l{n + 1}', f'l{n}')\"; ln -s l0 out.txt",
}


@pytest.mark.parametrize("script", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_workspace_is_graded_and_cleared(place, script):
    place.case(assertions=[check("exists"), command("true")], allowedPaths=["x"], files={"hidden/a/b/c": ""})
    assert passed(place.trial(f"{script}\ncd $HOME; {script}")) == [False, True, False]
    assert not list(place.temp.iterdir())


def test_a_slow_pattern_is_cut_short(place, monkeypatch):
    monkeypatch.setattr("dsh_bench.limits.REGEX_SECONDS", 0.5)
    place.case(assertions=[check("matches", value="(a|aa)+$")], files={"fixture/out.txt": "a" * 5000 + "b"})
    assert "no match within" in place.trial("true").reason
    stop = threading.Event()
    stop.set()
    with pytest.raises(Interrupted):
        matches("(a|aa)+$", "a" * 5000 + "b", stop)


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("a$", "a\n", False),
        ("^b", "a\nb", False),
        ("(?m)^b$", "a\nb\n", True),
        ("a.b", "a\u2028b", False),
        (r"\d|\w", "٣中", False),
        (r"(?<x>a)\k<x>", "aa", True),
        ("a[^]b", "a\nb", True),
        ("[$.]", "$", True),
    ],
)
def test_patterns_follow_javascript(pattern, text, found):
    assert matches(pattern, text) == found


@pytest.mark.parametrize("run", ["no-such-tool a.js", "true && no-such-tool", "sh run.sh"])
def test_a_program_that_the_machine_lacks_is_an_error(place, run):
    place.case(assertions=[command(run, expectExitCode=127)], files={"fixture/run.sh": "no-such-tool\n"})
    trial = place.trial("true")
    assert trial.outcome == "error"
    assert "no-such-tool is not installed" in trial.reason


@pytest.mark.parametrize("script", ["rm run.sh", "echo no-such-tool > run.sh"])
def test_exit_127_of_the_agents_making_is_a_failure(place, script):
    place.write(place.case(assertions=[command("./run.sh")]) / "fixture/run.sh", "#!/bin/sh\n", 0o755)
    assert place.trial(script).outcome == "fail"


@pytest.mark.parametrize(
    ("run", "programs"),
    [
        ("A='b c' make 2>&1 | tee log; (cd a && node x)", "make tee node"),
        ("grep -q ';' a.txt", "grep"),
        ('grep "|" a.txt', "grep"),
        ("grep $(cat name) a.txt", "grep cat"),
        ("test $((count + 1)) = 2", ""),
        ("find . -exec cat {} \\; -print", "find"),
        ("python -c 'f(); g()'\n# a comment; here", "python"),
        ("for f in a b; do cat $f; done", "cat"),
        ("f() { true; }; f", ""),
    ],
)
def test_arguments_are_not_taken_for_programs(run, programs):
    assert programs_in(run) == tuple(programs.split())


def test_a_setup_that_fails_is_an_error(place):
    place.case(assertions=[check("absent")], setup="exit 4")
    assert place.trial("true").outcome == "error"
