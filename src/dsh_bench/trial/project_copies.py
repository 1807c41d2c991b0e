"""Finds the installed copies of a project. They hold today's code, and so the fix of every case from its history."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dsh_bench.files.git import tracked_files
from dsh_bench.files.manifests import parse_manifest
from dsh_bench.files.python_layout import installed_copies, module_names


@dataclass(frozen=True)
class PackageNames:
    """The names that a project has where it is installed."""

    python: frozenset[str]
    npm: str | None
    crate: str | None
    go: str | None

    @staticmethod
    def of(root: Path) -> "PackageNames":
        def text(name: str) -> str:
            return (root / name).read_text(encoding="utf-8", errors="replace") if (root / name).is_file() else ""

        npm = parse_manifest("package.json", text("package.json")).get("name")
        crate = parse_manifest("Cargo.toml", text("Cargo.toml")).get("package", {}).get("name")
        module = re.search(r"(?m)^module\s+\"?(\w[\w./~-]*)", text("go.mod"))
        return PackageNames(
            python=module_names(tracked_files(root)),
            npm=str(npm) if npm else None,
            crate=str(crate) if crate else None,
            go=module[1] if module else None,
        )

    def installed(self, root: Path) -> Iterator[Path]:
        """Find the copies of these packages on this machine."""
        yield from installed_copies(self.python, root)
        if self.npm and (node := shutil.which("node")):
            yield from filter(Path.is_dir, [Path(node).resolve().parent.parent / "lib/node_modules" / self.npm])
        if self.crate:
            cargo = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
            yield from cargo.glob(f"registry/*/*/{self.crate}-[0-9]*")
        if self.go:
            go = Path(os.environ.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go")
            cache = Path(os.environ.get("GOMODCACHE") or go / "pkg/mod")
            name = re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", self.go)
            yield from (*cache.glob(f"{name}@*"), *cache.glob(f"cache/download/{name}/@v"))
