"""The environment that agents and commands inherit."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from dsh_bench.redaction import Redactor, is_secret_name

_DROPPED_PREFIXES = ("GIT_", "GITHUB_", "DSH_", "JUDGE_", "CANDIDATE_", "DEEPSEEK_", "XDG_", "PYTEST_", "BENCH_")
_DROPPED = {"PWD", "OLDPWD", "_", "PYTHONPATH", "PYTHONSTARTUP", "PYTHONPYCACHEPREFIX", "BASH_ENV", "ENV", "TMUX"}
_DROPPED |= {"DBUS_SESSION_BUS_ADDRESS", "UV_PROJECT", "UV_PROJECT_ENVIRONMENT", "INIT_CWD", "CDPATH"}
_HOME_DEFAULTS = {"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "ASDF_DATA_DIR": ".asdf", "VOLTA_HOME": ".volta"}


def inherited_environment(redact: Redactor) -> dict[str, str]:
    """The bench's own environment, without secrets and without what points back at the project."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not (name in _DROPPED or name.startswith(_DROPPED_PREFIXES) or is_secret_name(name))
        and redact(value) == value
    }
    for name, folder in _HOME_DEFAULTS.items():  # These tools would look in the trial's empty home.
        if (Path.home() / folder).is_dir():
            env.setdefault(name, str(Path.home() / folder))
    # A relative entry would let a file in the workspace stand in for a program. Our Python comes last, for
    # machines that have no other.
    path = [*filter(os.path.isabs, os.get_exec_path()), os.path.dirname(sys.executable)]
    return env | {"PATH": os.pathsep.join(dict.fromkeys(path)), "PYTHONDONTWRITEBYTECODE": "1"}


def proxy_settings() -> Mapping[str, str]:
    """An agent needs these to reach its model, even when they hold a password."""
    return {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}
