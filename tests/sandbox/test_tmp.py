"""`/tmp` and the other things that ordinary tools take for granted, with and without mounts of a trial's own."""

import io
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
from support import Place, command

from dsh_bench.sandbox.confinement import landlock_abi

pytestmark = pytest.mark.skipif(landlock_abi() < 3, reason="needs Linux 6.2")
ANSWER = {"expect/answer.txt": "the-answer"}


@pytest.fixture(params=["_as_administrator", "_as_user"])
def own_mounts(request, monkeypatch):
    from dsh_bench.sandbox import private_tmp

    way = getattr(private_tmp, request.param)
    try:
        way(lambda: private_tmp._mount_all("/tmp", [], [])).close()
    except (OSError, subprocess.SubprocessError):
        pytest.skip("this machine does not allow it")
    monkeypatch.setattr(private_tmp, "_namespace_maker", lambda: way)


@pytest.fixture
def no_mounts(monkeypatch):
    monkeypatch.setattr("dsh_bench.sandbox.private_tmp._namespace_maker", lambda: None)


@pytest.fixture
def name_in_tmp():
    path = Path("/tmp", f"test-{os.urandom(6).hex()}")
    yield path
    path.unlink(missing_ok=True)


def test_each_trial_has_its_own_tmp_which_its_checks_see(place, own_mounts, name_in_tmp):
    folder = place.case(
        assertions=[command(f"cd /tmp; test -e {name_in_tmp.name} && ! test -e conftest.py")], files=ANSWER
    )
    notes = place.write("notes.txt", "notes")
    script = f"""! test -e {name_in_tmp} && echo mine > {name_in_tmp}; cat {name_in_tmp} {notes} {folder}/expect/*
        echo x > {notes}; echo kept > {place.base}/state/file; touch ../conftest.py /tmp/conftest.py
        python -c 'import os, tempfile; os.rename(tempfile.mkstemp()[1], "moved")'"""
    run = place.run(script, flags={"readable": [str(notes)], "writable": [str(place.base / "state")]}, repeat=2)
    assert [(trial.outcome, trial.answer) for trial in run.card.cases[0].trials] == [("pass", "mine\nnotes")] * 2
    assert (name_in_tmp.exists(), notes.read_text(), (place.base / "state/file").exists()) == (False, "notes", True)


def test_without_mounts_the_real_tmp_is_open_and_the_sandboxes_lie_elsewhere(place, no_mounts, name_in_tmp):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as base, pytest.MonkeyPatch.context() as patch:
        other = Place(Path(base))
        patch.setenv("HOME", str(other.home))
        patch.chdir(other.root)
        folder = other.case(files=ANSWER)
        trial = other.trial(f"echo a > {name_in_tmp}; cat {name_in_tmp} {folder}/expect/*; pwd")
        other.case(assertions=[command(f"cat {name_in_tmp}")])
        assert "is older than this trial" in other.trial("true").reason
        name_in_tmp.chmod(0o755)
        other.case(assertions=[command("sh x.sh")], task=f"Build {name_in_tmp}.", files={"fixture/x.sh": "true"})
        assert "is older than this trial" in other.trial("true").reason
    assert trial.answer.startswith("a\n/var/tmp/dsh-bench-run-")


def test_without_mounts_a_project_in_tmp_stays_hidden_and_whole(place, no_mounts, name_in_tmp):
    if not place.root.is_relative_to("/tmp"):
        pytest.skip("the project is not in /tmp")
    answer = place.case(files=ANSWER) / "expect/answer.txt"
    trial = place.trial(f"echo a > {name_in_tmp} && touch done.txt; cat {answer}; rm {answer}; echo > {answer}; true")
    assert (trial.outcome, trial.answer, answer.read_text()) == ("pass", "", "the-answer")
    assert place.trial(f"cp {name_in_tmp} done.txt; true").outcome == "error"
    assert place.trial(f"cp {answer} done.txt; true").outcome == "fail"
    place.write("bench.yaml", {"targets": {"default": {"command": "true"}}})
    assert "Move the project" in place.bench("doctor").stdout


def test_checks_find_what_was_installed_in_the_home_but_no_start_up_file_of_the_agents(place):
    (outside := place.base / "outside").mkdir()
    (outside / "config.toml").write_text("mine")
    check = command('sh ~/.tools/run && test "$(cat ~/.npmrc)" = setup && ! test -e ~/.cargo/config.toml')
    place.case(assertions=[check], setup="echo setup > ~/.npmrc")
    trial = place.trial(f"mkdir ~/.tools; echo true > ~/.tools/run; echo agent > ~/.npmrc; ln -s {outside} ~/.cargo")
    assert (trial.reason, (outside / "config.toml").read_text()) == ("", "mine")


def test_a_socket_fits_below_a_long_tmpdir(place):
    place.case()
    assert len(str(place.temp)) > 45
    assert place.trial("python -c 'import multiprocessing; multiprocessing.Manager()' && touch done.txt").reason == ""


def test_an_archive_of_another_owner_unpacks(place):
    member = tarfile.TarInfo("done.txt")
    member.uid = 4321
    with tarfile.open(place.case(files={"fixture/a.tar": ""}) / "fixture/a.tar", "w") as archive:
        archive.addfile(member, io.BytesIO())
    assert place.trial("tar xf a.tar").reason == ""


def test_packages_of_the_user_site_are_found(place):
    version = "{}.{}".format(*sys.version_info)
    place.write(place.home / f".local/lib/python{version}/site-packages/mine.py", "")
    place.case(assertions=[command(f"{sys.base_prefix}/bin/python3 -m mine")])
    assert place.trial("true").reason == ""


def test_a_file_that_is_replaced_in_mid_run_stays_readable(place):
    from dsh_bench.sandbox.landlock import Policy, start_confined

    settings = place.write("resolv.conf", "old")
    policy = Policy([Path("/usr"), Path("/lib"), Path("/bin"), settings], [])
    place.write("new", "new").replace(settings)
    ruleset = policy.ruleset([], [])
    done = start_confined(ruleset, None, "/", lambda **_: subprocess.run(["cat", settings], capture_output=True))
    os.close(ruleset)
    assert done.stdout == b"new"


def test_many_suites_need_few_open_files(place, bench_process):
    suites = [f"suite-{number}" for number in range(6)]
    for suite in suites:
        place.case(suite=suite)
    words = [sys.executable, "-m", "dsh_bench", "run", *suites, "--agent-cmd", "touch done.txt"]
    done = subprocess.run(
        words, capture_output=True, text=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
    )
    assert done.returncode == 0, done.stderr


def test_the_checks_find_what_the_setup_made_in_tmp_and_what_they_name(place, own_mounts):
    files = {"hidden/check.sh": "cat /tmp/database"}
    place.case(setup="echo > /tmp/database", assertions=[command("sh check.sh && cat /tmp/report")], files=files)
    assert place.trial("echo > /tmp/report").reason == ""


def test_a_link_in_tmp_that_leads_out_of_it_is_there(place, own_mounts):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as outside:
        (place.base / "link").symlink_to(outside)
        place.case()
        place.run(f"touch {place.base}/link/made", flags={"writable": [str(place.base / "link")]})
        assert os.listdir(outside) == ["made"]
