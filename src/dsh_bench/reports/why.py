"""Builds the report of `bench why`."""

from collections.abc import Iterator

from dsh_bench.compare.explanation import Cause, Explanation, Finding, Result
from dsh_bench.errors import listed
from dsh_bench.i18n import N_, _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Block, Code, Heading, Line
from dsh_bench.reports.comparison import behaviour_blocks, setup_phrase

_SENTENCES: dict[Result, str] = {
    "one": N_("This change causes the drop:"),
    "only": N_("This is the only change, so nothing was run:"),
    "both": N_("These two changes cause the drop only together:"),
    "either": N_("Each of these two changes causes the drop by itself:"),
    "no-drop": N_("No change causes a drop. The candidate passes as often as the baseline."),
    "baseline-worse": N_("No change causes the drop. The baseline fails as often now."),
    "unchanged": N_("The two snapshots are the same, so no change causes a drop."),
    "undecided": N_("The cause was not found. These changes are not ruled out:"),
}
_MOST_DETAILS = 5


def why_report(explanation: Explanation) -> Iterator[Block]:
    if not explanation.findings:
        yield Heading(_("{suite}: no case got worse", suite=explanation.suite_id), 1, "good")
    for finding in explanation.findings:
        yield from _finding_blocks(finding)
        for case in finding.cases:
            differences = [each for each in explanation.behaviour if each.case == case]
            if differences and len(finding.cases) > 1:
                yield Heading(case, 3)
            yield from behaviour_blocks(differences)
    yield Line("")
    for reason in explanation.unstartable:
        yield Line(_("A mix could not be run: {reason}", reason=phrases.first_line(reason)), "warn")
    for reason in explanation.obstacles:
        yield Line(_("It stopped: {reason}", reason=phrases.first_line(reason)), "warn")
    if explanation.other_cases:
        yield Line(_("Also worse, and not looked into: {names}", names=listed(explanation.other_cases)), "quiet")
    if explanation.trials:
        billed = explanation.spent_usd and not explanation.candidate.scripted
        spent = f" · {phrases.dollars(explanation.spent_usd)}" if billed else ""
        values = {"changes": explanation.changes, "trials": explanation.trials}
        yield Line(_("Changes to choose from: {changes}. Trials run: {trials}.", **values) + spent, "quiet")


def _finding_blocks(finding: Finding) -> Iterator[Block]:
    is_named = bool(finding.causes) and finding.result != "undecided"
    cases = listed(finding.cases)
    title = cases if finding.result == "no-drop" else _("Why {cases} got worse", cases=cases)
    yield Heading(title, 2, "bad" if is_named else "warn")
    yield Line(_(_SENTENCES[finding.result]), indent=1)
    for cause in finding.causes:
        yield from _cause_blocks(cause)


def _cause_blocks(cause: Cause) -> Iterator[Block]:
    if cause.is_plugin:
        yield Line(_("the plugin {name}", name=cause.part), indent=2)
    for change in cause.changes[:_MOST_DETAILS]:
        yield Line(setup_phrase(change), indent=2 + cause.is_plugin)
        if change.diff and not (cause.is_plugin and change.change != "edited"):
            yield Code(change.diff, "diff", 2 + cause.is_plugin)
    if (more := len(cause.changes) - _MOST_DETAILS) > 0:
        yield Line(_("and {count} more, which --json lists", count=more), "quiet", 2)
