"""A watch may cry wolf, and must never miss a change."""

import os
import time

import pytest

from dsh_bench.files import watch as watch_module
from dsh_bench.files.watch import CLOCK_TICK_NS, Watch


def watching(*paths):
    watch = Watch()
    for path in paths:
        watch.note(path)
    return watch


def rewrite_in_secret(file):
    before = file.stat()
    file.write_text("b")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        rewrite_in_secret,
        lambda file: file.chmod(0o755),
        lambda file: file.unlink(),
        lambda file: file.with_name("new").touch(),
    ],
)
def test_it_sees_each_kind_of_change(place, change):
    file = place.write("folder/file", "a")
    time.sleep(2 * CLOCK_TICK_NS / 1e9)
    watch = watching(file.parent, file)
    assert watch.saw_no_change()
    change(file)
    assert not watch.saw_no_change()


def test_a_file_that_has_only_just_changed_is_not_trusted(place, monkeypatch):
    file = place.write("file", "a")
    monkeypatch.setattr(time, "time_ns", lambda: file.stat().st_ctime_ns)
    assert not watching(file).saw_no_change()


def test_a_time_in_whole_seconds_is_trusted_only_after_two(monkeypatch):
    monkeypatch.setattr(watch_module, "_status", lambda _path: (0, 0, 0, 10**9, 10**9))
    monkeypatch.setattr(time, "time_ns", lambda: 2 * 10**9)
    assert not watching("file").saw_no_change()
    monkeypatch.setattr(time, "time_ns", lambda: 4 * 10**9)
    assert watching("file").saw_no_change()
