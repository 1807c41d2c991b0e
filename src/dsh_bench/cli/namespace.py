"""Spares an ordinary user the forks that each trial's own `/tmp` would cost."""

from dsh_bench.files.git import is_partial
from dsh_bench.sandbox.scratch import enter_user_namespace
from dsh_bench.sandbox.visibility import git_folders
from dsh_bench.settings.project import Project
from dsh_bench.trial.prepare.store import has_unfinished_prepare


def enter_shared_namespace(project: Project) -> None:
    """Enter one user namespace for all trials, which makes their mounts cheap and confines them just the same.

    The command must own its process, and have started no thread yet.

    Two things work only outside a user namespace, so a command that may need one stays there: ending a `prepare`
    line that another bench left running, and fetching with ssh, which refuses system files that do not seem root's.
    """
    if project.cluster:  # Its trials run elsewhere.
        return
    if not has_unfinished_prepare() and not any(map(is_partial, git_folders(project.root))):
        enter_user_namespace(project.sandbox_root)
