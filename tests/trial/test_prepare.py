"""`prepare`: it runs once for each set of lock files, and each trial gets a result of its own."""

import shutil

import pytest
from repositories import fix, module, start
from support import NOTHING, command, downloads

from dsh_bench.sandbox.confinement import landlock_abi

STAMP = "mkdir -p deps/one && od -An -N8 -tx8 /dev/urandom > deps/one/stamp"
LARGE = f"{STAMP} && cd deps/one && touch $(seq 501)"
PYPROJECT = """\
project = {name = "tiny", version = "1", description = "Tiny", scripts = {tiny = "tiny:main"}}
build-system = {requires = ["flit_core"], build-backend = "flit_core.buildapi"}
"""


@pytest.fixture(autouse=True)
def own_cache(place, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(place.home / ".cache"))


def answers(run):
    assert [trial.reason for case in run.card.cases for trial in case.trials if trial.reason] == []
    return [trial.answer.strip() for case in run.card.cases for trial in case.trials]


def test_it_runs_once_for_each_set_of_lock_files(place):
    for name, lock in {"a": "1", "b": "1", "c": "2"}.items():
        place.case(name, [NOTHING], prepare=STAMP, files={"fixture/uv.lock": lock, "fixture/own.py": name})
    first = answers(place.run("cat deps/one/stamp", jobs=3, repeat=2))
    assert (len(set(first[:4])), len(set(first[4:])), len(set(first))) == (1, 1, 2)
    assert answers(place.run("cat deps/one/stamp")) == first[::2]


def test_a_script_that_it_names_counts_as_a_lock_file(place):
    for text in ("old", "new"):
        place.case(assertions=[NOTHING], prepare="sh ./get.sh", files={"fixture/get.sh": f"echo {text} > got"})
        assert answers(place.run("cat got")) == [text]


@pytest.mark.parametrize("line", [STAMP, LARGE], ids=["small", "large"])
@pytest.mark.parametrize("machine", ["as it is", "shared /tmp", "no Landlock"])
def test_no_trial_can_change_the_result_for_another(place, monkeypatch, machine, line):
    if machine != "as it is" and landlock_abi():
        monkeypatch.setattr("dsh_bench.sandbox.private_tmp._namespace_maker", lambda: None)
        if machine == "no Landlock":
            monkeypatch.setattr("dsh_bench.sandbox.landlock.abi_version", lambda: 0)
    place.case(assertions=[command("test -e deps/mine")], prepare=line, allowedPaths=["nothing"])
    script = (
        "test -L deps/one && echo linked; cat deps/one/stamp; ls deps; echo spoilt | tee deps/one/stamp > deps/mine"
    )
    first, second = answers(place.run(f"{script}; true", repeat=2, jobs=1))
    assert first == second
    assert ("linked" in first) == (line == LARGE and landlock_abi() > 0)


def test_a_failure_is_an_error_with_its_output_and_is_not_remembered(place):
    flag = place.home / ".local/lib/flag"
    flag.parent.mkdir(parents=True)
    place.case(assertions=[NOTHING], prepare=f"test -e {flag} || {{ echo no such package >&2; exit 7; }}")
    trial = place.trial("true")
    assert (trial.outcome, "exited with 7" in trial.reason, "no such package" in trial.reason) == ("error", True, True)
    flag.touch()
    assert place.trial("true").outcome == "pass"


@pytest.mark.parametrize(
    ("line", "built"),
    [
        ("mkdir dist && cat a.p? | gzip > dist/all", "gunzip < dist/all"),
        ("mkdir made && cp a.p? made/a.txt", "cat made/a.txt"),
        ("cat ?.py > bundle.txt", "cat bundle.txt"),
        ("cat a.p? | gzip > program && chmod +x program", "gunzip < program"),
    ],
)
def test_what_is_built_from_one_commit_is_not_given_to_another(place, line, built):
    start(place, {"a.py": module("'the text before the fix'")})
    older = fix(place, value="'the text after the fix'")
    for name, commit in {"a-newer": fix(place, "b"), "b-older": older}.items():
        place.case(name, [NOTHING], commit=commit, prepare=line)
    newer, older = answers(place.run(built, jobs=1))
    assert ("after" in newer, "before" in older) == (True, True)


def test_commits_share_dependencies_which_hold_none_of_their_files(place):
    start(place)
    for name in "ba":
        place.case(name, [NOTHING], commit=fix(place, name), prepare=STAMP)
    first, second = answers(place.run("cat deps/one/stamp; git status --short"))
    assert (first, len(first.split())) == (second, 1)
    assert not [*(place.home / ".cache").rglob("?.py"), *(place.home / ".cache").rglob(".git")]


def test_installed_copies_of_the_projects_files_lead_to_the_workspace(place):
    site = ".venv/lib/python3/site-packages"
    files = {f"src/tiny/{name}": name for name in ("a/util/x.py", "b/util/x.py", "page.html")} | {"src/solo.py": "solo"}
    line = f"mkdir -p {site} && touch .venv/pyvenv.cfg && cp -R src/* {site}"
    place.case(assertions=[NOTHING], prepare=line, files={f"fixture/{path}": text for path, text in files.items()})
    script = f"for file in {' '.join(files)}; do echo edited > $file; cat {site}/${{file#src/}}; done"
    assert answers(place.run(script))[0].split() == ["edited"] * 4


@downloads
@pytest.mark.parametrize("how", ["-e .", "."])
def test_a_venv_runs_each_trials_own_workspace(place, how, toolchain):
    source = '"""Tiny."""\ndef main():\n    print("start")\n'
    files = {"fixture/pyproject.toml": PYPROJECT, "fixture/src/tiny/__init__.py": source}
    line = f"python3 -m venv --without-pip .venv && python3 -m pip --python .venv install -q {how}"
    place.case(assertions=[command("tiny | grep edited")], prepare=line, files=files)
    script = 'tiny; sed -i.old s/start/edited/ src/tiny/__init__.py; test "$(which python)" = "$PWD/.venv/bin/python"'
    assert answers(place.run(script, repeat=2)) == ["start", "start"]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_node_modules_lead_to_each_trials_own_packages(place, toolchain):
    files = {
        "fixture/package.json": {"name": "top", "workspaces": ["inner"]},
        "fixture/inner/package.json": {"name": "inner", "version": "1.0.0", "bin": "index.js"},
        "fixture/inner/index.js": "#!/usr/bin/env node\nconsole.log('start')\n",
    }
    line = (
        "npm install --offline --no-audit && mkdir node_modules/big && cd node_modules/big && touch $(seq 501) index.js"
    )
    check = command("""node -e 'require("big"); require("inner")' | grep edited""")
    place.case(assertions=[check], prepare=line, files=files)
    place.root.joinpath("benchmarks/demo/one/fixture/inner/index.js").chmod(0o755)
    script = "node_modules/.bin/inner; sed -i.old s/start/edited/ inner/index.js"
    assert answers(place.run(script, repeat=2)) == ["start", "start"]
