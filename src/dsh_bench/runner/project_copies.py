"""The installed copies of a project. They hold today's code, and with it the fix of every case from its history."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from dsh_bench.files.git import tracked_files
from dsh_bench.files.manifests import parsed
from dsh_bench.files.python_layout import installed_copies


def project_copies(root: Path) -> Iterator[Path]:
    def text(name: str) -> str:
        return (root / name).read_text(encoding="utf-8", errors="replace") if (root / name).is_file() else ""

    yield from installed_copies(tracked_files(root), root)
    if (package := parsed("package.json", text("package.json")).get("name")) and (node := shutil.which("node")):
        yield from filter(Path.is_dir, [Path(node).resolve().parent.parent / "lib/node_modules" / str(package)])
    if crate := parsed("Cargo.toml", text("Cargo.toml")).get("package", {}).get("name"):
        cargo = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        yield from cargo.glob(f"registry/*/*/{crate}-[0-9]*")
    if module := re.search(r"(?m)^module\s+\"?(\w[\w./~-]*)", text("go.mod")):
        go = Path(os.environ.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go")
        cache = Path(os.environ.get("GOMODCACHE") or go / "pkg/mod")
        name = re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", module[1])
        yield from (*cache.glob(f"{name}@*"), *cache.glob(f"cache/download/{name}/@v"))
