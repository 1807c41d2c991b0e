"""Finds what a DSH home adds to stock DSH."""

from dataclasses import dataclass
from pathlib import Path

from dsh_bench.settings.dsh_home import PATCH_FILE, plain_yaml

_EVERYDAY_PROFILES = ("web", "desktop", "tui", "headless")


@dataclass(frozen=True)
class OwnAgent:
    """The profile, instructions, skills and plugins that a user works with. It is false if it adds nothing."""

    home: Path
    profile: str
    instructions: list[Path]
    skills: list[str]
    plugins: list[str]

    @staticmethod
    def read(home: Path, agents_home: Path) -> "OwnAgent":
        profile, homes = usual_profile(home), (home, agents_home)
        files = (file for each in homes for file in (*each.glob("skills/*/SKILL.md"), *each.glob("skills/*.md")))
        skills = {file.parent.name if file.name == "SKILL.md" else file.stem for file in files} - {"README"}
        instructions = [file for each in homes if (file := each / "AGENTS.md").is_file()]
        plugins = [*plugins_of(home, profile), *_inserted(home / PATCH_FILE)]
        return OwnAgent(home, profile, instructions, sorted(skills), plugins)

    def __bool__(self) -> bool:
        return bool(self.instructions or self.skills or self.plugins)


def usual_profile(home: Path) -> str:
    """Guess the profile that a home's user works in.

    It is `sdk` only if they have set that one up, or have no other.
    """
    present = [name for name in _EVERYDAY_PROFILES if (home / "profiles" / name / "package.json").is_file()]
    if plugins_of(home, "sdk") or plain_yaml(home / "profiles/sdk" / PATCH_FILE):
        return "sdk"
    return next((name for name in present if plugins_of(home, name)), present[0] if present else "sdk")


def plugins_of(home: Path, profile: str) -> list[str]:
    """List the plugins that are installed in a profile, and those that its patch inserts."""
    manifest = plain_yaml(home / "profiles" / profile / "package.json")
    installed = manifest.get("dependencies") if isinstance(manifest, dict) else None
    return [*(installed if isinstance(installed, dict) else ()), *_inserted(home / "profiles" / profile / PATCH_FILE)]


def _inserted(patch: Path) -> list[str]:
    rows = plain_yaml(patch)
    lists = [row.get("insert") for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []
    return [str(row.get("id")) for each in lists if isinstance(each, list) for row in each if isinstance(row, dict)]
