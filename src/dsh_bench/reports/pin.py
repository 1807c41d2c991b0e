"""What a user should know about a pin that they have just made."""

from collections.abc import Iterator

from dsh_bench.errors import listed
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line


def pin_warnings(not_carried: list[str], not_cloned: list[str]) -> Iterator[Line]:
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
