"""Writes the scripted model's commands in the language of each shell tool that DSH may offer."""

import base64
import posixpath
import re
import shlex
import stat
from collections.abc import Collection, Iterator
from typing import Protocol

from dsh_bench.files.tree import Member, Tree


class Shell(Protocol):
    tool: str
    list_files: str

    def delete(self, path: str) -> str: ...

    def copy(self, tree: Tree, member: Member) -> Iterator[str]:
        """Yield commands that put this file or link in the place of whatever has its path."""


class Bash:
    tool = "bash"
    list_files = "ls"
    _PIECE_BYTES = 45_000  # As base64, well within the longest argument that a process may have.

    def delete(self, path: str) -> str:
        return f"rm -rf -- {shlex.quote(path)}"

    def copy(self, tree: Tree, member: Member) -> Iterator[str]:
        path = shlex.quote(f"./{member.path}")
        prepare = f"mkdir -p {shlex.quote('./' + posixpath.dirname(member.path))} && rm -rf {path}"
        if member.link is not None:
            yield f"{prepare} && ln -s -- {shlex.quote(member.link)} {path}"
            return
        for number, piece in enumerate(_base64_pieces(tree, member, self._PIECE_BYTES)):
            write = f"echo '{piece}' | base64 -d >> {path}"
            yield write if number else f"{prepare} && {write}"
        if member.mode & stat.S_IXUSR:
            yield f"chmod +x {path}"


class PowerShell:
    """Commands that use nothing that Windows PowerShell 5.1 lacks."""

    tool = "pwsh"
    list_files = "Get-ChildItem -Name"
    _PIECE_BYTES = 18_000  # As base64, within the 32,767 characters of a command line on Windows.

    def delete(self, path: str) -> str:
        literal = f"-LiteralPath {self._quote(f'./{path}')}"
        return f"if (Test-Path {literal}) {{ Remove-Item {literal} -Recurse -Force }}"

    def copy(self, tree: Tree, member: Member) -> Iterator[str]:
        path, folder = self._quote(f"./{member.path}"), self._quote(f"./{posixpath.dirname(member.path)}")
        prepare = f"$null = [IO.Directory]::CreateDirectory({folder}); {self.delete(member.path)}"
        if member.link is not None:
            yield f"{prepare}; $null = New-Item -ItemType SymbolicLink -Path {path} -Value {self._quote(member.link)}"
            return
        for number, piece in enumerate(_base64_pieces(tree, member, self._PIECE_BYTES)):
            write = (
                f"$bytes = [Convert]::FromBase64String('{piece}'); $file = [IO.File]::Open({path}, 'Append'); "
                "$file.Write($bytes, 0, $bytes.Length); $file.Close()"
            )
            yield write if number else f"{prepare}; {write}"
        if member.mode & stat.S_IXUSR:
            yield f"if ($IsLinux -or $IsMacOS) {{ chmod +x {path} }}"

    @staticmethod
    def _quote(text: str) -> str:
        """Quote a text. Typographic quotation marks are doubled too, since PowerShell takes them for plain ones."""
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def shell_among(tools: Collection[str]) -> Shell:
    return PowerShell() if "pwsh" in tools and "bash" not in tools else Bash()


def _base64_pieces(tree: Tree, member: Member, piece_bytes: int) -> Iterator[str]:
    """Yield a file's content as pieces of base64. An empty file is one empty piece."""
    data = (tree.root / member.path).read_bytes()
    for start in range(0, len(data) or 1, piece_bytes):
        yield base64.b64encode(data[start : start + piece_bytes]).decode()
