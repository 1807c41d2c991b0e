"""The command line. Each command imports what it needs when it runs, which keeps `--help` quick."""

import atexit
import gc
import sys

from dsh_bench.errors import refuse
from dsh_bench.i18n import LANGUAGES, _, locale_language, set_language


def main() -> None:
    from dsh_bench.cli.edge import guarded

    # Start-up makes many objects and little garbage, and the default would collect a hundred times during it.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # Or Python would search every object for garbage on its way out.
    with guarded():
        arguments = _choose_language(sys.argv[1:])
        if "--verbose" in arguments:  # Like --lang, it may stand anywhere.
            from dsh_bench.cli.verbose import log_to_stderr

            arguments.remove("--verbose")
            log_to_stderr()
        from dsh_bench.cli.app import app  # Its help is translated as it is imported.

        app(arguments, prog_name="bench")


def _choose_language(words: list[str]) -> list[str]:
    """Returns the words without `--lang`, which may stand anywhere."""
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--lang=") else [word])]
    asked = None
    if "--lang" in words:
        at = words.index("--lang")
        asked, words = "".join(words[at + 1 : at + 2]), words[:at] + words[at + 2 :]
        if asked[:2].lower() not in LANGUAGES:
            raise refuse(f"--lang {asked}", _("there is no such language"), _("choose from: {names}", names="en, zh"))
    if "--json" in words:  # Errors and notes are part of the document.
        asked = "en"
    set_language(asked[:2].lower() if asked else locale_language(), fixed=bool(asked))
    return words
