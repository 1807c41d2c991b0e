"""Decides which values are secrets, and builds redactors for them."""

import os
from collections.abc import Iterable
from pathlib import Path

from dsh_bench.redaction import Redactor, is_secret_name
from dsh_bench.settings.dsh_home import Credentials
from dsh_bench.settings.project import Project


def redactor(project: Project, own: Iterable[str] = ()) -> Redactor:
    """Build a redactor that knows every secret within the project's reach, and a target's `own`."""
    extra = project.promptfoo.eval_data
    return Redactor([*known_secrets(project), *own], extra.additional_secret_keys, extra.argument_paths)


def known_secrets(project: Project) -> list[str]:
    named = {project.settings.judge.api_key_env, *(spec.api_key_env for spec in project.settings.targets.values())}
    named.add(project.promptfoo.model.api_key_env)
    secrets = [value.strip() for name, value in project.env.items() if name in named or holds_secret(name, value)]
    return secrets + Credentials.read(project.dsh_home).secrets


def error_redactor(start: Path | str = ".") -> Redactor:
    """Build a redactor for an error's text. It never fails, since the settings may be the very thing that is wrong."""
    try:
        return redactor(Project.open(start))
    except Exception:
        return Redactor()


def holds_secret(name: str, value: str) -> bool:
    """Tell whether a variable holds a secret.

    A path or a switch under a name like SSH_AUTH_SOCK or USE_TOKEN is none, and redacting it garbles output.
    """
    return (
        is_secret_name(name) and value.lower() not in ("enabled", "disabled", "default") and not os.path.exists(value)
    )
