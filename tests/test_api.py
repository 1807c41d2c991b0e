"""The Python API, as the manual shows it."""

import re

import pytest
from support import REPOSITORY

import dsh_bench


def test_the_manuals_pytest_example(place):
    (example,) = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/ci.md").read_text(), re.DOTALL)
    scope = {}
    exec(example, scope)
    place.case(suite="mine")
    place.write("bench.yaml", {"targets": {"default": {"command": place.agent("touch done.txt")}}})
    assert dsh_bench.run_suite("mine") == dsh_bench.load_run()
    scope["test_the_agent_got_no_worse"]()
    place.agent("true")
    with pytest.raises(AssertionError):
        scope["test_the_agent_got_no_worse"]()


def test_loading(place):
    assert len(dsh_bench.load_suite("core").cases) == 4
    with pytest.raises(dsh_bench.BenchError, match='did you mean "core"'):
        dsh_bench.load_suite("cor")


def test_the_api_takes_one_glob_and_a_path(place):
    place.case("first")
    place.case("second")
    place.write("bench.yaml", {"targets": {"mine": {"command": "touch done.txt"}}})
    card = dsh_bench.run_suite("demo", target="mine", cases="f*")
    assert [case.id for case in dsh_bench.load_run(place.project.store.paths()[0]).cases] == ["first"]
    assert card.summary.passed == 1
