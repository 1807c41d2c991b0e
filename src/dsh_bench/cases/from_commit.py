"""A case's folders from a commit: its parent is the fixture, its tests are hidden, and the rest is the solution."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dsh_bench.cases.naming import belongs_to_tests, is_test
from dsh_bench.errors import listed, refuse
from dsh_bench.files.git import git, git_environment
from dsh_bench.files.tree import is_inside
from dsh_bench.i18n import _

_LINK, _EXECUTABLE, _SUBMODULE = "120000", "100755", "160000"
_TRAILER = re.compile(r"^([\w-]+-by|Change-Id): .*\n?", re.MULTILINE | re.IGNORECASE)
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Blob(NamedTuple):
    mode: str
    id: str


@dataclass(frozen=True)
class Commit:
    folder: Path
    """Only what lies under this folder of the repository is taken."""
    id: str
    message: str
    before: dict[str, Blob]
    """The files of the first parent, so that a merge stands for all that it brought in."""
    after: dict[str, Blob]

    @staticmethod
    def read(folder: Path, revision: str) -> "Commit":
        git(folder, "rev-parse", "--git-dir")
        unknown = refuse(revision, _("there is no such commit"), _("`git log` lists the commits"))
        named = git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}", refusal=unknown)
        commit = named.decode().strip()
        # From the object itself, which names its parent even in a shallow clone that lacks it.
        parent = re.search(rb"\Atree \w+\nparent (\w+)", git(folder, "cat-file", "commit", commit))
        message = git(folder, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B", commit).decode(
            errors="replace"
        )
        message = _TRAILER.sub("", _UNPRINTABLE.sub("", message)).strip() or "Make the tests pass."
        return Commit(
            folder, commit, message, _files(folder, parent[1].decode()) if parent else {}, _files(folder, commit)
        )


def write_commit_folders(commit: Commit, case: Path, private: Collection[Path]) -> tuple[list[str], list[str]]:
    """Returns the paths that the solution deletes, and notes on what was left out."""
    names = {path.relative_to(commit.folder).as_posix() for path in private if commit.folder in path.parents}
    withheld = sorted(name for name in names if any(_is_under(path, name) for path in commit.before | commit.after))
    before, after = (
        {path: blob for path, blob in files.items() if not any(_is_under(path, name) for name in withheld)}
        for files in (commit.before, commit.after)
    )
    changed = {path: blob for path, blob in after.items() if before.get(path) != blob}
    solution = {path: blob for path, blob in changed.items() if not belongs_to_tests(path)}
    gone = sorted(before.keys() - after.keys())
    if not solution and all(map(belongs_to_tests, gone)):
        cause = _("this commit changes nothing but tests") if changed or gone else _("this commit changes nothing here")
        raise refuse(commit.id[:12], cause, _("name the commit that holds the fix"))
    # A test that the commit deletes may demand the old behaviour, and would then fail every right answer.
    outdated = list(filter(is_test, gone))
    folders = {
        "fixture": {path: blob for path, blob in before.items() if path in after or not is_test(path)},
        # With the tests that did not change, so that an agent gains nothing by weakening one.
        "hidden": {
            path: blob for path, blob in after.items() if is_test(path) or (path in changed and path not in solution)
        },
        "solution": solution,
    }
    unfit = sorted({path for name, files in folders.items() for path in _write(commit.folder, files, case / name)})
    notes = [
        _("Left out, as a submodule or a link that leads outside: {paths}", paths=listed(unfit)) if unfit else "",
        _("Left out, since no agent may see them: {paths}", paths=listed(withheld)) if withheld else "",
        _("Left out, as tests that the commit deletes: {paths}", paths=listed(outdated)) if outdated else "",
        _("The commit changes no test, so its tests may not need the fix.") if changed == solution else "",
    ]
    # A name that is not UTF-8 cannot be written in a case file. If its deletion matters, the check will say so.
    return [path for path in gone if not is_test(path) and path.isprintable()], list(filter(None, notes))


def _is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _files(folder: Path, commit: str) -> dict[str, Blob]:
    files = {}
    shallow = refuse(commit[:12], _("this clone lacks the commit's parent"), _("fetch the full history"))
    for line in filter(None, git(folder, "ls-tree", "-r", "-z", commit, refusal=shallow).split(b"\0")):
        details, _tab, path = os.fsdecode(line).partition("\t")
        mode, _kind, blob = details.split()
        if {"..", ".git", ""}.isdisjoint(path.lower().split("/")):
            files[path] = Blob(mode, blob)
    return files


def _write(repository: Path, files: dict[str, Blob], to: Path) -> Iterator[str]:
    """The stored bytes, untouched by attributes and filters. Yields the paths that cannot be part of a case."""
    yield from (path for path, blob in files.items() if blob.mode == _SUBMODULE)
    links = {}
    words = ["git", "-C", str(repository), "cat-file", "--batch"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=git_environment()) as reader:
        assert reader.stdin and reader.stdout
        for path, blob in ((path, blob) for path, blob in files.items() if blob.mode != _SUBMODULE):
            reader.stdin.write(f"{blob.id}\n".encode())
            reader.stdin.flush()
            if len(header := reader.stdout.readline().split()) != 3:
                raise refuse(path, _("git does not have this file's content"), _("fetch the full history"))
            content = reader.stdout.read(int(header[2]) + 1)[:-1]
            (file := to / path).parent.mkdir(parents=True, exist_ok=True)
            if blob.mode == _LINK:
                links[path] = os.fsdecode(content)
            else:
                file.write_bytes(content)
                file.chmod(0o755 if blob.mode == _EXECUTABLE else 0o644)
    for path, target in links.items():  # Last, so that nothing is written through one.
        (to / path).symlink_to(target)
    for path in [
        path for path in links if os.path.isabs(links[path]) or not is_inside(str(to / path), str(to.resolve()))
    ]:
        (to / path).unlink()
        yield path
