"""Lints and grades eval packs. Nothing here runs an agent, and the results keep dsh-eval-pack's keys."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from dsh_bench.checks.json_values import difference
from dsh_bench.compat import eval_packs as packs
from dsh_bench.errors import refuse, suggest
from dsh_bench.i18n import _
from dsh_bench.results import summary as estimate


def lint(pack: Any) -> dict[str, Any]:
    codes = packs.lint(pack)
    return {"ok": not codes, "errors": codes}


def grade(actual: Any, expected: Any) -> dict[str, Any]:
    found = difference(actual, expected)
    return {"pass": found is None, "difference": found}


def summary(expected: Mapping[str, Any], results: Any, place: str) -> dict[str, Any]:
    """Count the results that pass. `expected` has every task of the pack, so one without a result counts as failed."""
    by_id = _rows(results, "id", f"{place}: results")
    for task_id in by_id:
        if task_id not in expected:
            raise refuse(f"{place}: results", _('the pack has no task "{id}"', id=task_id), suggest(task_id, expected))
    failures = [
        task_id
        for task_id in dict.fromkeys([*by_id, *expected])
        if "actual" not in by_id.get(task_id, {}) or difference(by_id[task_id]["actual"], expected[task_id])
    ]
    total, passed = len(expected), len(expected) - len(failures)
    rate = estimate.six_decimals(Fraction(passed, total or 1))
    return {"total": total, "passed": passed, "failed": len(failures), "pass_rate": rate, "failures": failures}


def pass_at_k(sampling: Any, k: Any, place: str) -> dict[str, Any]:
    tasks, values = [], []
    for index, (task_id, row) in enumerate(_rows(sampling, "task_id", f"{place}: sampling").items()):
        where = f"{place}: sampling[{index}]"
        n = _whole_number(row.get("samples"), 1, None, where, "E_EVAL_SAMPLES", "samples")
        c = _whole_number(row.get("correct"), 0, n, where, "E_EVAL_CORRECT", "correct")
        values.append(estimate.pass_at_k(n, c, _whole_number(k, 1, n, where, "E_EVAL_K", "k")))
        tasks.append({"task_id": task_id, "k": k, "n": n, "c": c, "pass_at_k": estimate.six_decimals(values[-1])})
    return {"k": _whole_number(k, 1, None, place, "E_EVAL_K", "k"), "tasks": tasks, "mean": estimate.mean(values)}


def _rows(rows: Any, key: str, place: str) -> dict[str, dict[str, Any]]:
    if not isinstance(rows, list):
        raise refuse(place, _("must be a list"), _("write it as [first, second]"))
    by_id: dict[str, dict[str, Any]] = {}
    for index, row in enumerate(rows):
        if not (isinstance(row, dict) and isinstance(row.get(key), str)):
            raise refuse(f"{place}[{index}].{key}", _("must be text"), _("put it in quotes"))
        if row[key] in by_id:
            raise refuse(f"{place}[{index}]", _('"{id}" is repeated', id=row[key]), _("keep one of the two"))
        by_id[row[key]] = row
    return by_id


def _whole_number(value: Any, least: int, most: int | None, place: str, code: str, name: str) -> int:
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    if not (is_whole and value >= least and (most is None or value <= most)):
        hint = _("{name} must be a whole number from {least} to {most}", name=name, least=least, most=most or "∞")
        raise refuse(place, code, hint)
    return int(value)
