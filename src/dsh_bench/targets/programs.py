"""Finds the files that make up a program: a command agent, an MCP server or a plugin."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dsh_bench.results.snapshot import ON_PATH
from dsh_bench.targets.installed import is_installed_program, node_manifest, node_package
from dsh_bench.targets.names import MODULE, name_of
from dsh_bench.targets.parts import Parts

INTERPRETERS = frozenset("python node sh bash ruby perl bun".split())
_LAUNCHERS = frozenset("env npx npm pnpm yarn bunx deno tsx uv uvx pipx poetry docker java go cargo dotnet".split())
_SYSTEM_FOLDERS = frozenset("bin sbin lib lib64 usr etc dev proc sys run nix System Library Windows".split())
CODE = (".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".sh", ".rb", ".pl", ".jar")
_MANIFESTS = ("package.json", "pyproject.toml")
_QUOTED_PACKAGE = re.compile(r"""["'`]((?:@[\w.-]+/)?\w[\w.-]*)["'`/]""")


def tool_name(program: Path) -> str:
    """Return a program's name without its version: python for python3.12."""
    return program.name.removesuffix(".exe").rstrip("0123456789.")


def add_program(parts: Parts, program: Path, arguments: Sequence[str], *, with_folder: bool) -> str:
    """Add the program that a command line starts. Returns the word that finds it in any clone.

    An interpreter is no part: it belongs to the machine.
    """
    project = parts.project
    is_own = program.is_relative_to(project.root) and not is_installed_program(program)
    on_path = not is_own and str(program.parent) in os.get_exec_path() and shutil.which(program.name) == str(program)
    name = f"{ON_PATH}/{program.name}" if on_path else name_of(project, program)
    if tool_name(program) == "python" and "-m" in arguments[:-1]:
        parts.add_root(name + MODULE + arguments[arguments.index("-m") + 1])
    elif not is_own and tool_name(program) in INTERPRETERS | _LAUNCHERS:
        pass
    elif on_path or is_installed_program(program):
        parts.add_root(name)
    else:
        add_code(parts, program, with_folder=with_folder)
    return program.name if on_path else name


def add_code(parts: Parts, entry: Path, *, with_folder: bool) -> None:
    """Add a script or a module, with the folder around it and the Node packages that it imports.

    Without `with_folder`, a file in the project is taken alone, since the confinement hides the rest.
    """
    real = entry.resolve()
    alone = not with_folder and real.is_relative_to(parts.project.root)
    root = real if alone else _program_folder(parts, real)
    parts.add_path(root)
    if real != entry and not parts.has(entry):
        parts.add_link(entry, real)
    if real.is_dir() or real.suffix in (".js", ".mjs", ".cjs", ".ts", ".mts"):
        # Node takes the kind of module from the nearest manifest.
        manifests = (folder / "package.json" for folder in (real, *real.parents))
        if (manifest := next(filter(Path.is_file, manifests), None)) and not parts.has(manifest):
            parts.add_path(manifest)
        names = {name for text in parts.texts_under(root) for name in _QUOTED_PACKAGE.findall(text)}
        _add_node_packages(parts, root, names)


def add_named_paths(parts: Parts, text: str, *, any_folder: bool = False) -> None:
    """Add what a setting names by absolute paths, apart from tools, data folders and the system's files.

    With `any_folder`, a folder in the project is taken whatever it holds.
    """
    project = parts.project
    for word in text.split(os.pathsep):
        if not os.path.isabs(word) or not os.path.exists(word):
            continue
        path = Path(os.path.normpath(word))
        is_ours = project.root in path.parents
        if parts.has(path) or parts.left_out.is_inside_hidden(path.resolve()) or parts.left_out.is_own(path.resolve()):
            continue
        if is_installed_program(path) or not (is_ours or _is_the_users(path)):
            continue
        if path.is_dir():
            if _is_program_folder(parts, path) and ((any_folder and is_ours) or _holds_code(path)):
                parts.add_path(path)
        elif path.suffix in CODE:
            add_code(parts, path, with_folder=False)
        elif is_ours or not os.access(path, os.X_OK):
            parts.add_path(path)


def _is_the_users(path: Path) -> bool:
    return len(path.parts) > 1 and path.parts[1] not in _SYSTEM_FOLDERS and str(path.parent) not in os.get_exec_path()


def _holds_code(folder: Path) -> bool:
    signs = (*_MANIFESTS, "SKILL.md", "*/SKILL.md", "*/__init__.py", *(f"*{suffix}" for suffix in CODE))
    return any(any(folder.glob(sign)) for sign in signs)


def _is_program_folder(parts: Parts, folder: Path) -> bool:
    """Tell whether a folder can belong to one program, unlike one that holds much else."""
    shared = (parts.project.root, Path.home(), Path(tempfile.gettempdir()))
    holds_others = any(each.is_relative_to(folder) for each in shared) or str(folder) in os.get_exec_path()
    return folder.is_dir() and not holds_others and not parts.left_out.is_inside_hidden(folder)


def _program_folder(parts: Parts, entry: Path) -> Path:
    """Choose an entry point's package, else its folder, short of one that holds much else."""
    if package := node_package(entry):
        return package
    folders = [folder for folder in (entry, *entry.parents) if _is_program_folder(parts, folder)]
    if len(folders) > 1 and folders[0].name == "bin":
        folders.pop(0)
    packages = [folder for folder in folders[:3] if any((folder / name).is_file() for name in _MANIFESTS)]
    return [*packages, *folders, entry][0]


def _add_node_packages(parts: Parts, importer: Path, names: set[str]) -> None:
    """Add the named packages that Node would find above the importer, and all that they depend on."""
    folders = [folder / "node_modules" for folder in importer.parents if (folder / "node_modules").is_dir()]
    for name in sorted(names):
        found = next((folder / name for folder in folders if (folder / name).is_dir()), None)
        if not found or parts.has(found):
            continue
        real = found.resolve()
        if real != found:
            parts.add_link(found, real)
        if not parts.has(real):
            parts.add_path(real)
            manifest = node_manifest(real)
            kinds = ("dependencies", "optionalDependencies", "peerDependencies")
            _add_node_packages(parts, real, {needed for kind in kinds for needed in manifest.get(kind) or ()})
