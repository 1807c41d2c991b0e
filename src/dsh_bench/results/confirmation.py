"""Stores what the confirmations of one comparison have found, beside the candidate's scorecard."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.reasons import Reason
from dsh_bench.results.migrations import DAMAGE, upgrade_notes
from dsh_bench.results.record import VERSION, RecordWithReasons
from dsh_bench.results.scorecard import RunHead
from dsh_bench.results.store import Run, RunFiles, Store, read_run

Role = Literal["baseline", "candidate"]
JudgedAgain = Literal["candidate-passes", "both-fail", "candidate-is-worse"]
"""What today's judge made of the two sides' stored answers. The first two are drift."""
ROLES: tuple[Role, Role] = ("baseline", "candidate")


def cannot_run_again(role: Role, reason: Reason) -> Reason:
    return Reason("baseline-not-rerunnable" if role == "baseline" else "candidate-not-rerunnable", reason=reason)


class CaseNotes(RecordWithReasons):
    reason_fields = ("obstacle",)

    regraded: tuple[bool, bool] | None = None
    regraded_by: str | None = None
    blocked: list[Role] = Field(default_factory=list)
    """The sides on which it could not be rerun."""
    obstacle: Reason | None = None

    @property
    def judged_again(self) -> JudgedAgain | None:
        if self.regraded is None:
            return None
        baseline_passes, candidate_passes = self.regraded
        if candidate_passes:
            return "candidate-passes"
        return "candidate-is-worse" if baseline_passes else "both-fail"


class Notes(RecordWithReasons):
    reason_fields = ("blocked", "stopped")

    version: int = Field(default=VERSION, le=VERSION)
    cases: dict[str, CaseNotes] = Field(default_factory=dict)
    asked: bool = False
    blocked: dict[Role, Reason] = Field(default_factory=dict)
    """Why a side could not be rerun at all."""
    stopped: Reason | None = None
    baseline_worse: bool = False

    @property
    def obstacles(self) -> list[Reason]:
        found = [cannot_run_again(role, reason) for role, reason in self.blocked.items()]
        return [*found, Reason("reruns-stopped", reason=self.stopped)] if self.stopped else found

    def for_another_try(self) -> "Notes":
        """Return the notes without their obstacles, which may have been put right since."""
        cases = {name: notes.model_copy(update={"blocked": [], "obstacle": None}) for name, notes in self.cases.items()}
        return Notes(cases=cases, asked=True, baseline_worse=self.baseline_worse)


@dataclass(frozen=True)
class ConfirmationFolder:
    """The folder of one comparison's reruns. It has a scorecard for each side."""

    path: Path

    @staticmethod
    def of(store: Store, baseline: RunHead, candidate: RunHead) -> "ConfirmationFolder":
        return ConfirmationFolder(store.files(candidate.run_id, candidate.suite_id).confirmations / baseline.run_id)

    def files(self, role: Role) -> RunFiles:
        return RunFiles(self.path / f"{role}.json")

    def reruns(self, role: Role) -> Run | None:
        path = self.files(role).scorecard
        return read_run(path) if path.exists() else None

    @property
    def mixes_folder(self) -> Path:
        """Where `why` keeps a scorecard for each mix of the two sides."""
        return self.path / "mixes"

    def mixes(self) -> Iterator[Run]:
        return map(read_run, sorted(self.mixes_folder.glob("*/*.json")))

    def notes(self) -> Notes:
        path = self.path / "notes.json"
        try:
            return Notes.model_validate(upgrade_notes(json.loads(path.read_bytes()))) if path.exists() else Notes()
        except DAMAGE:
            raise refuse(
                path, _("the file is damaged, or from a newer release"), _("restore the file, or delete it")
            ) from None

    def save(self, notes: Notes) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path / "notes.json", notes.model_dump_json(indent=2), durable=True)
