"""The project that the command was started in."""

from dataclasses import replace

from dsh_bench.i18n import set_language
from dsh_bench.settings.project import Project


def open_project(start: str = ".", cluster: str | None = None) -> Project:
    project = Project.open(start)
    if project.settings.language:
        set_language(project.settings.language)
    return replace(project, cluster=cluster)
