"""Writes what a CI system reads: JUnit XML, and GitHub's step summary."""

import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from dsh_bench.compare.model import Comparison
from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.reports.comparison import comparison_report
from dsh_bench.reports.junit import junit
from dsh_bench.reports.markdown import markdown
from dsh_bench.reports.run import run_report
from dsh_bench.results.scorecard import Scorecard

_SUMMARY_BYTES = 900_000  # GitHub drops a summary that is over 1 MiB.


def require_writable(path: Path) -> None:
    """Refuse an output path that cannot be written. Call it before anything is spent."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise refuse(path, str(error.strerror), _("check the path and its permissions")) from None
    if (path.exists() and not path.is_file()) or not os.access(path.parent, os.W_OK):
        raise refuse(path, _("a file cannot be written here"), _("check the path and its permissions"))


def publish(results: Sequence[Scorecard | Comparison], junit_path: Path | None) -> None:
    if junit_path:
        write_atomically(junit_path, junit(results))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        reports = (run_report(each) if isinstance(each, Scorecard) else comparison_report(each) for each in results)
        with open(summary, "a", encoding="utf-8") as file:
            file.write(markdown(chain.from_iterable(reports), _SUMMARY_BYTES) + "\n")
