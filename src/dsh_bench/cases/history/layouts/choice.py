"""Choosing the layout for a commit's tests."""

import re
from collections.abc import Sequence

from dsh_bench.cases.history.layouts.base import Files, Layout
from dsh_bench.cases.history.layouts.compiled import go_layout, rust_layout
from dsh_bench.cases.history.layouts.node import node_layout
from dsh_bench.cases.history.layouts.python import python_layout

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")


def layout_for(tests: Sequence[str], files: Files) -> Layout | None:
    """For the language that most of these test files are in."""
    choices = [
        ([path for path in tests if path.endswith(".py")], python_layout),
        ([path for path in tests if _SCRIPT.search(path) and not path.endswith("-d.ts")], node_layout),
        ([path for path in tests if path.endswith(".go")], go_layout),
        ([path for path in tests if path.endswith(".rs")], rust_layout),
    ]
    own, layout = max(choices, key=lambda choice: len(choice[0]))
    return layout(own, files) if own else None
