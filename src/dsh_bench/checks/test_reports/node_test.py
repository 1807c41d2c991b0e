"""Reads the events of Node's own test runner. A test is `file::describe > title`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dsh_bench.checks.test_files import is_named_like_a_test
from dsh_bench.checks.test_reports.base import Launch, ReportedTest, json_lines
from dsh_bench.files.manifests import parse_manifest
from dsh_bench.reasons import Reason


def instrument(launch: Launch) -> None:
    """Add our reporter, but only where the runner seems to be used, since a Node that lacks it refuses these flags."""
    text, manifest = launch.line, launch.workspace / "package.json"
    if re.search(r"\b(npm|yarn|pnpm)\b", text) and manifest.is_file():
        scripts = parse_manifest(manifest.name, manifest.read_text(encoding="utf-8", errors="replace")).get("scripts")
        named = scripts.items() if isinstance(scripts, dict) else ()
        text += "".join(f"\n{script}" for name, script in named if "test" in name or name in launch.line)
    if not re.search(r"\b(node|tsx)\b[^;&|\n]*(\s--test\b|test[^\s;&|]*\.[cm]?[jt]s\b)", text):
        return
    # Each reporter needs a destination, as soon as there are two.
    flags = f'--test-reporter="{launch.helper("node_reporter.cjs").as_uri()}" --test-reporter-destination=stderr'
    if "--test-reporter" not in text:
        flags += " --test-reporter=spec"
    if "--test-reporter-destination" not in text:
        flags += " --test-reporter-destination=stdout"
    launch.extend("NODE_OPTIONS", flags)


def read(launch: Launch) -> Iterator[ReportedTest]:
    for report in launch.reports("node-*.jsonl"):
        yield from _results(launch, list(json_lines(report)))


def _results(launch: Launch, events: list[dict[str, Any]]) -> Iterator[ReportedTest]:
    titles: list[str] = []
    errors: dict[str, str] = defaultdict(str)
    waiting: dict[tuple[str, str], None] = {}
    for event in events:
        file, title = launch.relative(event.get("file") or ""), event.get("name") or ""
        is_whole_file = launch.relative(title) == file
        if event["type"] == "test:stderr":
            errors[file] += event["message"].rstrip("\n") + "\n"
        elif event["type"] == "test:enqueue" and not (event["nesting"] or is_whole_file):
            waiting[file, title] = None
        elif event["type"] == "test:start":
            titles[event["nesting"] :] = [title]
        elif event["type"] in ("test:pass", "test:fail"):
            waiting.pop((file, title), None)
            passed = event["type"] == "test:pass"
            name = f"{file}::{' > '.join([*titles[: event['nesting']], title])}"
            if is_whole_file and not passed:
                yield ReportedTest(file, "broken", errors[file] or event["message"])
            elif is_whole_file and is_named_like_a_test(file):  # Node calls a file that only exits a passing test.
                yield ReportedTest(file, "broken", Reason("no-test-reported"))
            elif event["isSuite"] and not passed:
                yield ReportedTest(name, "broken", event["message"])
            elif not (is_whole_file or event["isSuite"]):
                yield ReportedTest(
                    name, "skipped" if event["isSkipped"] else "passed" if passed else "failed", event["message"]
                )
    yield from (ReportedTest(f"{file}::{title}", "unreached") for file, title in waiting)
