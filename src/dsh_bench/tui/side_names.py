"""What tells the two runs of a comparison apart, even where they have the same target."""

from dataclasses import dataclass

from dsh_bench.compare.setups import JOBS
from dsh_bench.i18n import _
from dsh_bench.reports import phrases
from dsh_bench.reports.blocks import Line, Table, one_line
from dsh_bench.workflows.compare import Compared

_LONGEST_VALUE = 24


@dataclass(frozen=True)
class SideName:
    role: str
    target: str
    pinned: str
    when: str
    value: str
    """Its value of the first setting that differs."""
    brief: str
    """Only what differs from the other side, the most telling first."""


def side_names(compared: Compared) -> list[SideName]:
    cards = compared.baseline.card, compared.candidate.card
    changes = [each for each in compared.comparison.setup_changes if each.field != JOBS]
    same_target = cards[0].setup.target == cards[1].setup.target
    same_day = cards[0].started_at[:10] == cards[1].started_at[:10]
    same_minute = phrases.when(cards[0].started_at) == phrases.when(cards[1].started_at)
    values = ["", ""]
    if same_target and (setting := next((each for each in changes if each.change == "set"), None)):
        name = "" if setting.field == "model" else f"{phrases.change_name(setting.field)}: "
        values = [name + one_line(value or _("none"), _LONGEST_VALUE) for value in (setting.before, setting.after)]
    if values[0] == values[1]:  # They differ only in what was cut off.
        values = ["", ""]
    names = []
    for role, card, value in zip((_("baseline"), _("candidate")), cards, values, strict=True):
        setup, pinned = card.setup, _("pinned") if card.is_pin else ""
        when = phrases.when(card.started_at) + (card.started_at[16:19] if same_minute else "")
        target = phrases.short_target_of(setup)
        telling = [pinned, value, when[11:] if same_day else when[5:]] if same_target else [setup.target, pinned]
        names.append(SideName(role, target, pinned, when, value, " · ".join(filter(None, telling))))
    return names


def names_table(compared: Compared, *, with_ids: bool) -> Table:
    rows: list[list[str | Line]] = []
    for name, run in zip(side_names(compared), (compared.baseline, compared.candidate), strict=True):
        notes = [name.pinned, "" if run.card.complete else _("incomplete"), name.value]
        note = Line(" · ".join(filter(None, notes)), "plain" if run.card.complete else "warn")
        run_id = Line(run.card.run_id if with_ids else "", "quiet")
        rows.append([Line(name.role, "quiet"), name.target, name.when, note, run_id])
    return Table([], rows)
