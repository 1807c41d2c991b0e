"""Shows a trial's messages, tool calls and subagents as a tree that folds."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import Binding, BindingType

from dsh_bench.i18n import _, worded
from dsh_bench.redaction import clip
from dsh_bench.reports.blocks import Block, Code, Line, one_line
from dsh_bench.reports.steps import ShownStep, shown_steps
from dsh_bench.reports.terminal import STYLES
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.steps import relative, step_of
from dsh_bench.results.trace import Entry
from dsh_bench.tui.text import block_lines, wrapped
from dsh_bench.tui.widgets.listing import Listing

RAW_KEY = Binding("R", "screen.raw", _("Raw"), tooltip=_("Switch between the steps and their raw text"))
_BODY_CHARS = 20_000
_MAX_PREVIEWED_ENTRIES = 200
"""A transcript with no more entries than this previews them, if the pane has the room."""
_PREVIEW_LINES = 4
_MIN_SUBJECT_WIDTH = 12
_HEIGHT_FOR_PREVIEWS = 12
_FILE_PATH = re.compile(r'"file_path":\s*"([^"]*)"')
_MAX_EARLIER_CALLS = 30


class StepCache:
    """Works out how one trial's tool calls are shown, each when it is first drawn. The entries may grow."""

    def __init__(self) -> None:
        self._shown: dict[tuple[int, str | None], ShownStep] = {}
        self._indexes: defaultdict[str, list[int]] = defaultdict(list)
        """Where the calls on each file name are among the entries."""
        self._indexed = 0

    def shown(self, call: Entry, entries: Sequence[Entry]) -> ShownStep:
        key = call.number, call.status
        if key not in self._shown:
            earlier = self._earlier_calls(call, entries) if call.tool in ("write", "edit") else []
            self._shown[key] = shown_steps([*earlier, call])[call.number]
        return self._shown[key]

    def _earlier_calls(self, call: Entry, entries: Sequence[Entry]) -> list[Entry]:
        """Return the calls that the diff depends on: those on its file, since the agent last saw the whole of it."""
        for index in range(self._indexed, len(entries)):
            if name := _file_name(entries[index]):
                self._indexes[name].append(index)
        self._indexed = len(entries)
        indexes, path = self._indexes[_file_name(call)], step_of(call).subject
        end = bisect_left(indexes, call.number, key=lambda index: entries[index].number)
        found = []
        for index in reversed(indexes[max(end - _MAX_EARLIER_CALLS, 0) : end]):
            step = step_of(entries[index])
            if step.subject == path and entries[index].status == "succeeded":
                found.append(entries[index])
                if step.kind == "write" or (step.kind == "read" and step.new):
                    return found[::-1]
        return []


def _file_name(entry: Entry) -> str:
    """Guess the name of the call's file with a regex, since parsing the arguments of every call takes too long."""
    found = _FILE_PATH.search(entry.arguments)
    return found[1].rpartition("/")[2] if found else ""


class Row(NamedTuple):
    entry: Entry
    depth: int
    body: Text | None = None
    """One line of an unfolded entry. None for the entry's own line."""


class Transcript(Listing[Row]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "select", _("Fold")),
        RAW_KEY,
        Binding("space", "select", _("Fold"), show=False),
        Binding("right,l", "fold(False)", _("Unfold this step"), show=False),
        Binding("left,h", "fold(True)", _("Fold this step"), show=False),
    ]

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self._entries: Sequence[Entry] = ()
        self._folded: dict[int, bool] = {}
        """What the user chose, by entry number."""
        self._bodies: dict[tuple[int, str | None, bool], list[Text]] = {}
        self._steps, self._is_raw = StepCache(), False
        self._marked: int | None = None
        self._wrapped_at = 0
        self._high_enough_for_previews = False

    def show(self, artifacts: Artifacts | None, marked: int | None = None) -> None:
        """Show a stored trial. The `marked` entry is where it parts from another."""
        self.reset(_("No transcript is stored for this trial.") if artifacts is None else "")
        self._entries, self._marked = _entries_of(artifacts) if artifacts else (), marked
        self._rebuild(marked)
        self._centre()

    def reset(self, empty: str) -> None:
        self.empty, self.moved_by_user = empty, False
        self._entries, self._folded, self._bodies, self._marked = (), {}, {}, None
        self._steps = StepCache()
        self.set_items([], 0)

    def follow(self, entries: Sequence[Entry]) -> None:
        """Show a live trial. The cursor stays on the newest line, unless the user has moved it away."""
        at_end = self.cursor >= len(self.items) - 1
        self._entries = entries
        self.set_items(rows := self._rows(), len(rows) if at_end else self.cursor)

    def toggle_raw(self) -> None:
        """Switch between the steps as an agent's own interface shows them, and the text that the model saw."""
        self._is_raw = not self._is_raw
        self._lay_out_again()

    def refilter(self) -> None:
        self._rebuild(self.current.entry.number if self.current else None)

    def on_resize(self) -> None:
        width, high_enough = self.line_width, self.size.height >= _HEIGHT_FOR_PREVIEWS
        if width != self._wrapped_at or high_enough != self._high_enough_for_previews:
            self._wrapped_at, self._high_enough_for_previews = width, high_enough
            self._lay_out_again()

    def action_select(self) -> None:
        if row := self.current:
            self.action_fold(self._is_unfolded(row.entry))

    def action_fold(self, folded: bool) -> None:
        if row := self.current:
            self._folded[row.entry.number] = folded
            self._rebuild(row.entry.number)

    def line(self, item: Row) -> Text:
        entry, line = item.entry, Text.assemble(("┆ " * item.depth, "dim"))
        if item.body is not None:
            return line + item.body
        line.append("▾ " if self._is_unfolded(entry) else "▸ ", "dim")
        if entry.number == self._marked:
            line.append("≠ " + _("parts here") + " ", "bold yellow")
        if entry.kind == "subagent":
            line.append(one_line(_("subagent {id}", id=entry.text[:8])), "bold magenta")
        elif entry.kind == "tool" and not self._is_raw:
            line.append_text(_step_line(self._steps.shown(entry, self._entries), self.line_width - 1 - line.cell_len))
        elif entry.kind == "tool":
            tool, _space, subject = one_line(worded(entry.headline)).partition(" ")
            line.append(f"{tool} ", "bold red" if entry.status == "error" else "bold cyan").append(subject)
        else:
            speakers = {"user": _("user"), "assistant": _("agent"), "notice": _("notice")}
            line.append(f"{speakers[entry.kind]} ", "bold")
            if not self._shows_body(entry):
                line.append(one_line(entry.headline if self._is_raw else relative(entry.worded_text[:400])))
        line.truncate(max(self.line_width - 1, 1), overflow="ellipsis")
        return line

    def _is_unfolded(self, entry: Entry) -> bool:
        return not self._folded.get(entry.number, entry.kind != "subagent")

    def _shows_body(self, entry: Entry) -> bool:
        """Return whether its body is drawn: unfolded, or as a preview if the user has not chosen and there is room."""
        roomy = len(self._entries) <= _MAX_PREVIEWED_ENTRIES and self._high_enough_for_previews
        previewed = roomy or entry.number == self._marked
        return entry.kind != "subagent" and not self._folded.get(entry.number, not previewed)

    def _lay_out_again(self) -> None:
        self._bodies = {}
        if self.cursor and self.cursor == len(self.items) - 1 and self._marked is None:
            self.follow(self._entries)
        else:
            self.refilter()
            self._centre()

    def _centre(self) -> None:
        if self._marked is not None and not self.moved_by_user:
            self.scroll_to(y=max(self.cursor - 3, 0), animate=False, immediate=True, force=True)

    def _rebuild(self, number: int | None) -> None:
        rows = self._rows()
        self.set_items(rows, next((index for index, row in enumerate(rows) if row.entry.number == number), 0))

    def _rows(self) -> list[Row]:
        started = {entry.text for entry in self._entries if entry.kind == "subagent" and entry.text != entry.session}
        sessions: defaultdict[str | None, list[Entry]] = defaultdict(list)
        for entry in self._entries:
            sessions[entry.session if entry.session in started else None].append(entry)
        previews, chosen = len(self._entries) <= _MAX_PREVIEWED_ENTRIES, {self._marked, *self._folded}
        rows: list[Row] = []

        def add(session: str | None, depth: int) -> None:
            for entry in sessions.pop(session, ()):
                if (
                    not self.filter_text
                    or self.filter_text in f"{entry.tool} {entry.arguments} {entry.text}".casefold()
                ):
                    rows.append(Row(entry, depth))
                    if (previews or entry.number in chosen) and self._shows_body(entry):
                        rows.extend(Row(entry, depth, line) for line in self._body(entry, depth))
                if entry.kind == "subagent" and self._is_unfolded(entry):
                    add(entry.text, depth + 1)

        add(None, 0)
        return rows

    def _body(self, entry: Entry, depth: int) -> list[Text]:
        unfolded = self._is_unfolded(entry)
        key = entry.number, entry.status, unfolded
        if key not in self._bodies:
            width = max(self.line_width - 2 * depth - 1, 20)
            marked = entry.number == self._marked
            blocks = self._blocks(entry, unfolded=unfolded)
            lines = (piece for line in block_lines(blocks) for piece in wrapped(line, width))
            is_diff = any(isinstance(block, Code) and block.language == "diff" for block in blocks)
            preview_lines = 2 * _PREVIEW_LINES if marked or is_diff else _PREVIEW_LINES
            body = list(lines if unfolded else islice(lines, preview_lines))
            self._bodies[key] = body if next(lines, None) is None else [*body, Text.assemble(("  …", "dim"))]
        return self._bodies[key]

    def _blocks(self, entry: Entry, *, unfolded: bool) -> list[Block]:
        if self._is_raw:
            return list(_raw_blocks(entry))
        if entry.kind != "tool":
            body = [Code(relative(clip(entry.worded_text, _BODY_CHARS)).rstrip())]
        else:
            body = list(self._steps.shown(entry, self._entries).body)
        if not unfolded:
            body = [_changed_lines(code) if code.language == "diff" else code for code in body]
        elif not body and entry.tool in ("read", "skill"):
            body = [Code((step_of(entry).new or relative(entry.text)).rstrip())]
        return [replace(code, text=clip(code.text, _BODY_CHARS)) for code in body if code.text]


def _step_line(step: ShownStep, width: int) -> Text:
    """Fit a step on one line. The subject is cut first, so that the remark stays in all but the narrowest pane."""
    verb = Text.assemble((f"{one_line(step.verb)} ", "bold red" if step.tone == "bad" else "bold cyan"))
    remark = Text.assemble((f"  {step.remark}" if step.remark else "", STYLES[step.tone] or "dim"))
    subject = Text(step.subject)
    room = width - verb.cell_len - remark.cell_len
    if room < min(subject.cell_len, _MIN_SUBJECT_WIDTH):
        return verb + subject
    subject.truncate(room, overflow="ellipsis")
    return verb + subject + remark


def _changed_lines(diff: Code) -> Code:
    """Drop the context lines, for which a preview has no room."""
    return replace(diff, text="\n".join(line for line in diff.text.split("\n") if not line.startswith((" ", "@@"))))


def _raw_blocks(entry: Entry) -> Iterator[Block]:
    if entry.kind == "tool":
        try:
            arguments = json.loads(entry.arguments)
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            arguments = {_("arguments"): entry.arguments}
        for name, value in arguments.items():
            text = clip(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), _BODY_CHARS)
            if "\n" in text:
                yield from (Line(f"{name}:", "quiet", 1), Code(text.rstrip(), indent=2))
            else:
                yield Line(f"{name}: {text}".expandtabs(4), "quiet", 1)
    if text := clip(entry.text.rstrip(), _BODY_CHARS):
        yield Code(text)


def _entries_of(artifacts: Artifacts) -> list[Entry]:
    """Return the entries of the trace. A command agent leaves none, so its task and its answer stand in."""
    if trace := artifacts.trace:
        flaw = [Entry(kind="notice", session="", number=-1, text=worded(trace.flaw))] if trace.flaw else []
        return [*trace.entries, *flaw]
    tasks = [Entry(kind="user", session="", number=number, text=task) for number, task in enumerate(artifacts.task)]
    return [*tasks, Entry(kind="assistant", session="", number=len(tasks), text=artifacts.answer)]
