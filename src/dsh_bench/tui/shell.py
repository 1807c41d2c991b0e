"""What a screen may ask of the application, so that no screen has to import it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from dsh_bench.results.scorecard import Trial
from dsh_bench.results.store import Run
from dsh_bench.settings.project import Project
from dsh_bench.tui.work import Work

if TYPE_CHECKING:
    from dsh_bench.runner.request import RunRequest
    from dsh_bench.workflows.compare import Compared


class Shell(Protocol):
    """The application as its screens see it: it opens other screens, and holds the one piece of work."""

    project: Project
    work: Work | None
    store_revision: int
    """Goes up whenever the stored runs or baselines have changed."""

    @property
    def busy(self) -> bool: ...
    @property
    def jobs(self) -> int: ...
    def open_run(self, run: Run) -> None: ...
    def open_trial(self, run: Run, case_id: str, trial: Trial | None = None) -> None: ...
    def open_comparison(self, compared: "Compared") -> None: ...
    def open_history(self, suite_id: str) -> None: ...
    def choose_agent(self, request: "RunRequest", then: Callable[[], None]) -> None: ...
    def start_run(self, request: "RunRequest") -> None: ...
    def start_confirmation(self, compared: "Compared") -> None: ...
    def start_why(self, compared: "Compared", case_id: str) -> None: ...
