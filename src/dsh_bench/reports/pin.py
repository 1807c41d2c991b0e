"""Builds the lines that tell a user about a pin that they have just made."""

from collections.abc import Iterator

from dsh_bench.compare.model import Strength
from dsh_bench.errors import listed
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line
from dsh_bench.reports.phrases import percent

_ENOUGH_TRIALS = 5
_OFTEN_UNDECIDED = 0.15


def strength_lines(runs: int, trials: int, strength: Strength | None) -> Iterator[Line]:
    """Yield what the pin holds, and what a gate against it can be expected to find."""
    yield Line(_("Trials of this agent in the pin: {trials}. Runs pooled: {runs}.", trials=trials, runs=runs), indent=1)
    if not strength:
        return
    yield Line(_("A gate takes about {count} trials when nothing has changed.", count=strength.trials), indent=1)
    if strength.drop_found:
        sentence = _(
            "Four times in five it finds a loss of {drop} of the passes on every case, in about {count} trials.",
            drop=percent(strength.drop_found),
            count=strength.trials_to_find,
        )
        yield Line(sentence, indent=1)
    if not strength.drop_found or strength.undecided_share > _OFTEN_UNDECIDED:
        if strength.fewest_trials < _ENOUGH_TRIALS:
            yield Line(_("With so few trials in the pin, a gate will often fail to decide."), "warn", 1)
        else:
            sentence = _("The suite is too small or too flaky: a gate will often fail to decide. Add cases.")
            yield Line(sentence, "warn", 1)
    if strength.unguarded:
        sentence = _("It cannot guard these cases, which fail too often: {names}", names=listed(strength.unguarded, 30))
        yield Line(sentence, "warn", 1)


def more_trials_wanted(strength: Strength | None) -> int:
    """Return how many more trials of each case would make the pin clearly stronger."""
    if not strength:
        return 0
    if strength.fewest_trials < _ENOUGH_TRIALS:
        return _ENOUGH_TRIALS - strength.fewest_trials
    return _ENOUGH_TRIALS if strength.undecided_share > _OFTEN_UNDECIDED else 0


def pin_warnings(not_carried: list[str], not_cloned: list[str]) -> Iterator[Line]:
    """Yield warnings about the agent's files that the pin lacks, and the cases' files that a clone will lack."""
    if not_carried:
        sentence = _(
            "The pin carries only text that git tracks, so it lacks: {paths}. Once one of these changes, a fresh clone "
            "may be unable to rerun the baseline. To carry one, `git add` it and pin again.",
            paths=listed(not_carried, 12),
        )
        yield Line(sentence, "warn")
    if not_cloned:
        sentence = _(
            "A clone will lack these, which are in your cases: {paths}. Delete each one, or use `git add -f`, or put a "
            "file in the empty folder. Then run and pin again.",
            paths=listed(not_cloned, 12),
        )
        yield Line(sentence, "warn")
