"""Tells which files of a project DSH reads as instructions and skills."""

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
SKILL_FOLDERS = (".agents/skills", ".dsh/skills")
_IN_SKILL_FOLDERS = tuple(f"{folder}/" for folder in SKILL_FOLDERS)
_TEST_DATA = {"testdata", "fixtures", "fixture", "__fixtures__", "node_modules"}


def is_instruction(path: str) -> bool:
    *folders, name = path.split("/")
    is_skill = f"{path}/".startswith(_IN_SKILL_FOLDERS)
    return is_skill or (name in INSTRUCTION_FILES and _TEST_DATA.isdisjoint(folders))
