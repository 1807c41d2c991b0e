"""Reads a scorecard, whichever format it is in."""

import json
import re
from pathlib import Path

from pydantic import ValidationError

from dsh_bench.compat.agent_bench import AGENT_BENCH_SCHEMA, from_agent_bench
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.results.migrations import DAMAGE, upgrade_scorecard
from dsh_bench.results.record import VERSION
from dsh_bench.results.scorecard import SCHEMA, Scorecard

_OUR_OPENING = re.compile(rf'\s*\{{\s*"schema"\s*:\s*"{re.escape(SCHEMA)}"')


def parse_scorecard(text: str, path: Path) -> Scorecard:
    """Read a scorecard, or say what is wrong with it. Only a file that dsh-bench wrote is called fit to delete."""
    restore = _("restore the file, or delete it")
    try:
        card = Scorecard.model_validate_json(text)
        if card.version == VERSION:
            return card
        damage = ""
    except ValidationError as error:
        damage = _first_problem(error)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        if not _OUR_OPENING.match(text):
            raise _not_a_scorecard(path) from None
        raise refuse(path, _("the scorecard is damaged: {damage}", damage=damage), restore) from None
    schema = data.get("schema") if isinstance(data, dict) else None
    if schema == AGENT_BENCH_SCHEMA:
        try:
            return from_agent_bench(data)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = _("the scorecard is damaged: {damage}", damage=repr(error)[:200])
            raise refuse(path, cause, _("restore the file, or name another run")) from None
    if schema != SCHEMA:
        raise _not_a_scorecard(path)
    if isinstance(data.get("version"), int) and data["version"] > VERSION:
        cause = _(
            "the scorecard has format {theirs}; this release reads up to {ours}", theirs=data["version"], ours=VERSION
        )
        raise refuse(path, cause, _("upgrade dsh-bench"))
    if data.get("version") in range(1, VERSION):
        try:
            return Scorecard.model_validate(upgrade_scorecard(data))
        except ValidationError as error:
            damage = _first_problem(error)
        except DAMAGE as error:
            damage = damage or repr(error)[:200]
    raise refuse(path, _("the scorecard is damaged: {damage}", damage=damage), restore)


def _not_a_scorecard(path: Path) -> BenchError:
    return refuse(path, _("this is not a scorecard"), _("`bench history` lists the runs"))


def _first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
