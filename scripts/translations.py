"""Bring each catalogue up to date with the messages in the source. New ones are left empty, to be translated."""

from pathlib import Path

import polib
from babel.messages.extract import extract_from_dir

PACKAGE = Path(__file__).parent.parent / "src/dsh_bench"


def messages() -> list[str]:
    found = extract_from_dir(PACKAGE, keywords={"_": None, "N_": None}, directory_filter=lambda _folder: True)
    return list(dict.fromkeys(message for _file, _line, message, *_rest in found if isinstance(message, str)))


def main() -> None:
    for path in PACKAGE.glob("locales/*.po"):
        catalogue = polib.pofile(str(path), wrapwidth=0)
        known = {entry.msgid: entry.msgstr for entry in catalogue}
        catalogue[:] = [polib.POEntry(msgid=message, msgstr=known.get(message, "")) for message in messages()]
        catalogue.save()
        print(f"{path.name}: {len(catalogue.untranslated_entries())} of {len(catalogue)} to translate")


if __name__ == "__main__":
    main()
