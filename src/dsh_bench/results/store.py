"""Finds and reads stored runs. There is no index to go stale: the folders are the history."""

import json
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from dsh_bench.documents.text import encoding_of, write_atomically
from dsh_bench.errors import BenchError, Problem, refuse
from dsh_bench.files.digest import digest
from dsh_bench.i18n import _
from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.formats import parse_scorecard
from dsh_bench.results.journal import read_journal
from dsh_bench.results.migrations import DAMAGE, upgrade_artifacts
from dsh_bench.results.scorecard import Scorecard
from dsh_bench.results.summary import summarize


def new_run_id() -> str:
    """Make an id that sorts by time. Its first five hex digits are the microseconds."""
    moment = datetime.now(UTC)
    return f"{moment:%Y%m%d%H%M%S}-{moment.microsecond:05x}{secrets.randbits(12):03x}"


@dataclass(frozen=True)
class RunFiles:
    """Where one run's files are, given its scorecard."""

    scorecard: Path

    @property
    def markdown(self) -> Path:
        return self.scorecard.with_suffix(".md")

    @property
    def html(self) -> Path:
        return self.scorecard.with_suffix(".html")

    @property
    def trials(self) -> Path:
        return self.scorecard.with_suffix(".trials")

    @property
    def confirmations(self) -> Path:
        return self.scorecard.with_suffix(".confirm")

    @property
    def journal(self) -> Path:
        return self.trials / "journal.jsonl"

    @property
    def lock(self) -> Path:
        return self.trials / "running.lock"

    def artifacts(self, case_id: str, number: int) -> Path:
        name = quote(case_id, safe="")
        if name != case_id.lower() or len(name) > 100:
            name = f"{name[:80]}-{digest(case_id)}"
        return self.trials / f"{name}.{number}.json"


@dataclass
class Run:
    """A scorecard, and the place that it was read from or written to."""

    card: Scorecard
    files: RunFiles

    def artifacts(self, case_id: str, number: int) -> Artifacts | None:
        """Read a trial's artifacts.

        There are none where only the scorecard is at hand, as with a pin in a fresh clone.
        """
        try:
            return Artifacts.model_validate(
                upgrade_artifacts(json.loads(self.files.artifacts(case_id, number).read_bytes()))
            )
        except (OSError, *DAMAGE):
            return None


def read_run(path: Path) -> Run:
    """Read a scorecard, with the trials that its journal holds if it was never finished."""
    files = RunFiles(path)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise refuse(path, str(error.strerror), _("check the path and its permissions")) from None
    card = parse_scorecard(data.decode(encoding_of(data), errors="replace"), path)
    if card.finished_at is None:
        cases = {case.id: case for case in card.cases}
        for line in read_journal(files.journal):
            card.setup = line.setup or card.setup
            if line.case in cases:
                cases[line.case].put(line.trial)
        card.summary = summarize(card.cases)
    return Run(card, files)


@dataclass
class Store:
    root: Path
    unreadable: dict[Path, Problem] = field(default_factory=dict)
    """The scorecards that `runs` had to pass over."""

    def files(self, run_id: str, suite_id: str) -> RunFiles:
        return RunFiles(self.root / "runs" / run_id / f"{suite_id}.json")

    def paths(self, suite_id: str | None = None) -> list[Path]:
        """List every scorecard, newest first, without reading any."""
        runs = self.root / "runs"
        if not runs.is_dir():
            return []
        folders = sorted((entry.path for entry in os.scandir(runs) if entry.is_dir()), reverse=True)
        return [
            Path(folder, name)
            for folder in folders
            for name in sorted(os.listdir(folder))
            if name.endswith(".json") and suite_id in (None, name.removesuffix(".json"))
        ]

    def runs(self, suite_id: str | None = None, before: str | None = None) -> Iterator[Run]:
        """Yield the runs, newest first. Each is read only when it is reached."""
        for path in self.paths(suite_id):
            if before is None or path.parent.name < before:
                try:
                    yield read_run(path)
                except BenchError as error:
                    self.unreadable[path] = error.problems[0]

    def find(self, name: str, suite_id: str | None = None, case_id: str | None = None) -> Run:
        """Find a run by its id, a prefix of that, `latest`, or a scorecard file.

        Suites that ran together share an id. `case_id` then picks the one that has that case.
        """
        if name.endswith(".json") or Path(name).is_file():
            run = read_run(Path(name).absolute())
            if suite_id not in (None, run.card.suite_id):
                cause = _('this is a run of "{other}", not "{suite}"', other=run.card.suite_id, suite=suite_id)
                raise refuse(name, cause, _("`bench history` lists the runs"))
            return run
        paths = self.paths(suite_id)
        found = paths[:1] if name == "latest" else [path for path in paths if path.parent.name.startswith(name)]
        if case_id and found and (name == "latest" or len({path.parent for path in found}) == 1):
            runs = (read_run(path) for path in paths if path.parent == found[0].parent)
            if holder := next((run for run in runs if run.card.case(case_id)), None):
                return holder
        if len(found) == 1:
            return read_run(found[0])
        if found:
            choices = ", ".join(str(path) if path.parent.name == name else path.parent.name for path in found[:5])
            raise refuse(name, _("this fits {count} runs", count=len(found)), _("choose from: {names}", names=choices))
        if not paths:
            raise refuse(
                self.root, _("there are no runs yet"), _("make one with `bench run {suite}`", suite=suite_id or "core")
            )
        raise refuse(name, _("there is no such run"), _("`bench history` lists the runs"))

    @property
    def own_folders(self) -> list[Path]:
        return [self.root / "runs", self.contents_folder]

    @property
    def contents_folder(self) -> Path:
        return self.root / "contents"

    def create(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        self.contents_folder.mkdir(mode=0o700, exist_ok=True)
        folders = self.own_folders
        # A root that holds other things, such as the project itself, must not be hidden from git.
        if set(os.listdir(self.root)) <= {"runs", "contents", "index.json", "home", "sandboxes"}:
            folders.append(self.root)
        for folder in folders:
            folder.mkdir(exist_ok=True)
            if not (folder / ".gitignore").exists():
                write_atomically(folder / ".gitignore", "*\n")
