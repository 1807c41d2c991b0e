"""Every report parses, and outside text stays text in it."""

import json
import os
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from dsh_bench.results.artifacts import hunks

HOSTILE = (
    "[/ [/INST] [b \x1b]0;x\x07 \x1b[2J \0 \ufffe ]]> </script><script>document.title='owned'</script> "
    " <img src=x> a|b\n```\n# h [l](u)"
)


@pytest.fixture
def regressed(place):
    place.write("evil.txt", HOSTILE)
    check = {"kind": "command", "run": "! cat evil.txt # | `x` <b>"}
    place.case("broken", [check], title=HOSTILE.replace("\0", ""))
    place.case("fine", [{"kind": "file-absent", "path": "x"}])
    place.case("unmeasured", [{"kind": "command", "run": "no-such-program-here"}])
    place.run("true")
    return place.run(f"tee evil.txt < {place.root / 'evil.txt'}", flags={"readable": ["evil.txt"]})


def test_the_terminal_gets_no_control_character(place, regressed):
    for words in (["show", "latest", "broken"], ["compare", "demo"], ["suites"], ["history"]):
        done = place.bench(*words)
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\0")
    assert "[/ [/INST] [b" in place.bench("show", "latest", "broken").stdout


def test_markdown_holds_no_markup_from_outside(place, regressed):
    summary = place.base / "summary.md"
    place.bench("compare", "demo", env=os.environ | {"GITHUB_STEP_SUMMARY": str(summary)})
    for path in (regressed.files.markdown, summary):
        tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text())
        inline = [child for token in tokens for child in token.children or ()]
        assert {token.type for token in inline} == {"text"}
        assert "html_block" not in {token.type for token in tokens}
        assert any("a|b\n```\n# h" in token.content for token in tokens if token.type == "fence")
        assert any("# | `x` <b>" in token.content for token in inline)
    assert "[/INST]" in json.loads(regressed.files.scorecard.read_text())["cases"][0]["trials"][0]["answer"]


def test_junit_keeps_errors_apart_from_failures(place, regressed):
    place.bench("compare", "demo", "--junit", "out/compare.xml")
    place.bench("run", "demo", "--agent-cmd", place.agent("printf ']]>\\033' > evil.txt"), "--junit", "out/run.xml")
    for name in ("compare", "run"):
        root = ElementTree.parse(place.root / f"out/{name}.xml").getroot()
        assert {test.get("name"): [mark.tag for mark in test] for test in root.iter("testcase")} == {
            "broken": ["failure"],
            "fine": [],
            "unmeasured": ["error"],
        }
        assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("3", "1", "1")
        assert "]]>" in root.find(".//failure").text
    assert place.bench("run", "demo", "--agent-cmd", "true", "--junit", "out").returncode == 2


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_html_report_stands_alone(place, regressed):
    place.json("report", "latest")
    page = Page(regressed.files.html.read_text())
    assert [tag for tag, _ in page.tags if tag in ("script", "img", "link")] == ["script"]
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    for part in (
        "REGRESSED: worse on broken",
        "programHash",
        "</script><script>",
        "+++ b/evil.txt",
        "Pass rate over time",
    ):
        assert part in page.text
    assert "Answer" in page.text
    assert "Transcript" not in page.text
    place.json("report", "latest", "--transcripts")
    assert "Transcript" in regressed.files.html.read_text()
    place.write("benchmarks/demo.baseline.json", "{")
    assert place.bench("report").returncode == 2


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_the_filter_works_and_no_outside_script_runs(place, regressed):
    from playwright.sync_api import sync_playwright

    path = place.json("report", "latest", "--transcripts")["path"]
    with sync_playwright() as driver:
        # Chromium's socket would not fit under the test's long temp path.
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"),
            env={"PATH": os.defpath, "HOME": str(place.home)},
            args=["--host-resolver-rules=MAP * ~NOTFOUND"],
        )
        page = browser.new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"file://{path}")
        assert (page.title(), len(requests)) == ("demo · command", 1)
        shown = page.locator(".case:visible .name")
        assert shown.count() == 3
        page.fill("#words", "FINE")
        assert [text.strip() for text in shown.all_inner_texts()] == ["fine"]
        page.fill("#words", "")
        page.select_option("#status", "regressed")
        assert [text.split()[0] for text in shown.all_inner_texts()] == ["broken"]
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator(".name").first.bounding_box()["width"] > 300


def test_a_diff_deep_in_a_long_file_keeps_its_line_numbers():
    before = "".join(f"{number}\n" for number in range(1, 50_000))
    assert hunks(before, before.replace("\n30000\n", "\nx\n"), context=1) == [
        "@@ -29999,3 +29999,3 @@",
        " 29999",
        "-30000",
        "+x",
        " 30001",
    ]
