"""The HTML report stands alone, and outside text stays text in it."""

import os
import shutil
from html.parser import HTMLParser

import pytest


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
        "agent.sh was edited",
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


@pytest.mark.slow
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
