"""Builds the environment that agents and commands inherit, from an allow-list, since no list of secrets is complete."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dsh_bench.redaction import Redactor, is_secret_name

_LOCALE_AND_TERMINAL = "LANG LANGUAGE LC_* TZ TERM COLORTERM NO_COLOR FORCE_COLOR COLUMNS LINES USER LOGNAME SHELL CI"
_TOOLCHAINS = """
    VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV CONDA_EXE PYENV_ROOT PYENV_VERSION PYTHONUTF8 PYTHONIOENCODING
    PYTHONUNBUFFERED PYTHONHASHSEED PYTHONHOME PYTHONUSERBASE
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS PIP_TRUSTED_HOST PIP_CONFIG_FILE UV_INDEX_URL UV_DEFAULT_INDEX
    NVM_DIR NODE_PATH NODE_OPTIONS VOLTA_HOME PNPM_HOME BUN_INSTALL NPM_CONFIG_REGISTRY PLAYWRIGHT_BROWSERS_PATH
    GOROOT GOPATH GOFLAGS GOPROXY GOSUMDB GOPRIVATE GONOSUMDB GOTOOLCHAIN GOMODCACHE CGO_ENABLED
    RUSTUP_HOME RUSTUP_TOOLCHAIN CARGO_HOME CARGO_NET_OFFLINE RUSTFLAGS
    JAVA_HOME MAVEN_HOME GRADLE_HOME SDKMAN_DIR ANDROID_HOME
    GEM_HOME GEM_PATH RBENV_ROOT RBENV_VERSION PERL5LIB DOTNET_ROOT ASDF_DIR ASDF_DATA_DIR ASDF_*_VERSION MISE_DATA_DIR
    CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH PKG_CONFIG_PATH
    CMAKE_PREFIX_PATH CUDA_HOME SDKROOT DEVELOPER_DIR NIX_CC NIX_CFLAGS_COMPILE NIX_LDFLAGS LOCALE_ARCHIVE OPENBLAS_*
"""
_CERTIFICATES_AND_PROXIES = """
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT
    CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE UV_NATIVE_TLS HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
"""
_WINDOWS = "SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT PROGRAMFILES* PROGRAMDATA PROCESSOR_* NUMBER_OF_PROCESSORS OS"
_ALLOWED = f"{_LOCALE_AND_TERMINAL} {_TOOLCHAINS} {_CERTIFICATES_AND_PROXIES} {_WINDOWS}".split()
_HOME_DEFAULTS = {"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "ASDF_DATA_DIR": ".asdf", "VOLTA_HOME": ".volta"}
# They configure the bench and DSH, so `*` must not sweep them in.
_OWN_PREFIXES = ("DSH_", "DEEPSEEK_", "JUDGE_", "CANDIDATE_", "BENCH_")


def inherited_environment(redact: Redactor, pass_env: Sequence[str] = ()) -> dict[str, str]:
    """Select the allowed variables, and those of `passEnv`.

    A secret is passed only by its exact name, never by a glob.
    """

    def is_passed(name: str, value: str) -> bool:
        if name in pass_env:
            return True
        matches = _matches(name.upper(), _ALLOWED) or (_matches(name, pass_env) and not name.startswith(_OWN_PREFIXES))
        return matches and not is_secret_name(name) and redact(value) == value

    env = {name: value for name, value in os.environ.items() if is_passed(name, value)}
    for name, folder in _HOME_DEFAULTS.items():  # These tools would look in the trial's empty home.
        if (Path.home() / folder).is_dir():
            env.setdefault(name, str(Path.home() / folder))
    # A relative entry would let a file in the workspace stand in for a program. Our Python comes last, for
    # machines that have no other.
    path = [*filter(os.path.isabs, os.get_exec_path()), os.path.dirname(sys.executable)]
    return env | {"PATH": os.pathsep.join(dict.fromkeys(path)), "PYTHONDONTWRITEBYTECODE": "1"}


def with_python3(path: str, folder: Path) -> str:
    """Return a `PATH` with a working `python3`, which is the bench's Python if need be.

    On Windows that name is missing, or is a stub that opens the Store.
    """
    found = shutil.which("python3", path=path)
    if found and Path(found).parent.name != "WindowsApps":
        return path
    (folder / "python3.cmd").write_text(f'@"{sys.executable}" %*\n')
    return f"{folder}{os.pathsep}{path}"


def _matches(name: str, globs: Sequence[str]) -> bool:
    return name in globs or any(fnmatchcase(name, glob) for glob in globs if not glob.isidentifier())


def proxy_settings() -> Mapping[str, str]:
    """Return the proxy variables. An agent needs them to reach its model, even when they hold a password."""
    return {name: os.environ[name] for name in os.environ if name.upper().endswith("_PROXY")}
