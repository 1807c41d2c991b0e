"""The agent for a target. To add a kind of agent, add its branch here."""

from dsh_bench.agents.base import Agent
from dsh_bench.agents.command import CommandAgent
from dsh_bench.cases.model import Suite
from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.settings.project import Project, is_path
from dsh_bench.targets.target import CommandTarget, DshTarget, Target


def make_agent(project: Project, target: Target, suite: Suite, scratch: Scratch, redact: Redactor) -> Agent:
    """Checks the target as far as is possible without a model call. The SDK is loaded only where it is used."""
    if isinstance(target, CommandTarget):
        return CommandAgent(project, target, redact)
    assert isinstance(target, DshTarget)
    from dsh_bench.agents.dsh.agent import DshAgent
    from dsh_bench.agents.scripted.agent import ScriptedAgent

    agent = DshAgent(project, target, scratch, redact)
    return ScriptedAgent(agent, target.name, suite) if target.scripted else agent


def missing_release(target: Target) -> str | None:
    """The DSH release that making this target's agent will have to download, if any."""
    if not (isinstance(target, DshTarget) and target.dsh and not is_path(target.dsh)):
        return None
    from dsh_bench.agents.dsh.releases import is_installed, release_name

    return None if is_installed(release := release_name(target.dsh)) else release
