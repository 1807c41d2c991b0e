"""Bring each catalogue up to date with the messages in the source. New ones are left empty, to be translated."""

import ast
from pathlib import Path

import polib

PACKAGE = Path(__file__).parent.parent / "src/dsh_bench"


def messages() -> list[str]:
    """From the syntax tree: the usual extractors miss calls inside f-strings on Python 3.11."""
    nodes = (node for path in sorted(PACKAGE.rglob("*.py")) for node in ast.walk(ast.parse(path.read_bytes())))
    calls = (node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "N_"))
    return sorted({call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)})


def main() -> None:
    for path in PACKAGE.glob("locales/*.po"):
        catalogue = polib.pofile(str(path), wrapwidth=0)
        known = {entry.msgid: entry.msgstr for entry in catalogue}
        catalogue[:] = [polib.POEntry(msgid=message, msgstr=known.get(message, "")) for message in messages()]
        catalogue.save()
        print(f"{path.name}: {len(catalogue.untranslated_entries())} of {len(catalogue)} to translate")


if __name__ == "__main__":
    main()
