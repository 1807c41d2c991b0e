"""Asking, in a terminal, whether to test stock DSH or the user's own agent."""

import sys

import typer

from dsh_bench.cli.output import tell
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.project import Project
from dsh_bench.workflows.own_agent import question_lines, save_choice, unchosen_agent


def with_agent_chosen(project: Project, request: RunRequest) -> Project:
    if not (sys.stdin.isatty() and sys.stderr.isatty() and (agent := unchosen_agent(project, request))):
        return project
    tell(*map(Line, question_lines(project, agent)))
    is_own = typer.confirm(_("Test your own agent, and not stock DSH?"), err=True)
    return save_choice(project, agent if is_own else None)
