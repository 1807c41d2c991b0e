"""Where errors and signals become exit codes."""

import contextlib
import io
import os
import sys
import threading
from collections.abc import Iterator

from dsh_bench.errors import BenchError, Exit, Interrupted, Problem
from dsh_bench.i18n import _
from dsh_bench.signals import StopCause, on_stop_signals


@contextlib.contextmanager
def guarded() -> Iterator[None]:
    """A crash exits with 3, never with the 1 that means a regression."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        yield
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):  # Typer answers a closed pipe with 1.
            sys.exit(Exit.NO_VERDICT)
        raise
    except (KeyboardInterrupt, Interrupted):
        sys.exit(Exit.INTERRUPTED)
    except BenchError as error:
        _report(error.problems)
        sys.exit(Exit.USAGE)
    except OSError as error:
        _report((Problem.of_os_error(error),))
        sys.exit(Exit.NO_VERDICT)
    except Exception:
        import traceback

        _report((Problem(_("a bug in dsh-bench"), traceback.format_exc(), _("please report it")),))
        sys.exit(Exit.NO_VERDICT)


def _report(problems: tuple[Problem, ...]) -> None:
    from dsh_bench.cli.output import problem_documents, show_json, tell_problems
    from dsh_bench.settings.secrets import error_redactor

    redact = error_redactor()
    problems = tuple(each.redacted(redact) for each in problems)
    with contextlib.suppress(OSError):
        tell_problems(problems)
        if "--json" in sys.argv:
            show_json({"errors": problem_documents(problems)})


@contextlib.contextmanager
def stop_on_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, so that the run winds down and saves. The second kills at once."""
    from dsh_bench.sandbox.scratch import kill_open_scratch_folders

    stop = threading.Event()

    def stopping(cause: StopCause) -> None:
        if stop.is_set() and cause == "ctrl-c":
            kill_open_scratch_folders()
            os._exit(Exit.INTERRUPTED)
        stop.set()

    with on_stop_signals(stopping):
        yield stop
