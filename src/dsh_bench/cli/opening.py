"""The project that the command was started in."""

from dsh_bench.i18n import set_language
from dsh_bench.settings.project import Project


def open_project(start: str = ".") -> Project:
    project = Project.open(start)
    if project.settings.language:
        set_language(project.settings.language)
    return project
