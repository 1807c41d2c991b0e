"""Today's AGENTS.md and project skills, as parts of the target."""

import pytest
from repositories import fixed_case, mend, record
from support import Refused, bash, clone, sent, skip_inspection

SKILL = ".agents/skills/tidy/SKILL.md"
SHOW = "cat AGENTS.md CLAUDE.md docs/* */AGENTS.md 2> /dev/null; git status --short"


def skill(description):
    return f"---\nname: tidy\ndescription: {description}\n---\nTidy up.\n"


def test_todays_text_reaches_the_model_and_the_commits_does_not(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    fixed_case(place, {"AGENTS.md": "Ancient rule.\n", "CLAUDE.md": "Ancient too.\n"})
    (place.root / "CLAUDE.md").unlink()
    place.write("AGENTS.md", "New rule.\n")
    place.write(SKILL, skill("New skill"))
    model.replies = [bash(mend())]
    assert place.trial().outcome == "pass"
    assert [words in sent(model) for words in ("New rule", "New skill", "Ancient")] == [True, True, False]


def test_an_edit_is_named_with_its_diff(place):
    fixed_case(place)
    for age in ("Older", "Newer"):
        place.write("AGENTS.md", f"{age} rule.\n")
        place.write(SKILL, skill(f"{age} skill"))
        place.run(mend())
    shown = place.bench("compare", "demo").stdout
    for words in ("AGENTS.md", "-Older rule.", "+Newer rule.", SKILL, "+description: Newer skill"):
        assert words in shown


def test_the_baseline_is_rerun_with_its_own_text_also_from_a_pin_in_a_fresh_clone(place, toolchain):
    fixed_case(place)
    place.agent(f"if grep -q Work AGENTS.md; then {mend()}; fi")
    place.write("bench.yaml", {"targets": {"default": {"command": "./agent.sh"}}})
    place.write("AGENTS.md", "Work.\n")
    place.run()
    place.json("baseline", "demo")
    record(place, "Pin, and edit the instructions", {"AGENTS.md": "Rest.\n"})
    for project in (clone(place, "--depth", "9"), place.root):
        (case,) = place.json("run", "demo", "--gate", cwd=project, exit_code=1)["comparison"]["cases"]
        assert (case["change"], case["confirmed"]) == ("regressed", True)


def test_a_target_may_name_its_instructions_or_have_none(place):
    fixed_case(place, {"AGENTS.md": "ancient\n", "old/a.txt": ""})
    for name in ("AGENTS.md", "old/AGENTS.md", "new/AGENTS.md", "docs/style.md"):
        place.write(name, f"{name}\n")
    assert place.trial(SHOW).answer.split() == ["AGENTS.md", "old/AGENTS.md"]
    assert place.trial(SHOW, flags={"instructions": ["docs"]}).answer.split() == ["docs/style.md"]
    assert place.trial(SHOW, flags={"instructions": []}).answer == ""


def test_an_ordinary_case_gets_only_the_instructions_that_are_named(place):
    place.case()
    place.write("AGENTS.md", "today")
    assert place.trial("cat AGENTS.md; true").answer == ""
    assert place.trial("cat AGENTS.md", flags={"instructions": ["AGENTS.md"]}).answer == "today"


def test_a_linked_claude_md_is_read_like_the_file(place):
    fixed_case(place)
    place.write("AGENTS.md", "today\n")
    (place.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert place.trial(SHOW).answer.split() == ["today", "today"]


@pytest.mark.parametrize("path", ["benchmarks/demo", "../home", ".env", "missing.md"])
def test_instructions_that_no_agent_may_see_are_refused(place, path):
    place.case()
    place.write(".env", "A=b")
    with pytest.raises(Refused, match=path.removeprefix("..")):
        place.run("true", flags={"instructions": [path]})
