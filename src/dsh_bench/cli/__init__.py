"""The command line: reads the global options, runs the command, and turns its errors into exit codes."""

import argparse
import atexit
import contextlib
import gc
import io
import sys
import traceback
from collections.abc import Iterator

from dsh_bench.cli.app import app
from dsh_bench.errors import BenchError, Exit, Interrupted, Problem, refuse
from dsh_bench.i18n import LANGUAGES, _, locale_language, set_language


def main() -> None:
    # Start-up makes many objects and little garbage, and the default would collect a hundred times during it.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Or Python would search every object for garbage on its way out.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    options, arguments = _split_global_options(sys.argv[1:])
    as_json = "--json" in arguments
    with _exit_on_error(as_json=as_json):
        _choose_language(options.lang, as_json=as_json)
        if options.verbose:
            from dsh_bench.cli.output import log_to_stderr  # It loads pydantic and Rich, which help does not need.

            log_to_stderr()
        app(arguments, prog_name="bench")


def _split_global_options(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Separate `--lang` and `--verbose` from the command's own arguments.

    Click accepts a group's options only before the command. These may stand anywhere, even after `--help`.
    """
    parser = argparse.ArgumentParser(prog="bench", add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--lang", nargs="?", const="")
    parser.add_argument("--verbose", action="store_true")
    try:
        return parser.parse_known_args(arguments)
    except argparse.ArgumentError:  # Such as `--verbose=1`, which Click then refuses in its own words.
        return parser.parse_args([]), arguments


def _choose_language(asked: str | None, *, as_json: bool) -> None:
    if asked is not None and asked[:2].lower() not in LANGUAGES:
        raise refuse(f"--lang {asked}", _("there is no such language"), _("choose from: {names}", names="en, zh"))
    if as_json:  # Errors and notes are part of the document.
        asked = "en"
    set_language(asked[:2].lower() if asked else locale_language(), fixed=bool(asked))


@contextlib.contextmanager
def _exit_on_error(*, as_json: bool) -> Iterator[None]:
    """Print an error and exit with its code. A crash exits with 3, never with the 1 that means a regression."""
    try:
        yield
    except SystemExit as error:
        if isinstance(error.__context__, BrokenPipeError):  # Typer answers a closed pipe with 1.
            sys.exit(Exit.NO_VERDICT)
        raise
    except (KeyboardInterrupt, Interrupted):
        sys.exit(Exit.INTERRUPTED)
    except Exception as error:
        from dsh_bench.cli.output import print_errors  # It loads pydantic and Rich, which help does not need.

        print_errors(_problems_of(error), as_json=as_json)
        sys.exit(Exit.USAGE if isinstance(error, BenchError) else Exit.NO_VERDICT)


def _problems_of(error: Exception) -> tuple[Problem, ...]:
    if isinstance(error, BenchError):
        return error.problems
    if isinstance(error, OSError):
        return (Problem.of_os_error(error),)
    return (Problem(_("a bug in dsh-bench"), "".join(traceback.format_exception(error)), _("please report it")),)
