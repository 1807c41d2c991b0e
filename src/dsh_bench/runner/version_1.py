"""Listing the files of a snapshot that was migrated from format 1, which kept one hash for all of them.

Today's files stand in only where that hash covered them all, and still fits.
"""

import json
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dsh_bench.agents.command import add_command_parts
from dsh_bench.errors import BenchError
from dsh_bench.files.contents import Contents
from dsh_bench.files.digest import digest, file_hash
from dsh_bench.files.tree import Tree
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import ENV, HOME, Part, Snapshot
from dsh_bench.settings.dsh_home import CREDENTIALS_FILE, SavedSettings
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import redactor
from dsh_bench.targets.command_words import command_words
from dsh_bench.targets.parts import Parts
from dsh_bench.targets.secrets import target_redactor
from dsh_bench.targets.variables import expanded, variable_part

_NOT_HASHED = {"sessions", "storages", "cache", "attachments", "logs", ".git", ".env", CREDENTIALS_FILE}


def with_files_listed(project: Project, contents: Contents, setup: Setup) -> Setup:
    listers: dict[str, Callable[[Parts, Part, Setup], bool]] = {"program": _program, HOME: _home, f"{ENV}*": _env}
    snapshot = setup.snapshot
    for summary in setup.snapshot.parts:
        if summary.kind != "summary" or summary.name not in listers:
            continue
        project.store.create()
        parts = Parts(project, setup.target, contents, redactor(project))
        with suppress(BenchError, OSError, ValueError):
            if listers[summary.name](parts, summary, setup):
                found = parts.snapshot()
                merged = {part.name: part for part in (*snapshot.parts, *found.parts) if part != summary}
                roots, linked = snapshot.roots + found.roots, snapshot.linked + found.linked
                snapshot = Snapshot(parts=tuple(merged.values()), roots=roots, linked=linked)
    return setup.model_copy(update={"snapshot": snapshot})


def _program(parts: Parts, summary: Part, setup: Setup) -> bool:
    """The hash was of the program or its script, and of only the source files under `readable`."""
    words = command_words(parts.project, setup.command or "")
    named = [path for word in words if (path := Path(word)).is_absolute() and path.exists()]
    program = [path for path in named[:2] if path.is_file()][-1]
    if setup.snapshot.value("readable"):
        return False
    add_command_parts(parts, shlex.join(words))
    files = [part for part in parts.snapshot().parts if part.kind != "setting"]
    hashed = program.name.encode(errors="replace") + file_hash(program, keep_line_ends=True)
    return len(files) <= 1 and digest(hashed) == summary.digest


def _home(parts: Parts, summary: Part, setup: Setup) -> bool:
    from dsh_bench.agents.dsh.parts import add_home

    home, profile = parts.project.path(setup.snapshot.by_name["home"].path or ""), setup.snapshot.text("profile")
    tree = Tree.read(home, lambda path, _is_folder: path in _NOT_HASHED or path == "profiles/node_modules")
    add_home(parts, home, profile or "sdk")
    names_its_url = setup.snapshot.value("baseUrl") or not SavedSettings(home, profile).endpoint
    return tree.digest() == summary.digest and not parts.snapshot().roots and bool(names_its_url)


def _env(parts: Parts, summary: Part, setup: Setup) -> bool:
    project = parts.project
    spec = project.settings.targets.get(setup.target, TargetSpec.model_construct())
    env = {name: expanded(project, written) for name, written in spec.env.items()}
    redact = target_redactor(project, spec, env, ())
    for name, written in spec.env.items():
        parts.add_redacted(variable_part(project, name, written, redact), written)
    plain = {name: value for name, value in env.items() if redact(value) == value}
    hashed = digest(json.dumps(plain, sort_keys=True)) if plain else ""
    return tuple(sorted(env)) == summary.value and hashed == summary.digest
