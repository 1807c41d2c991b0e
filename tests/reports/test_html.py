"""The HTML report stands alone, and outside text stays text in it."""

import os
import re
import shlex
import shutil
from html.parser import HTMLParser

import pytest
import yaml
from support import DONE, REPOSITORY, scorecard, stopped_run

from dsh_bench.compare.runs import compare_runs
from dsh_bench.reports.html import html
from dsh_bench.reports.html_cases import Sources
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.history import PastRun
from dsh_bench.results.snapshot import Part
from dsh_bench.results.store import Run, RunFiles
from dsh_bench.results.trace import Entry, Session, Trace

ODD_ID = '"><img src=x> 100% é#'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def report(place, *words):
    place.json("report", *words, "-o", "report.html")
    return (place.root / "report.html").read_text()


def texts(page, pattern):
    return [" ".join(Page(part).text.split()) for part in re.findall(pattern, page, re.DOTALL)]


def sides(page):
    return texts(page, r'<section class="trial">(.*?)</section>')


def page_of(place, before, after):
    old, new = (Run(card, RunFiles(place.root / f"{card.run_id}.json")) for card in (before, after))
    return html(Sources(new, old), compare_runs(before, after), [], transcripts=True)


def test_the_html_report_stands_alone(place, regressed):
    place.json("report", "latest")
    page = Page(regressed.files.html.read_text())
    assert [tag for tag, _ in page.tags if tag in ("script", "img", "link")] == ["script"]
    assert not any("src" in attributes for _, attributes in page.tags)
    assert {attributes["href"] for _, attributes in page.tags if "href" in attributes} == {
        "#broken",
        "#fine",
        "#unmeasured",
    }
    for part in (
        "REGRESSED: worse on broken",
        "agent.sh was edited",
        "</script><script>",
        "+++ b/evil.txt",
        "Pass rate and cost over time",
    ):
        assert part in page.text
    assert "Answer" in page.text
    assert "Transcript" not in page.text
    place.json("report", "latest", "--transcripts")
    assert "Transcript" in regressed.files.html.read_text()
    place.write("benchmarks/demo.baseline.json", "{")
    assert place.bench("report").returncode == 2


def test_the_baseline_is_beside_the_candidate_wherever_its_files_are(place, agents):
    agents.plan("P", "F")
    pinned = place.run(target="old", repeat=3)
    place.json("baseline", "demo")
    place.run(target="new")
    before, after = sides(report(place, "--transcripts"))
    assert re.match("PASS baseline · trial 1.*b/done.txt.*Transcript.*agent old", before)
    assert re.match("FAIL candidate · trial 1.*Transcript.*agent new", after)
    shutil.rmtree(pinned.files.scorecard.parent)
    assert "files are not here" in sides(report(place, "--transcripts"))[0]
    place.compare("--confirm")
    assert re.match("PASS baseline · rerun 1.*Transcript.*agent old", sides(report(place, "--transcripts"))[0])


def test_the_raw_transcript_is_folded_under_the_readable_one(place):
    run = Run(scorecard(one="F"), RunFiles(place.root / "demo.json"))
    call = Entry(kind="tool", session="s", tool="bash", arguments='{"command": "ls"}', status="succeeded")
    trace = Trace(sessions=[Session(id="s")], entries=[call])
    place.write(run.files.artifacts("one", 1), Artifacts(trace=trace).model_dump_json())
    readable, raw = sides(html(Sources(run), None, [], transcripts=True))[0].split("Raw transcript")
    assert call.arguments in raw
    assert call.arguments not in readable


def test_an_inconclusive_verdict_names_its_cases_and_explains_its_rate(place):
    place.case()
    place.case("edited")
    place.run("touch done.txt")
    place.json("baseline", "demo")
    for name in ("edited", "added"):
        place.case(name, [DONE, {"kind": "file-exists", "path": "other"}])
    place.run("touch done.txt")
    page = report(place)
    (verdict,) = texts(page, r'<section class="verdict">(.*?)</section>')
    assert re.match("INCONCLUSIVE.*100% → 100%.* EDITED FAIL edited ADDED FAIL added .*own trials.* 33%", verdict)
    assert texts(page, r'<summary class="row"><b>(.*?)</b>') == ["EDITED FAIL", "ADDED FAIL", "PASS"]


def test_only_the_names_in_a_headline_are_links(place):
    page = page_of(place, scorecard(may="P", worse="P"), scorecard(may="F", worse="P"))
    assert 'INCONCLUSIVE: <a href="#may">may</a> may have got worse</h2>' in page


def test_the_trend_has_cost_and_no_rate_for_an_incomplete_run(place):
    runs = [stopped_run(place), place.run("touch done.txt"), place.run("touch done.txt")]
    runs[1].card.summary.cost_usd = runs[2].card.summary.cost_usd = 1.5
    runs[2].card.repeat = 3
    setup = runs[2].card.setup
    setup.snapshot = setup.snapshot.with_parts([Part.setting("script", "solution")])
    page = html(Sources(runs[2]), None, [PastRun(run.card, run.files.scorecard, []) for run in runs], transcripts=False)
    scripted, whole, stopped = texts(page, r'<div class="past(?: marked)?">(.*?)</div>')
    assert "this run 100% not billed" in scripted
    assert "100% $1.50" in whole
    assert ("3 trials of each case" in scripted, "trials of each" in whole) == (True, False)
    assert "incomplete - 1/2 passed, 1 not run" in stopped
    assert '<i style="width: 50.0%"></i><i class="unmeasured" style="width: 50.0%">' in page


def test_the_documented_workflows_upload_the_report_of_a_failed_gate(place, regressed):
    for workflow in re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/ci.md").read_text(), re.DOTALL):
        *_, last_job = yaml.safe_load(workflow)["jobs"].values()
        *_, write, upload = last_job["steps"]
        assert write["if"] == upload["if"] == "always()"
        place.json(*shlex.split(write["run"])[1:])
        assert "REGRESSED" in (place.root / upload["with"]["path"] / "report.html").read_text()


@pytest.fixture
def tab(place, browser):
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        # Chromium's socket would not fit under the test's long temp path.
        chromium = driver.chromium.launch(
            executable_path=shutil.which("chromium"),
            env={"PATH": os.defpath, "HOME": str(place.home)},
            args=["--host-resolver-rules=MAP * ~NOTFOUND"],
        )
        yield chromium.new_page()


def test_in_a_browser_no_outside_script_runs_and_a_phone_stacks_the_sides(place, regressed, tab):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(f"file://{place.json('report', '--transcripts')['path']}")
    assert (tab.title(), len(requests)) == ("demo · command", 1)
    before, after = tab.locator("#broken .trial").all()
    assert before.bounding_box()["y"] == after.bounding_box()["y"]
    tab.set_viewport_size({"width": 360, "height": 700})
    assert before.bounding_box()["x"] == after.bounding_box()["x"]
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert after.locator("pre").evaluate_all("all => all.every(pre => pre.scrollWidth <= pre.clientWidth)")


def test_in_a_browser_links_open_cases_and_the_filter_survives_back(place, tab):
    from playwright.sync_api import expect

    before = scorecard(shaky="P" * 12, fine="P", **{ODD_ID: "P"})
    after = scorecard(shaky="P" + "F" * 11, fine="P", **{ODD_ID: "E"})
    address = place.write("report.html", page_of(place, before, after)).as_uri()
    shown = tab.locator(".case:visible .name")
    tab.goto(f"{address}#fine")
    expect(tab.locator("#fine .trial").first).to_be_in_viewport()
    tab.select_option("select", "fail")
    expect(shown).to_have_text(["shaky"])
    tab.get_by_role("link", name=ODD_ID).click()
    expect(tab.locator(".case[open]:target .name")).to_have_text(ODD_ID)
    expect(shown).to_have_count(3)
    tab.go_back()
    expect(shown).to_have_text(["shaky"])
    tab.fill("input", "FINE")
    tab.goto("about:blank")
    tab.go_back()
    expect(tab.locator("input")).to_have_value("FINE")
    expect(tab.get_by_text("No case matches")).to_be_visible()
    tab.get_by_role("button", name="Show all cases").click()
    expect(shown).to_have_count(3)
