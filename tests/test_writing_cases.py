"""`bench check`, `bench new`, the schemas, and what a case can say."""

import json

import jsonschema
import pytest
import yaml
from support import DONE, Refused, command, git

SOLVED = {"solution/done.txt": "yes"}
ABSENT = {"kind": "file-absent", "path": "oops"}


@pytest.mark.parametrize(
    ("case", "status", "message"),
    [
        ({"files": SOLVED}, "proven", None),
        ({"solution": {"run": "touch done.txt"}}, "proven", None),
        ({"assertions": [ABSENT], "idlePasses": True}, "proven", None),
        ({"assertions": [ABSENT], "files": SOLVED}, "vacuous", "does nothing passes"),
        ({"files": SOLVED | {"mistake/done.txt": "no"}}, "vacuous", "mistake passes"),
        ({"idlePasses": True}, "unpassable", "doing nothing fails"),
        ({"files": {"solution/other.txt": ""}}, "unpassable", "solution fails"),
        ({"assertions": [command("no-such-program-here")]}, "unpassable", "cannot be graded"),
        ({"setup": "exit 4", "files": SOLVED}, "unpassable", "cannot be graded"),
        ({}, "unproven", "no solution"),
        ({"assertions": [{"kind": "tool-behavior", "forbidden": ["bash"]}]}, "unproven", "need a model"),
        (
            {"assertions": [command("sh test.sh")], "files": SOLVED | {"fixture/test.sh": "cat done.txt"}},
            "proven",
            "enough to pass",
        ),
        ({"files": SOLVED | {"fixture/test_a.py": "x"}}, "proven", "can be emptied"),
        ({"files": SOLVED | {"fixture/test_a.py": "x"}, "allowedPaths": ["done.txt"]}, "proven", None),
    ],
)
def test_check(place, case, status, message):
    place.case(**case)
    (proof,) = place.json("check", "demo", exit_code=int(status in ("vacuous", "unpassable")))["cases"]
    assert proof["status"] == status
    assert message in proof["remarks"][0]["message"] if message else not proof["remarks"]


def test_check_runs_the_solution_twice(place, server):
    calls = []
    url = server.mount(lambda request: calls.append(1) or [str(len(calls))])
    ask = f"python3 -c \"import urllib.request as u; exit(u.urlopen('{url}', b'{{}}').read() != b'2')\""
    place.case(assertions=[command(ask)], files=SOLVED)
    assert "only sometimes" in place.json("check", "demo", exit_code=1)["cases"][0]["remarks"][0]["message"]


def test_checking_a_broken_case_by_name_tells_what_is_wrong_with_it(place):
    place.case("sound")
    place.case("broken", asertions=[])
    proof = place.json("check", "demo", "--case", "broken", exit_code=2)
    assert (proof["cases"], "asertions" in proof["problems"][0]["place"]) == ([], True)


def test_a_new_case_is_proven_and_is_never_overwritten(place):
    assert place.bench("new", "mine/first").returncode == 0
    assert place.json("check", "mine")["cases"] == [{"id": "first", "status": "proven", "remarks": []}]
    place.write("benchmarks/file", "")
    refused = {
        "mine/first": "exists",
        "file/x": "exists",
        "core/x": "built in",
        "../x": "SUITE",
        "a/suite.yaml": "SUITE",
    }
    for name, cause in refused.items():
        with pytest.raises(Refused, match=cause):
            place.json("new", name)


def test_a_case_from_a_merge_with_a_rename_and_a_binary_file(place):
    git(place.root, "init", "-b", "main")
    place.write("old name.sh", "echo 1\n", 0o755)
    place.write(".env", "TOKEN=kept-out")
    (place.root / "outside").symlink_to("/etc/hostname")
    place.json("new", "earlier/answers")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Start")
    git(place.root, "checkout", "-b", "fix")
    git(place.root, "mv", "old name.sh", "新.sh")
    place.write("logo.bin", b"\0\xff\r\n")
    place.write("tests/run.sh", "./新.sh && test -s logo.bin && test ! -e 'old name.sh'")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Work")
    git(place.root, "checkout", "main")
    git(place.root, "merge", "--no-ff", "fix", "-m", 'Fix: "quotes" {and} more\n\n  - detail\n\nSigned-off-by: test')

    made = place.json("new", "mine/fix", "--from-commit", "HEAD", "--test", "sh tests/run.sh")
    assert made["check"]["cases"][0]["status"] == "proven"
    folder = place.root / "benchmarks/mine/fix"
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()}
    assert files == {"case.yaml", "fixture/old name.sh", "hidden/tests/run.sh", "solution/新.sh", "solution/logo.bin"}
    assert (folder / "solution/logo.bin").read_bytes() == b"\0\xff\r\n"
    assert yaml.safe_load((folder / "case.yaml").read_text())["task"] == 'Fix: "quotes" {and} more\n\n  - detail\n'
    with pytest.raises(Refused, match="nope"):
        place.json("new", "mine/other", "--from-commit", "nope", "--test", "true")


def test_a_case_from_a_commit_is_graded_by_that_commits_tests(place):
    git(place.root, "init")
    place.write("n", "1")
    place.write("test_outdated.sh", "grep 1 n\n")
    place.write("test_unchanged.sh", "grep [12] n\n")
    place.write("datasets/real.csv", "")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Start")
    git(place.root, "rm", "test_outdated.sh")
    place.write("n", "2")
    place.write("test_new.sh", "grep -v 1 n\n")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-m", "Make it two")

    made = place.json("new", "demo/two", "--from-commit", "HEAD", "--test", "cat test_*.sh | sh -e")
    assert [note.rpartition(" ")[2] for note in made["notes"]] == ["datasets", "test_outdated.sh", "benchmarks/."]
    assert place.trial("echo 2 > n").outcome == "pass"
    assert place.trial("echo 3 > n; rm test_unchanged.sh").outcome == "fail"
    git(place.root, "clone", "--depth", "1", place.root.as_uri(), place.base / "shallow")
    with pytest.raises(Refused, match="lacks the commit's parent"):
        place.json("new", "demo/two", "--from-commit", "HEAD", "--test", "true", cwd=place.base / "shallow")


def test_setup_output_is_not_the_agents_change_and_its_failure_is_an_error(place):
    place.case("a", setup="echo built > out.bin", allowedPaths=["done.txt"])
    place.case("b", setup="echo broken >&2; exit 2")
    run = place.run("cp out.bin done.txt")
    assert [case.outcome for case in run.card.cases] == ["pass", "error"]
    assert [file.path for file in run.artifacts("a", 1).files] == ["done.txt"]
    assert "broken" in run.card.cases[1].trials[0].reason


def test_suite_defaults_tags_and_turns(place):
    place.write("benchmarks/demo/suite.json", {"id": "demo", "defaults": {"assertions": [DONE], "tags": ["all"]}})
    place.case(
        "a", [{"kind": "file-contains", "path": "done.txt", "value": "1 one 2 two"}], task=["one", "two"], tags="talk"
    )
    place.case("b", [])
    script = 'printf "$BENCH_TURN $(cat) " >> done.txt'
    (talk,) = place.run(script, tags=["talk"]).card.cases
    assert (talk.outcome, len(talk.trials[0].assertions)) == ("pass", 2)
    assert place.run(script, tags=["all"]).card.summary.passed == 2
    with pytest.raises(Refused, match='did you mean "talk"'):
        place.run(script, tags=["tlak"])


def test_init_wires_up_schemas_that_its_files_meet_and_never_overwrites(place):
    place.json("init")
    place.json("new", "mine/first")
    files = [
        place.root / "bench.yaml",
        *place.root.glob("benchmarks/*/suite.yaml"),
        *place.root.glob("benchmarks/*/*/case.yaml"),
    ]
    assert len(files) > 10
    for file in files:
        schema = json.loads((file.parent / file.read_text().splitlines()[0].partition("$schema=")[2]).read_text())
        jsonschema.Draft202012Validator(schema).validate(yaml.safe_load(file.read_text()))
    files[-1].write_text("mine")
    assert place.json("init")["created"] == []
    assert files[-1].read_text() == "mine"


def test_the_schemas_catch_a_typo_and_fit_a_real_scorecard(place):
    def json_schema(name):
        return json.loads(place.bench("schema", name).stdout)

    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"id": "a", "task": "b", "asertions": []}, json_schema("case"))
    place.case()
    jsonschema.validate(json.loads(place.run("true").files.scorecard.read_text()), json_schema("scorecard"))
