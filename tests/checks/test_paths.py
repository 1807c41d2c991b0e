"""Paths and globs in assertions."""

import os
from pathlib import Path

from hypothesis import given
from pathspec import GitIgnoreSpec
from pydantic_core import PydanticCustomError
from strategies import joined, seeded

from dsh_bench.checks.files import AllowedPaths, _ignore_line
from dsh_bench.documents.schema import confined_path, validate
from dsh_bench.errors import BenchError

paths = joined("a", "b", "..", ".", "/", "/", "\\", "C:", "\0", " ", "~")


@seeded
@given(paths)
def test_an_accepted_path_stays_inside(path):
    try:
        clean = confined_path(path)
    except PydanticCustomError:
        return
    assert Path(os.path.normpath(os.path.join("/base/root", clean))).is_relative_to("/base/root")
    assert confined_path(clean) == clean


@seeded
@given(joined("a", "*", "**", "/", "[", "]", "!", "-", "^", "\\", " ", "#", "?", "\n", "z"))
def test_an_accepted_glob_can_be_matched(glob):
    try:
        assertion = validate(AllowedPaths, {"kind": "allowed-paths", "paths": glob}, "file")
    except BenchError:
        return
    GitIgnoreSpec.from_lines(map(_ignore_line, assertion.paths)).match_file("a")
