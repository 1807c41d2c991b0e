"""Chooses which DSH program runs, and asks it about itself without booting it."""

import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from deepseek_harness_runtime import bundled_runtime_path

from dsh_bench.agents.dsh.releases import bundled_release, latest_release, release_name, release_program, version_name
from dsh_bench.errors import BenchError, refuse
from dsh_bench.i18n import _
from dsh_bench.redaction import Redactor
from dsh_bench.results.snapshot import Part
from dsh_bench.sandbox.environment import inherited_environment
from dsh_bench.sandbox.scratch import Scratch
from dsh_bench.sandbox.visibility import install_root
from dsh_bench.settings.project import BUNDLED, LATEST, Project, is_path

log = logging.getLogger(__name__)

NO_TELEMETRY = {"DSH_TELEMETRY_DISABLED": "1"}
NO_ENDPOINT = {"DEEPSEEK_BASE_URL": "http://127.0.0.1:9"}
"""The environment for a start that must call no model. The default URL is a public host."""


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

    def version(self, scratch: Scratch) -> str:
        reply = self.ask(["--version"], scratch.new_folder(), Redactor())
        if reply.returncode or not (match := re.search(r"\d+\.\d+\S*", reply.stdout)):
            cause = _(
                "DSH could not be run: {problem}", problem=Redactor()(reply.stderr.strip())[-300:] or "no version"
            )
            raise refuse(self.words[-1], cause, _("name another with --dsh"))
        return match[0]

    def ask(self, arguments: Sequence[str], home: Path, redact: Redactor) -> subprocess.CompletedProcess[str]:
        """Run a subcommand that only prints, on a throwaway home."""
        folders = {"HOME": str(home), "USERPROFILE": str(home), "DSH_HOME": str(home)}
        try:
            done = subprocess.run(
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
        log.info("%s exited with %d\n%s", shlex.join(done.args), done.returncode, redact(done.stderr))
        return done


def release_part(project: Project, dsh: str | None, scratch: Scratch, *, prefer_own: bool) -> Part:
    """Return the snapshot's part for the DSH that is named, or else for the bundled one.

    With `prefer_own`, the user's own on PATH comes before the bundled one, so that upgrading it is what gets tested.
    """
    if dsh is None and prefer_own:
        ours = os.path.dirname(sys.executable)  # The `dsh` there only starts the bundled runtime.
        dsh = shutil.which("dsh", path=os.pathsep.join(each for each in os.get_exec_path() if each != ours))
    if dsh is None or dsh == BUNDLED:
        return Part.setting("dsh", version_name(bundled_release()))
    if dsh == LATEST:
        return Part.setting("dsh", version_name(latest_release()))
    if not is_path(dsh):
        return Part.setting("dsh", version_name(release_name(dsh)))
    if not os.path.isfile(dsh):
        raise refuse(dsh, _("there is no DSH program here"), _("give the path of the dsh program, or a release"))
    runtime = _program(project, Path(dsh).absolute())
    return Part.setting("dsh", runtime.version(scratch), runtime.label)


def runtime_of(project: Project, release: Part, scratch: Scratch, notify: Callable[[str], None]) -> Runtime:
    """Return the recorded program while it is still the recorded version, and otherwise that release.

    A version is never taken as a path. `notify` is called before a download.
    """
    if release.path and project.path(release.path).is_file():
        with suppress(BenchError):
            if (runtime := _program(project, project.path(release.path))).version(scratch) == release.value:
                return runtime
    name = release_name(str(release.value))
    if name == bundled_release():
        return _bundled()
    return Runtime(name, (str(release_program(name, lambda: notify(name))),))


def _program(project: Project, path: Path) -> Runtime:
    node = [shutil.which("node") or "node"] if path.suffix in (".js", ".mjs", ".cjs") else []
    return Runtime(project.relative(path), (*node, str(path)))


def _bundled() -> Runtime:
    try:
        return Runtime(BUNDLED, (str(bundled_runtime_path()),))
    except (FileNotFoundError, ValueError) as error:
        raise refuse("DSH", str(error).split(". ")[0], _("reinstall dsh-bench, or name a runtime with --dsh")) from None
