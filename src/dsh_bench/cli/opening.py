"""The project that the command was started in."""

from dataclasses import replace

from dsh_bench.files.git import is_partial
from dsh_bench.i18n import set_language
from dsh_bench.sandbox.scratch import enter_user_namespace
from dsh_bench.sandbox.visibility import git_folders
from dsh_bench.settings.project import Project
from dsh_bench.trial.prepare.store import has_unfinished_prepare


def open_project(start: str = ".", cluster: str | None = None) -> Project:
    project = Project.open(start)
    if project.settings.language:
        set_language(project.settings.language)
    return replace(project, cluster=cluster)


def make_mounts_cheap(project: Project) -> None:
    """For a command that owns its process, before it starts a thread. Trials are confined the same either way.

    Two things work only outside a user namespace, so a command that may need one stays there: ending a `prepare`
    line that another bench left running, and fetching with ssh, which refuses system files that do not seem root's.
    """
    if project.cluster:  # Its trials run elsewhere.
        return
    if not has_unfinished_prepare() and not any(map(is_partial, git_folders(project.root))):
        enter_user_namespace(project.sandbox_root)
