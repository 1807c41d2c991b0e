"""Finds what an agent did differently: in failing against passing trials, and step by step in two traces."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from math import comb
from typing import NamedTuple

from dsh_bench.compare.model import Difference, Divergence, Trait
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import Trial
from dsh_bench.results.steps import step_of
from dsh_bench.results.trace import Entry, Trace

_RUNS_TESTS = re.compile(
    r"\b(pytest|unittest|jest|vitest|mocha|tox|rspec|ctest|node --test"
    r"|(go|cargo|npm|pnpm|yarn|make|mvn|gradlew?) (run )?test)\b"
)
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-? *['"]?(?P<end>[A-Za-z_]\w*+)['"]?(?P<rest>[^\n]*+).*?(?:^\t*(?P=end)$|\Z)""",
    re.DOTALL | re.MULTILINE,
)
_ONLY_NAMES_TESTS = {"grep", "rg", "find", "pip", "pip3", "which", "git", "rm", "install", "add"}
_READERS = {"cat", "head", "tail", "less", "bat", "nl", "sed"}
_ROUTINE = {"cd", "echo", "ls", "pwd", "true", "mkdir", "printf", "export", *_READERS}
_HAVE_SUBCOMMANDS = {
    "git",
    "npm",
    "pnpm",
    "yarn",
    "cargo",
    "go",
    "make",
    "pip",
    "uv",
    "docker",
    "python",
    "python3",
    "node",
    "sh",
}
# Few traits are of the first family, so each needs less evidence than one of the many files and commands.
_FAMILIES: tuple[tuple[Trait, ...], ...] = (("ran-tests", "skill", "tool-error"), ("read", "changed", "ran", "tool"))
_FALSE_ALARMS = 0.03
_LEAST_GAP = 0.6
_LEAST_SHARE = 0.8
_MOST_SHOWN = 5
_VARIES = re.compile(
    r"[^\s\"']*dsh-bench-run-\w+-\w+/\d+/(workspace/?|files)|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
)


class Feature(NamedTuple):
    """One thing that happened in a trial, such as reading a certain file."""

    trait: Trait
    subject: str = ""


class TrialFeatures(NamedTuple):
    """A trial, reduced to the features of its outcome and of what the agent did."""

    outcome_features: frozenset[Feature]
    features: frozenset[Feature] | None
    """What the agent did, or None where that is not stored."""

    @staticmethod
    def of(trial: Trial, artifacts: Artifacts | None) -> "TrialFeatures":
        outcome = {Feature("test-fails", name) for name in trial.failing_tests}
        if trial.agent_failure:
            outcome.add(Feature("limit", trial.agent_failure))
        if not artifacts:
            return TrialFeatures(frozenset(outcome), None)
        features = {Feature("changed", file.path) for file in artifacts.files if file.kind != "folder"}
        for call in artifacts.trace.calls() if artifacts.trace else ():
            features.update(_call_features(call))
        return TrialFeatures(frozenset(outcome), frozenset(features))


def differences(
    passing: Sequence[TrialFeatures], failing: Sequence[TrialFeatures], *, exact: bool = False
) -> list[Difference]:
    """List what sets the failing trials apart from the passing ones, leaving out what may be chance.

    With `exact`, each side does the same every time, so one trial of each is enough.
    """
    if not failing:
        return []
    # Not quite all, since a flaky test can fail a trial for a reason of its own.
    counts = Counter(feature for trial in failing for feature in sorted(trial.outcome_features))
    shared = [feature for feature, count in counts.most_common() if count / len(failing) >= _LEAST_SHARE]
    # One trial's failing tests are in its own report.
    shared = [feature for feature in shared if feature.trait == "limit" or len(failing) > 1][:3]
    found = [_difference(feature, 0, len(passing), counts[feature], len(failing)) for feature in shared]
    good, bad = ([trial.features for trial in side if trial.features is not None] for side in (passing, failing))
    if good and bad:
        found += [each for family in _FAMILIES for each in _separating(family, good, bad, exact)][:_MOST_SHOWN]
    return found


def _separating(
    family: Sequence[Trait], good: list[frozenset[Feature]], bad: list[frozenset[Feature]], exact: bool
) -> Iterator[Difference]:
    """Yield the features of a family that separate passing from failing trials, the widest gap first.

    One counts if hardly any of its family would separate the trials as well, were they dealt at random.
    """
    in_good, in_bad = (
        Counter(feature for trial in side for feature in trial if feature.trait in family) for side in (good, bad)
    )
    features = sorted(in_good.keys() | in_bad.keys(), key=lambda each: (family.index(each.trait), each.subject))
    patterns = {tuple(feature in trial for trial in (*good, *bad)) for feature in features}
    totals = Counter(map(sum, patterns))

    def chance_of_gap(total: int, gap: float) -> float:
        counts = (
            count for count in range(total + 1) if abs(count / len(good) - (total - count) / len(bad)) >= gap - 1e-9
        )
        return sum(comb(len(good), count) * comb(len(bad), total - count) for count in counts) / comb(
            len(good) + len(bad), total
        )

    gaps = {feature: abs(in_good[feature] / len(good) - in_bad[feature] / len(bad)) for feature in features}
    wide = {feature: gap for feature, gap in gaps.items() if gap >= _LEAST_GAP}
    for feature, gap in sorted(wide.items(), key=lambda item: -item[1]):
        if exact or sum(chance_of_gap(total, gap) * count for total, count in totals.items()) <= _FALSE_ALARMS:
            yield _difference(feature, in_good[feature], len(good), in_bad[feature], len(bad))


def _difference(feature: Feature, passing: int, of_passing: int, failing: int, of_failing: int) -> Difference:
    return Difference(
        trait=feature.trait,
        subject=feature.subject,
        passing=passing,
        of_passing=of_passing,
        failing=failing,
        of_failing=of_failing,
    )


def _call_features(call: Entry) -> Iterator[Feature]:
    step = step_of(call)
    if call.status == "error":
        yield Feature("tool-error", call.tool)
    elif step.kind == "skill":
        yield Feature("skill", step.subject)
    elif step.kind == "read":
        yield Feature("read", step.subject)
    elif step.kind == "command":
        yield from _command_features(step.subject)
    elif step.kind == "other":
        yield Feature("tool", call.tool)


def _command_features(line: str) -> Iterator[Feature]:
    """Yield the features of each command in a shell line. A here-document is data, and is skipped."""
    for command in re.split(r"&&|\|\||[;|\n]", _HERE_DOCUMENT.sub(r"\g<rest>", line)):
        words: list[str] = []
        with suppress(ValueError):
            words = [word for word in shlex.split(command.partition(">")[0]) if not re.match(r"-|\w+=", word)]
        program = words[0].rpartition("/")[2] if words else ""
        if program in _READERS:
            yield from (
                Feature("read", word.removeprefix("./")) for word in words[1:] if re.search(r"\.\w+$|^[A-Z]\w+$", word)
            )
        elif program not in _ROUTINE and _RUNS_TESTS.search(command) and _ONLY_NAMES_TESTS.isdisjoint(words[:3]):
            yield Feature("ran-tests")
        elif program and program not in _ROUTINE:
            has_subcommand = program in _HAVE_SUBCOMMANDS and " -c " not in command
            yield Feature("ran", " ".join([program, *words[1:2]]) if has_subcommand else program)


def first_divergence(before: Trace, after: Trace) -> Divergence | None:
    """Return the first step at which two traces differ, if any.

    It compares the tool calls, session by session, and then the final answers. Remarks on the way differ every time.
    """
    for step, (old, new) in enumerate(zip_longest(_steps(before), _steps(after)), 1):
        if not (old and new and _comparison_key(old) == _comparison_key(new)):
            lines = [entry.headline if entry else None for entry in (old, new)]
            if old and new and lines[0] == lines[1]:
                lines = [f"{old.headline}: {line}" for line in _first_differing_lines(old, new)]
            return Divergence(
                step=step,
                before=lines[0],
                after=lines[1],
                before_entry=old.number if old else None,
                after_entry=new.number if new else None,
            )
    return None


def _steps(trace: Trace) -> list[Entry]:
    order = {session.id: index for index, session in enumerate(trace.sessions)}
    calls = sorted(trace.calls(), key=lambda call: order.get(call.session, 0))  # Sessions interleave by chance.
    return (
        calls + [entry for entry in trace.entries if entry.kind == "assistant" and entry.session == trace.root.id][-1:]
    )


def _first_differing_lines(old: Entry, new: Entry) -> tuple[str, str]:
    """Return the first lines that differ in two steps with one headline, such as two writes to the same file."""
    sides = map(_lines, (old, new))
    one, other = next((pair for pair in zip_longest(*sides, fillvalue="") if pair[0] != pair[1]), ("", ""))
    start = max(next((at for at, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1]), 0) - 50, 0)
    return one[start : start + 120].strip(), other[start : start + 120].strip()


def _lines(entry: Entry) -> list[str]:
    arguments = _arguments(entry) if entry.kind == "tool" else entry.text
    values = [arguments[key] for key in sorted(arguments)] if isinstance(arguments, dict) else [arguments]
    return [line for value in values for line in str(value).splitlines()]


def _comparison_key(entry: Entry) -> object:
    return (entry.tool, _arguments(entry), entry.status) if entry.kind == "tool" else entry.text


def _arguments(entry: Entry) -> object:
    """Return a call's arguments without what varies by chance: a trial's paths, UUIDs and the description."""
    text = _VARIES.sub("", entry.arguments)
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        arguments = text
    if isinstance(arguments, dict):
        arguments.pop("description", None)
    return arguments
