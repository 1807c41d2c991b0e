"""Any program as an agent."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses POSIX signals")


@pytest.mark.parametrize(
    "task",
    ["--help", "- a\n- b", "{{ x }} {# y", '${HOME} "q" & 中文 `id`', "  a\r\n\n", "长" * 70_000],
    ids=lambda task: task[:8],
)
def test_the_task_arrives_unaltered(place, task):
    place.case(assertions=[{"kind": "command", "run": "cmp got want"}], task=task, files={"hidden/want": task})
    assert place.trial("cat > got").reason == ""


@pytest.mark.parametrize(
    ("script", "cause"), [("echo no key >&2; exit 7", "exited with 7\nno key"), ("kill -9 $$", "signal 9")]
)
def test_an_agent_that_breaks_measures_nothing(place, script, cause):
    place.case(assertions=[{"kind": "file-absent", "path": "x"}])
    card = place.run(script).card
    assert (card.cases[0].outcome, card.exit_code, card.summary.pass_rate) == ("error", 3, None)
    assert cause in card.cases[0].trials[0].reason


def test_an_agent_that_cannot_start_stops_the_run(place):
    place.case("one")
    place.case("two")
    card = place.run(flags={"command": str(place.write("agent", "#!/no/such/shell", 0o755))}).card
    assert [case.outcome for case in card.cases] == ["error", "not-run"]
