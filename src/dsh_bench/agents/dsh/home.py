"""The user's home template: read once, then copied for each trial. DSH rewrites any home that it boots on."""

import os
import shutil
from pathlib import Path

from dsh_bench.errors import refuse
from dsh_bench.files.tree import Tree, is_inside
from dsh_bench.i18n import _
from dsh_bench.settings.dsh_home import CREDENTIALS_FILE

# State and secrets, not configuration.
_LEFT_OUT = {"sessions", "storages", "cache", "attachments", "logs", ".git", ".env", CREDENTIALS_FILE}


def snapshot_home(template: Path, to: Path) -> Tree:
    """Links that lead outside become copies, since DSH does not load a plugin through one."""
    root = str(template.resolve())

    def left_out(folder: str, names: list[str]) -> set[str]:
        if folder == os.path.join(root, "profiles"):
            return {"node_modules"}  # Links into a DSH installation, which DSH makes anew.
        return _LEFT_OUT if folder == root else set()

    try:
        shutil.copytree(root, to, symlinks=True, ignore=left_out)
        for link in [path for path in to.rglob("*") if path.is_symlink()]:
            original = Path(root, link.relative_to(to))
            if os.path.isabs(os.readlink(link)) or not is_inside(str(original), root):
                link.unlink()
                if original.is_dir():
                    shutil.copytree(
                        original, link, ignore_dangling_symlinks=True, ignore=shutil.ignore_patterns(".git")
                    )
                elif original.is_file():
                    shutil.copy(original, link)
    except OSError as error:
        cause = _("the home template could not be copied: {problem}", problem=str(error)[:300])
        raise refuse(template, cause, _("name a folder that holds a DSH home")) from None
    return Tree.read(to)
