"""Expands a target's `env`, and records it in a snapshot."""

import hashlib
import re

from dsh_bench.errors import refuse
from dsh_bench.files.digest import digest, shortened
from dsh_bench.i18n import _
from dsh_bench.redaction import MARK, Redactor, is_secret_name
from dsh_bench.results.snapshot import ENV, Part
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import holds_secret
from dsh_bench.targets.names import portable

_REFERENCE = re.compile(r"\$\{(\w+)\}")
_SLOW_HASH_ROUNDS = 100_000


def expanded(project: Project, written: str) -> str:
    """Fill in each ${NAME}."""

    def value_of(match: re.Match[str]) -> str:
        if match[1] not in project.env and project.cluster and is_secret_name(match[1]):
            return MARK
        if match[1] not in project.env:
            raise refuse(match[1], _("this variable is not set"), _("set it in the environment or in .env"))
        return project.env[match[1]]

    return _REFERENCE.sub(value_of, written)


def variable_part(project: Project, name: str, written: str, redact: Redactor) -> Part:
    """Make a variable's part, which shows what the user wrote and never what a ${NAME} holds.

    A secret that comes that way may differ freely.
    """
    value = expanded(project, written)
    clean = MARK if holds_secret(name, value) else redact(portable(project, value))
    if _REFERENCE.search(written):
        return Part(name=ENV + name, kind="setting", digest=digest(clean), value=redact(portable(project, written)))
    if MARK in clean:  # It may be an ordinary setting with an unlucky name, so an edit must show. Guessing it is slow.
        slow = hashlib.pbkdf2_hmac("sha256", value.encode(), name.encode(), _SLOW_HASH_ROUNDS)
        return Part(name=ENV + name, kind="setting", digest=shortened(slow), value=clean)
    return Part(name=ENV + name, kind="setting", digest=digest(clean), value=clean)
