"""The files of a case that names a commit."""

import re
import textwrap
from collections.abc import Sequence

from dsh_bench.cases.history.candidates import Candidate
from dsh_bench.cases.history.layouts.base import Layout
from dsh_bench.cases.history.tasks import WrittenTask
from dsh_bench.documents.yaml_values import scalar

MUST_PASS = "must-pass.txt"
AGENT_SECONDS = 900
_NOT_IN_YAML = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def case_files(
    candidate: Candidate, layout: Layout, task: WrittenTask, fixed: Sequence[str], kept: Sequence[str]
) -> dict[str, str]:
    """The case file lacks its `id`."""
    lines = [f"title: {scalar(candidate.subject)}", f"commit: {scalar(candidate.id)}"]
    if task.written_by:
        lines += ["tags: [model-written]", f"# The task was written by the model {' '.join(task.written_by.split())}."]
    text = _NOT_IN_YAML.sub("\ufffd", task.text.replace("\r\n", "\n"))
    lines += ["task: |2", textwrap.indent(text, "  ").rstrip("\n"), f"timeoutSeconds: {AGENT_SECONDS}"]
    if layout.prepare:
        lines.append(f"prepare: {scalar(layout.prepare)}")
    lines += ["assertions:", f"  - kind: {'tests' if fixed else 'command'}", f"    run: {scalar(layout.test)}"]
    lines.append(f"    mustPass: {MUST_PASS}" if fixed else "    timeoutSeconds: 300")
    files = {"case.yaml": "\n".join(lines) + "\n"}
    if fixed:
        names = ["# These fail before the fix.", *fixed, "", "# These must go on passing.", *kept]
        files[MUST_PASS] = "\n".join(names) + "\n"
    return files
