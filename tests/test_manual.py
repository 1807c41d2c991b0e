"""The manual's commands run, in the order written, and its tables and links are true."""

import re
import shlex
from typing import get_args

import pytest
import yaml
from plugins import everyday_home
from support import REPOSITORY, bash, git

from dsh_bench.agents.scripted.wire import Reply
from dsh_bench.checks.kinds import AnyAssertion
from dsh_bench.settings.model import Settings, TargetSpec

PAGES = sorted([*REPOSITORY.glob("README*.md"), *REPOSITORY.glob("docs/*.md")])
FIX = """echo 'def greet(name): return f"Hello, {name}!"' > greet.py"""
TEST = "import answer, unittest\nclass T(unittest.TestCase):\n    def test(self): assert answer.VALUE == {}\n"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """The lines that call the bench, apart from those that open the terminal UI, which has tests of its own."""
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if re.match(r"bench \w", line) and "--tui" not in line]


def arguments(line, folder):
    """As a shell in that folder would pass them."""
    for word in shlex.split(line, comments=True)[1:]:
        yield from sorted(folder.glob(word)) if "*" in word else [word]


@pytest.fixture
def readers_project(place, model, replayed_repeats):
    """What the pages take for granted. The model solves each case, unless it is told to be terse."""

    def answer(request):
        lazy = "Be terse" in str(request.body.get("system")) and request.body["model"] != "deepseek-v4-pro"
        return (
            Reply("Done.")
            if lazy or request.step
            else bash(f"if [ -e answer.py ]; then echo VALUE = 2 > answer.py; else {FIX}; fi")
        )

    model.answer = answer
    place.write("prompts/usual.md", "Be careful.")
    place.write("prompts/terse.md", "Be terse.")
    place.write("patches/no-web.yml", "- {id: tool-web, disabled: true}")
    place.agent(FIX, "my-agent")
    place.write("benchmarks/quiz/pack.json", {"name": "quiz", "version": "1", "tasks": ["a"]})
    place.write("benchmarks/quiz/cases/a.json", {"id": "a", "prompt": "One?", "expected": 1})
    place.write(
        "run.json", {"results": [{"id": "a", "actual": 1}], "sampling": [{"task_id": "a", "samples": 5, "correct": 2}]}
    )
    git(place.root, "init", "-q")
    everyday_home(place)
    for value in (1, 2):
        place.write("answer.py", f"VALUE = {value}\n")
        place.write(
            "test_answer.py",
            TEST.format(value),
        )
        git(place.root, "add", "-A")
        git(place.root, "commit", "-qm", f"Answer {value}")
    return place


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) and page.name not in ("README.zh-CN.md", "plugins.md")],
    ids=lambda page: page.name,
)
def test_its_commands_run(readers_project, page):
    lines = commands(page)
    if not lines[0].startswith("bench new"):
        readers_project.json("new", "mine/greet")
        readers_project.write("bench.yaml", {"targets": {"low": {"effort": "low"}, "high": {"effort": "high"}}})
    for line in lines:
        done = readers_project.bench(*arguments(line, readers_project.root))
        promised = re.search(r"# exit (\d)", line)
        assert done.returncode == (int(promised[1]) if promised else 0), f"{line}\n{done.stdout}\n{done.stderr}"


def test_both_readmes_give_the_same_commands():
    english, chinese = (
        [shlex.split(line, comments=True) for block in blocks(REPOSITORY / name, "sh") for line in block.splitlines()]
        for name in ("README.md", "README.zh-CN.md")
    )
    assert english == chinese


def test_every_assertion_and_setting_is_in_the_manual():
    cases, targets = ((REPOSITORY / f"docs/{name}.md").read_text() for name in ("cases", "targets"))
    for assertion in get_args(get_args(AnyAssertion)[0]):
        (kind,) = get_args(assertion.model_fields["kind"].annotation)
        row = next(line for line in cases.splitlines() if line.startswith("|") and f"`{kind}`" in line.split("|")[1])
        assert [key for key in assertion.keys().keys() - {"kind", "metric", "negate"} if f"`{key}`" not in row] == []
    assert [key for key in Settings.keys() | TargetSpec.keys() if key not in targets] == []
    Settings.model_validate(yaml.safe_load(blocks(REPOSITORY / "docs/targets.md", "yaml")[0]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
