"""Outside text stays text in Markdown."""

import json
import os

from markdown_it import MarkdownIt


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
