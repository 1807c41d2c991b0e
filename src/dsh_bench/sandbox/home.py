"""Fills a trial's home so that ordinary tools work, and undoes the agent's edits to its start-up files."""

import glob
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from dsh_bench.files.writer import FolderWriter, is_inside, remove

_GIT_IDENTITY = b"[user]\n\tname = dsh-bench\n\temail = dsh-bench@localhost\n"
_USER_SITES = {".local/lib": "python*/site-packages", "Library/Python": "*/lib/python/site-packages"}
_START_UP_FILES = """
    .bashrc .bash_profile .bash_login .profile .zshrc .zshenv .gitconfig .npmrc .yarnrc .yarnrc.yml .rspec .mavenrc
    .config/go/env .config/git/config .cargo/config .cargo/config.toml .gradle/init.gradle .m2/settings.xml
""".split()
_START_UP_FILES += [
    f"{base}/{site}/{name}" for base, site in _USER_SITES.items() for name in ("*customize.py", "[!_]*.pth")
]


def populate_home(home: str) -> None:
    """Give a home a git identity, and the packages of `pip install --user`, leaving the trial free to add its own."""
    writer = FolderWriter(home)
    writer.write(".gitconfig", _GIT_IDENTITY)
    for base, pattern in _USER_SITES.items():
        real = os.path.expanduser(f"~/{base}")
        if not os.path.isdir(real):
            continue
        for site in glob.glob(pattern, root_dir=real):
            line = f"import site; site.addsitedir({os.path.join(real, site)!a})\n"
            writer.write(f"{base}/{site}/user.pth", line.encode())


def start_up_files(home: str) -> dict[str, bytes]:
    """Read the files that shells and test runners load by themselves, and that could change what a check finds."""
    files = {}
    for name in _start_up_names(home):
        path = os.path.join(home, name)
        if os.path.isfile(path) and not os.path.islink(path):
            with open(path, "rb", buffering=0) as file:
                files[name] = file.read()
    return files


def restore_start_up_files(home: str, files: Mapping[str, bytes]) -> None:
    """Put the start-up files back as they were. All else stays, such as the packages that the agent installed."""
    for name in {*_start_up_names(home), *files}:
        if _has_replaced_parent(home, name):
            remove(os.path.join(home, Path(name).parts[0]))
        remove(os.path.join(home, name))
    writer = FolderWriter(home)
    for name, content in files.items():
        writer.write(name, content)


def _has_replaced_parent(home: str, name: str) -> bool:
    """Tell whether the agent has put a link or a file in place of a folder above this file."""
    folders = [os.path.join(home, folder) for folder in Path(name).parents[:-1]]
    return bool(folders) and (not is_inside(folders[0], home) or any(map(os.path.isfile, folders)))


def _start_up_names(home: str) -> Iterator[str]:
    present = set(os.listdir(home))
    for pattern in _START_UP_FILES:
        if pattern.partition("/")[0] in present:
            yield from glob.glob(pattern, root_dir=home)
