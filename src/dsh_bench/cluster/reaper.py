"""Ends the agents of a killed worker and deletes its files. They would otherwise go on spending, with no timeout."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dsh_bench.files.writer import remove
from dsh_bench.sandbox.processes import end_processes_under


@contextmanager
def reaper(scratch: Path) -> Iterator[None]:
    """Start the reaper process. It waits on a pipe, which closes however this process ends."""
    command = [sys.executable, "-P", "-m", __name__, str(scratch)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield
        finally:
            process.kill()


if __name__ == "__main__":
    sys.stdin.read()
    end_processes_under(sys.argv[1])
    remove(sys.argv[1])
