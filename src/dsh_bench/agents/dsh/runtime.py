"""Which DSH program runs, and asking it about itself without booting it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dsh_bench.agents.dsh.releases import is_bundled, release_name, release_program
from dsh_bench.errors import refuse
from dsh_bench.i18n import _
from dsh_bench.redaction import Redactor
from dsh_bench.sandbox.environment import inherited_environment
from dsh_bench.sandbox.visibility import install_root
from dsh_bench.settings.project import Project, is_path

BUNDLED = "bundled"
NO_TELEMETRY = {"DSH_TELEMETRY_DISABLED": "1"}
NO_ENDPOINT = {"DEEPSEEK_BASE_URL": "http://127.0.0.1:9"}
"""For a start that must call no model. The default is a public host."""


@dataclass(frozen=True)
class Runtime:
    label: str
    """`bundled`, a release, or a path."""
    words: tuple[str, ...]

    @property
    def readable(self) -> list[Path]:
        program = Path(self.words[-1]).resolve()
        # A packaged runtime has its helper programs beside it.
        return [program.parent if program.name.startswith("deepseek-harness") else install_root(program)]

    def ask(self, arguments: Sequence[str], home: Path, redact: Redactor) -> subprocess.CompletedProcess[str]:
        """Run a subcommand that only prints, on a throwaway home."""
        folders = {"HOME": str(home), "USERPROFILE": str(home), "DSH_HOME": str(home)}
        try:
            return subprocess.run(
                [*self.words, *arguments],
                env=inherited_environment(redact) | NO_TELEMETRY | NO_ENDPOINT | folders,
                cwd=home,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=60,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = _("DSH could not be run: {problem}", problem=getattr(error, "strerror", error))
            raise refuse(self.words[-1], cause, _("name another with --dsh")) from None


def find_runtime(project: Project, dsh: str | None, *, prefer_own: bool) -> Runtime:
    """The one that is named; else the user's own on PATH, so that upgrading it is what gets tested; else ours."""
    if dsh is None and prefer_own:
        ours = os.path.dirname(sys.executable)  # The `dsh` there only starts the bundled runtime.
        dsh = shutil.which("dsh", path=os.pathsep.join(each for each in os.get_exec_path() if each != ours))
    if dsh in (None, BUNDLED):
        return _bundled()
    assert dsh
    if not is_path(dsh):
        release = release_name(dsh)
        return _bundled() if is_bundled(release) else Runtime(release, (str(release_program(release)),))
    if not os.path.isfile(dsh):
        raise refuse(dsh, _("there is no DSH program here"), _("give the path of the dsh program, or a release"))
    node = [shutil.which("node") or "node"] if dsh.endswith((".js", ".mjs", ".cjs")) else []
    return Runtime(project.relative(Path(dsh).absolute()), (*node, os.path.abspath(dsh)))


def _bundled() -> Runtime:
    from deepseek_harness_runtime import bundled_runtime_path

    try:
        return Runtime(BUNDLED, (str(bundled_runtime_path()),))
    except (FileNotFoundError, ValueError) as error:
        raise refuse("DSH", str(error).split(". ")[0], _("reinstall dsh-bench, or name a runtime with --dsh")) from None
