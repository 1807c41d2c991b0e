"""How the views tell of a `tests` assertion."""

import html
import os
import shutil
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import pytest
from markdown_it import MarkdownIt
from support import NOTHING

HOSTILE = "[/b] <img src=x> a|b ``` [l](u) ]]>"
NAMES = ("first", "second", "third", "divides", HOSTILE)


def agent_that_breaks(*names):
    failure = '<failure message="it broke"/>'
    cases = "".join(f"<testcase name={quoteattr(name)}>{failure if name in names else ''}</testcase>" for name in NAMES)
    return f"echo '<testsuite>{cases}</testsuite>' > results.txt"


def markdown_text(path):
    tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text())
    assert {child.type for token in tokens for child in token.children or ()} == {"text"}
    assert "html_block" not in {token.type for token in tokens}
    return "\n".join(each.content for token in tokens for each in token.children or [token])


@pytest.fixture(autouse=True)
def case(place):
    place.case(assertions=[{"kind": "tests", "run": "echo the whole log; cp results.txt results.xml"}])


def test_every_view_names_the_failing_tests_as_text(place):
    run = place.run(agent_that_breaks("divides", HOSTILE), junit="out.xml")
    place.json("report", "latest")
    page = run.files.html.read_text()
    assert "<img" not in page
    views = {
        "run": place.bench("show").stdout,
        "case": place.bench("show", "latest", "one").stdout,
        "markdown": markdown_text(run.files.markdown),
        "html": html.unescape(page),
        "junit": ElementTree.parse(place.root / "out.xml").find(".//failure").text,
    }
    for view, text in views.items():
        assert all(part in " ".join(text.split()) for part in ("3 of 5 tests pass", "divides", HOSTILE)), view
    assert all("it broke" in views[view] for view in ("case", "html", "junit"))
    assert "the whole log\n" in views["case"]


@pytest.mark.parametrize("is_pinned", [False, True])
@pytest.mark.parametrize("failed_before", [(), ("divides",)])
def test_compare_names_the_tests_that_newly_fail(place, failed_before, is_pinned):
    place.case("steady", [NOTHING])  # A pin needs a case that passes.
    before = place.run(agent_that_breaks(*failed_before), repeat=3)
    if is_pinned:
        place.json("baseline", "demo")
        shutil.rmtree(before.files.scorecard.parent)
    place.run(agent_that_breaks(*failed_before, HOSTILE), repeat=3)
    assert place.compare().cases[0].newly_failing == [HOSTILE]
    summary = place.base / "summary.md"
    shown = place.bench("compare", "demo", env=os.environ | {"GITHUB_STEP_SUMMARY": str(summary)}).stdout
    for text in (shown, markdown_text(summary)):
        assert f"Tests that newly fail: {HOSTILE}" in " ".join(text.split())


def test_a_recap_and_a_comparison_give_each_test_one_line(place):
    place.run(agent_that_breaks())
    agent = agent_that_breaks("divides").replace("it broke", "it broke&#10;at great length")
    recap = place.bench("run", "demo", "--agent-cmd", place.agent(agent)).stdout
    for text in (recap, place.bench("compare", "demo").stdout):
        assert "divides: it broke\n" in text
        assert "│ at great length" not in text
    assert "at great length" in place.bench("show", "latest", "one").stdout
