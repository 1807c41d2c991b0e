"""Offers the choice between stock DSH and the user's own agent, once, and keeps the answer in bench.yaml."""

import json
from collections.abc import Iterator
from dataclasses import replace

import yaml

from dsh_bench.documents.text import encoding_of, write_atomically
from dsh_bench.errors import listed, refuse
from dsh_bench.i18n import _
from dsh_bench.runner.request import RunRequest
from dsh_bench.settings.own_agent import OwnAgent, plugins_of
from dsh_bench.settings.project import Project, settings_file
from dsh_bench.targets.target import DEFAULT, SCRIPTED, Target


def unchosen_agent(project: Project, request: RunRequest) -> OwnAgent | None:
    """Return the user's own agent, if this run would leave it out and nothing says that it should."""
    flags = request.flags
    is_said = flags and (flags.home or flags.command or flags.plugins or flags.profile or flags.model in SCRIPTED)
    is_default = DEFAULT in (request.targets or [DEFAULT]) and not request.resume
    if is_said or not is_default or DEFAULT in project.settings.targets or project.promptfoo.dsh_home:
        return None
    return OwnAgent.read(project.dsh_home, project.agents_home) or None


def what_it_adds(project: Project, agent: OwnAgent) -> Iterator[str]:
    if agent.instructions:
        yield _("instructions: {names}", names=listed(list(map(project.relative, agent.instructions))))
    if agent.skills:
        yield _("skills: {names}", names=listed(agent.skills))
    if agent.plugins:
        yield _("plugins: {names}", names=listed(agent.plugins))


def question_lines(project: Project, agent: OwnAgent) -> list[str]:
    return [
        _("Your DSH in {home}, profile {profile}, has:", home=project.relative(agent.home), profile=agent.profile),
        *(f"  {line}" for line in what_it_adds(project, agent)),
        _("Stock DSH has none of these. Your plugins would run in each trial, and can reach the network."),
        _("The answer is saved in bench.yaml, as the target `default`."),
    ]


def left_out_notices(project: Project, request: RunRequest, targets: list[Target]) -> Iterator[str]:
    if agent := unchosen_agent(project, request):
        yield _(
            "This is stock DSH, without your own {parts}. To test those, add --home {home} --profile {profile}.",
            parts="; ".join(what_it_adds(project, agent)),
            home=project.relative(agent.home),
            profile=agent.profile,
        )
    for target in targets:
        named = project.settings.targets.get(target.name)
        if target.spec.home and "profile" not in target.flags and not (named and named.profile):
            home = project.path(target.spec.home)
            for other in sorted(path.name for path in home.glob("profiles/*") if path.name != target.spec.profile):
                if plugins := plugins_of(home, other):
                    values = {"profile": target.spec.profile, "other": other, "names": listed(plugins)}
                    yield _("This is the profile {profile}, without the plugins of {other}: {names}.", **values)


def save_choice(project: Project, agent: OwnAgent | None) -> Project:
    """Add the choice to bench.yaml, and return the project with the new settings.

    None stands for stock DSH. The rest of the file stays as it is.
    """
    path = settings_file(project.root) or project.root / "bench.yaml"
    data = path.read_bytes() if path.exists() else b""
    choice = {"home": project.relative(agent.home), "profile": agent.profile} if agent else {}
    entry = f'"{DEFAULT}": {json.dumps(choice, ensure_ascii=False)}'
    before = data.decode(encoding_of(data))
    after = _with_target(before, entry)
    try:
        old = yaml.safe_load(before) or {}
        is_right = yaml.safe_load(after) == old | {"targets": (old.get("targets") or {}) | {DEFAULT: choice}}
    except yaml.YAMLError:
        is_right = False
    if not is_right:
        raise refuse(path, _("the answer could not be added to it"), _("add this under `targets`: {line}", line=entry))
    write_atomically(path.resolve(), after.encode(encoding_of(data)))
    return replace(Project.open(project.root), cluster=project.cluster)


def _with_target(text: str, entry: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    plain = entry.replace(f'"{DEFAULT}"', DEFAULT, 1).replace('"home"', "home", 1).replace('"profile"', "profile", 1)
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    targets = next((value for key, value in pairs if key.value == "targets"), None)
    if targets is None and not (isinstance(root, yaml.MappingNode) and root.flow_style):
        start = text if text.endswith("\n") or not text else text + newline
        return f"{start}targets:{newline}  {plain}{newline}"
    if targets is None:
        assert isinstance(root, yaml.MappingNode)
        at, added = root.start_mark.index + 1, f'"targets": {{{entry}}}' + (", " if pairs else "")
    elif not isinstance(targets, yaml.MappingNode):  # It is empty.
        return f"{text[: targets.start_mark.index]} {{{plain}}}{text[targets.end_mark.index :]}"
    elif targets.flow_style:
        at, added = targets.start_mark.index + 1, entry + (", " if targets.value else "")
    else:
        at, added = (
            targets.end_mark.index - targets.end_mark.column,
            f"{' ' * targets.start_mark.column}{plain}{newline}",
        )
        if not text[targets.end_mark.index :] and not text.endswith("\n"):
            at, added = len(text), newline + added
    return text[:at] + added + text[at:]
