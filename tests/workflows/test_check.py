"""`bench check`."""

import threading

import pytest
from support import command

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


def test_jobs_prove_cases_side_by_side_and_report_them_in_order(place, server):
    both = threading.Barrier(2, timeout=30)
    url = server.mount(lambda _request: [str(both.wait())])
    meet = f"python3 -c \"import urllib.request as u; u.urlopen('{url}', b'{{}}').read()\""
    for name in "ab":
        place.case(name, assertions=[ABSENT], idlePasses=True, setup=meet)
    proofs = place.json("check", "demo", "--jobs", 2)["cases"]
    assert [(each["id"], each["status"]) for each in proofs] == [("a", "proven"), ("b", "proven")]
