"""The layouts of Go modules and Rust crates."""

import posixpath
import shlex

from dsh_bench.cases.history.layouts.base import Files, Layout, enter


def go_layout(tests: list[str], files: Files) -> Layout | None:
    """Without vet, whose newer checks would fail older code."""
    if (folder := files.nearest("go.mod", tests[0])) is None:
        return None
    packages = {posixpath.relpath(posixpath.dirname(path) or ".", folder or ".") for path in tests}
    names = sorted(name if name == "." else f"./{name}" for name in packages if not name.startswith(".."))
    prepare = f"{enter(folder)}go test -vet=off -run '^$' ./... || go mod download"
    return Layout(f"{enter(folder)}go test -vet=off {shlex.join(names)}", prepare)


def rust_layout(tests: list[str], files: Files) -> Layout | None:
    """Without doc tests, which the agent writes along with the code."""
    if (folder := files.nearest("Cargo.toml", tests[0])) is None:
        return None
    return Layout(f"{enter(folder)}cargo test --tests", f"{enter(folder)}cargo test --tests --no-run || cargo fetch")
