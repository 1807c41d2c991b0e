"""How the app ends: by a crash, and on a real terminal by a key or a signal."""

import contextlib
import os
import select
import signal
import subprocess
import time

import pytest
from support import BENCH, alive, eventually

from dsh_bench.errors import Exit
from dsh_bench.tui.app import BenchApp
from dsh_bench.tui.screens.home import Overview

STAYS_ON_SECOND_CASE = """
[ "$BENCH_CASE_ID" = one ] && exec touch done.txt
sleep 600 &
echo $$ $! > pids.part && mv pids.part agent.pids
wait
"""


def test_a_crash_shows_no_locals(place, monkeypatch, capfd, tui):
    def read(project):
        key = "a-secret-" + "value"
        raise ValueError(len(key))

    monkeypatch.setattr(Overview, "read", read)
    app = BenchApp(place.project)
    app.run(headless=True)
    assert isinstance(app.crash, ValueError)
    assert "a-secret-value" not in "".join(capfd.readouterr())


def test_a_signal_before_the_first_screen_ends_the_app(place, tui):
    app = BenchApp(place.project)
    app.interrupt()
    app.run(headless=True)
    assert (app.return_code, app.crash) == (0, None)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("ending", ["quit", "terminate", "hang-up"])
def test_leaving_in_mid_run_stops_saves_and_restores(place, bench_process, ending):
    import fcntl
    import termios

    place.case("one")
    place.case("two")
    place.write("bench.yaml", {"targets": {"slow": {"command": place.agent(STAYS_ON_SECOND_CASE)}}})
    ours, theirs = os.openpty()
    modes, output = termios.tcgetattr(theirs), bytearray()
    process = subprocess.Popen(
        [*BENCH, "run", "demo", "--target", "slow", "--tui"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )

    def read_until(condition):
        deadline = time.monotonic() + 60
        while select.select([ours], [], [], 0.01)[0] or not condition():
            assert time.monotonic() < deadline, output.decode(errors="replace")
            with contextlib.suppress(BlockingIOError):
                output.extend(os.read(ours, 65536))

    try:
        os.set_blocking(ours, False)
        read_until(lambda: b"Live: two" in output and any(place.temp.rglob("agent.pids")))
        agents = next(place.temp.rglob("agent.pids")).read_text().split()
        if ending == "quit":
            os.write(ours, b"q")
            read_until(lambda: b"Stop and quit?" in output)
            os.write(ours, b"y")
        elif ending == "terminate":
            process.send_signal(signal.SIGTERM)
        if ending != "hang-up":
            read_until(lambda: process.poll() is not None)
            assert output.rindex(b"\x1b[?1049l") > output.rindex(b"\x1b[?1049h")
            assert termios.tcgetattr(theirs) == modes
    finally:
        os.close(ours)
        os.close(theirs)
        try:
            process.wait(30)
        finally:
            process.kill()
    assert process.returncode == Exit.INTERRUPTED
    assert len(agents) == 2
    eventually(lambda: not any(map(alive, agents)))
    card = place.project.store.find("latest").card
    assert (card.summary.passed, card.complete, card.stop_reason) == (1, False, "interrupted")
