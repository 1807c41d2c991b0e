"""What confirmations of one comparison have found. It is kept beside the candidate's scorecard."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from dsh_bench.documents.text import write_atomically
from dsh_bench.errors import refuse
from dsh_bench.i18n import _, as_sentence, say
from dsh_bench.results.scorecard import RunHead
from dsh_bench.results.store import Run, RunFiles, Store, read_run
from dsh_bench.results.wording import Said, WordedRecord

Role = Literal["baseline", "candidate"]
JudgedAgain = Literal["candidate-passes", "both-fail", "candidate-is-worse"]
"""What today's judge made of the two sides' stored answers. The first two are drift."""
ROLES: tuple[Role, Role] = ("baseline", "candidate")


def cannot_run_again(role: Role, reason: str) -> str:
    if role == "baseline":
        return say("the baseline cannot be run again: {reason}", reason=as_sentence(reason))
    return say("the candidate cannot be run again: {reason}", reason=as_sentence(reason))


class CaseNotes(WordedRecord):
    sentences = ("obstacle",)

    regraded: tuple[bool, bool] | None = None
    regraded_by: str | None = None
    blocked: list[Role] = Field(default_factory=list)
    """The sides on which it could not be rerun."""
    obstacle: Said | None = None

    @property
    def judged_again(self) -> JudgedAgain | None:
        if self.regraded is None:
            return None
        baseline_passes, candidate_passes = self.regraded
        if candidate_passes:
            return "candidate-passes"
        return "candidate-is-worse" if baseline_passes else "both-fail"


class Notes(WordedRecord):
    sentences = ("blocked", "stopped")

    version: Literal[1] = 1
    cases: dict[str, CaseNotes] = Field(default_factory=dict)
    asked: bool = False
    blocked: dict[Role, Said] = Field(default_factory=dict)
    """Why a side could not be rerun at all."""
    stopped: Said | None = None
    baseline_worse: bool = False

    @property
    def obstacles(self) -> list[str]:
        found = [cannot_run_again(role, reason) for role, reason in self.blocked.items()]
        return (
            [*found, say("the reruns stopped: {reason}", reason=as_sentence(self.stopped))] if self.stopped else found
        )

    def for_another_try(self) -> "Notes":
        """What stood in the way last time may have been put right."""
        cases = {name: notes.model_copy(update={"blocked": [], "obstacle": None}) for name, notes in self.cases.items()}
        return Notes(cases=cases, asked=True, baseline_worse=self.baseline_worse)


@dataclass(frozen=True)
class ConfirmationFolder:
    """Each side's reruns are a scorecard."""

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
            return Notes.model_validate_json(path.read_bytes()) if path.exists() else Notes()
        except ValidationError:
            raise refuse(
                path, _("the file is damaged, or from a newer release"), _("restore the file, or delete it")
            ) from None

    def save(self, notes: Notes) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path / "notes.json", notes.model_dump_json(indent=2), durable=True)
