"""Opens the project that a command runs in: its folders, its settings and its environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import platformdirs

from dsh_bench.compat.promptfoo_settings import PromptfooSettings
from dsh_bench.documents.reading import read_document, read_dotenv
from dsh_bench.documents.schema import validate
from dsh_bench.i18n import _
from dsh_bench.results.prices import DEEPSEEK_PRICES, Price
from dsh_bench.results.store import Store
from dsh_bench.sandbox.scratch import sandbox_root
from dsh_bench.settings.dsh_home import Credentials
from dsh_bench.settings.model import Settings, TargetSpec

BUNDLED, LATEST = "bundled", "latest"
_FILE_NAMES = ("bench.yaml", "bench.yml")
_PACKAGE = Path(__file__).resolve().parent.parent
# The built-in suites: inside the package when installed from a wheel, and at the top level in a checkout.
BUILT_IN = _PACKAGE / "benchmarks" if (_PACKAGE / "benchmarks").is_dir() else _PACKAGE.parent.parent / "benchmarks"


def config_folder() -> Path:
    return platformdirs.user_config_path("dsh-bench")


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings
    env: Mapping[str, str] = field(repr=False)
    """The real environment over `.env`."""
    dotenv: Mapping[str, str] = field(default_factory=dict, repr=False)
    own_targets: frozenset[str] = frozenset()
    """Those of the project's settings file, and not of the user's."""
    cluster: str | None = None
    """The address of the Dask scheduler whose workers run the trials. They have the keys, so none is needed here."""

    @staticmethod
    def open(start: Path | str = ".") -> "Project":
        """Open the project around a folder: the nearest one with a `bench.yaml`, else the folder itself."""
        start = Path(start).resolve()
        root = next((folder for folder in (start, *start.parents) if settings_file(folder)), start)
        user, own = _read_settings(config_folder()), _read_settings(root)
        merged = {name: getattr(own, name) for name in own.model_fields_set}
        merged |= {"targets": user.targets | own.targets, "prices": user.prices | own.prices}
        dotenv = read_dotenv(root / ".env")
        return Project(root, user.model_copy(update=merged), dotenv | dict(os.environ), dotenv, frozenset(own.targets))

    def with_cost_limit(self, percentage: str | None) -> "Project":
        """Return the project with the flag's value in place of `maxCostIncrease`."""
        if percentage is None:
            return self
        limit = validate(Settings, {"maxCostIncrease": percentage}, _("the command line")).max_cost_increase
        return replace(self, settings=self.settings.model_copy(update={"max_cost_increase": limit}))

    def variable(self, name: str | None) -> str | None:
        """Read an environment variable, trimmed. A blank one counts as unset."""
        return self.env.get(name or "", "").strip() or None

    def path(self, name: str) -> Path:
        return absolute(name, self.root)

    def relative(self, path: Path) -> str:
        """Spell a path as it is stored: the same in every clone where it lies inside the project."""
        for base, prefix in ((self.root, ""), (self.home, "~/")):
            if path.is_relative_to(base):
                return prefix + path.relative_to(base).as_posix()
        return str(path)

    def credentials(self, home: Path | None) -> Credentials:
        """Read the credentials that a target's DSH home brings."""
        return Credentials.read(home)

    @property
    def home(self) -> Path:
        return Path.home()

    @property
    def suites_root(self) -> Path:
        return self.path(self.settings.suites_root)

    @property
    def datasets_root(self) -> Path:
        return self.root / "datasets"

    @property
    def promptfoo_folder(self) -> Path:
        return self.root / "config"

    @cached_property
    def promptfoo(self) -> PromptfooSettings:
        return PromptfooSettings.read(self.promptfoo_folder)

    @property
    def private_paths(self) -> set[Path]:
        """The answers, the results and the secrets, which no agent may see."""
        own = {self.suites_root, self.datasets_root, *self.store.own_folders, self.root / ".env"}
        return own | {self.dsh_home, self.agents_home, config_folder(), *filter(None, [settings_file(self.root)])}

    @property
    def store(self) -> Store:
        return Store(self.path(self.settings.scorecard_root))

    @property
    def dsh_home(self) -> Path:
        """The user's real DSH home. It is read, never written."""
        return absolute(self.variable("DSH_HOME") or "~/.dsh", self.root)

    @property
    def agents_home(self) -> Path:
        """The folder of the instructions and skills that all of the user's agents share."""
        return absolute(self.variable("DSH_AGENTS_HOME") or "~/.agents", self.root)

    @property
    def sandbox_root(self) -> Path:
        configured = self.settings.sandbox_root
        return sandbox_root(self.path(configured) if configured else None, self.root)

    def pin_file(self, suite_id: str) -> Path:
        return self.suites_root / f"{suite_id}.baseline.json"

    def price(self, model: str | None) -> Price | None:
        return (DEEPSEEK_PRICES | self.settings.prices).get(model or "")


def absolute(name: str, base: Path) -> Path:
    return Path(os.path.abspath(base / os.path.expanduser(name)))


def is_path(dsh: str) -> bool:
    """Tell whether a `dsh` setting names a program, not a release."""
    return dsh not in (BUNDLED, LATEST) and (not dsh[0].isdigit() or "/" in dsh or "\\" in dsh)


def with_absolute_paths(spec: TargetSpec, base: Path) -> TargetSpec:
    """Make a target's paths absolute."""
    single = ["home", "system_prompt"]
    if spec.dsh and is_path(spec.dsh):
        single.append("dsh")
    update: dict[str, object] = {name: str(absolute(path, base)) for name in single if (path := getattr(spec, name))}
    for name in ("patches", "plugins", "readable", "writable"):
        update[name] = tuple(str(absolute(path, base)) for path in getattr(spec, name))
    if spec.instructions:
        update["instructions"] = tuple(str(absolute(path, base)) for path in spec.instructions)
    return spec.model_copy(update=update)


def settings_file(folder: Path) -> Path | None:
    return next((folder / name for name in _FILE_NAMES if os.path.isfile(folder / name)), None)


def _read_settings(folder: Path) -> Settings:
    if not (path := settings_file(folder)):
        return Settings.model_construct()
    data = read_document(path)
    settings = validate(Settings, {} if data is None else data, path)
    targets = {name: with_absolute_paths(spec, folder) for name, spec in settings.targets.items()}
    return settings.model_copy(update={"targets": targets})
