"""Collects the secrets that a target brings, beyond those of the project."""

import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from dsh_bench.documents.reading import read_dotenv
from dsh_bench.errors import BenchError
from dsh_bench.redaction import Redactor, secret_arguments
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import holds_secret, redactor


def target_redactor(
    project: Project, spec: TargetSpec, env: Mapping[str, str], patches: Iterable[str], dotenvs: Iterable[Path] = ()
) -> Redactor:
    """Build a target's redactor.

    It also knows each secret that is typed into the command or a patch, which an agent could print on its own.
    """
    secrets = [value for name, value in env.items() if holds_secret(name, value)]
    secrets += filter(None, [project.variable(spec.api_key_env)])
    secrets += project.credentials(Path(spec.home) if spec.home else None).secrets
    with suppress(ValueError):  # An open quote is reported where the command is read.
        secrets += secret_arguments(shlex.split(spec.command or ""))
    for path in dotenvs:
        with suppress(BenchError):
            secrets += (value for name, value in read_dotenv(path).items() if holds_secret(name, value))
    strict = Redactor().for_configuration()
    for text in (spec.command or "", spec.base_url or "", *env.values(), *patches):
        secrets += strict.secrets_in(text)
    return redactor(project, secrets)
