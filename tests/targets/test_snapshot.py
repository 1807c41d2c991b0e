"""A snapshot sees every edit to the agent and nothing else, and an old one runs without the edit."""

import json
import os
import shutil
import sys
import time
import venv

import pytest
from support import clone, commit, git, until
from unbooted import snapshot_of

from dsh_bench import limits
from dsh_bench.files.watch import CLOCK_TICK_NS

WORKS = "grep -q thorough {} && touch done.txt; true"


def changes(comparison):
    return {change.field: change.diff for change in comparison.setup_changes}


def break_and_confirm(place, path):
    """Run, edit the file, run again and confirm. Returns the comparison."""
    place.case()
    assert place.trial().outcome == "pass"
    (place.root / path).write_text((place.root / path).read_text().replace("thorough", "hasty"))
    place.run()
    return place.compare("--confirm")


@pytest.mark.parametrize(
    ("readable", "spelling"),
    [
        ("agent", '"$(dirname "$0")/agent/prompt.md"'),
        ("agent", "{root}/agent/prompt.md"),
        (".", "{root}/agent/prompt.md"),
        ("agent/prompt.md", '"$(echo {root})/agent/prompt.md"'),
        ("agent", '"$PROMPT"'),
        ("agent", '"$1"'),
    ],
)
def test_an_edit_is_named_and_the_baseline_runs_without_it(place, readable, spelling):
    prompt = place.write("agent/prompt.md", "Be thorough.\n")
    place.agent(WORKS.format(spelling.format(root=place.root)))
    target = {"command": f"./agent.sh {prompt}", "readable": [readable], "env": {"PROMPT": str(prompt)}}
    place.write("bench.yaml", {"targets": {"default": target}})
    place.write("agent.sh", (place.root / "agent.sh").read_text())
    comparison = break_and_confirm(place, "agent/prompt.md")
    assert changes(comparison) == {"agent/prompt.md": "@@ -1 +1 @@\n-Be thorough.\n+Be hasty."}
    assert (comparison.cases[0].confirmed, comparison.cases[0].baseline_reruns.always) == (True, True)


def test_a_script_outside_the_project_is_taken_with_its_folder(place):
    place.write("../tool/rules.txt", "thorough")
    place.agent(WORKS.format('"$(dirname "$0")/rules.txt"'), "../tool/run.sh")
    place.write("bench.yaml", {"targets": {"default": {"command": "sh ../tool/run.sh"}}})
    comparison = break_and_confirm(place, "../tool/rules.txt")
    assert (list(changes(comparison)), comparison.cases[0].confirmed) == ([str(place.base / "tool/rules.txt")], True)


def test_an_editable_install_imports_the_snapshots_source(place):
    venv.create(place.root / ".venv", symlinks=True)
    (site,) = (place.root / ".venv").glob("lib/python*/site-packages")
    (site / "mine.pth").write_text(f"{place.root / 'src'}\n")
    place.write("src/mine.py", 'if "thorough".startswith("t"):\n    open("done.txt", "w").close()\n')
    place.write("bench.yaml", {"targets": {"default": {"command": ".venv/bin/python -m mine", "readable": ["src"]}}})
    comparison = break_and_confirm(place, "src/mine.py")
    assert (list(changes(comparison)), comparison.cases[0].confirmed) == (["src/mine.py"], True)


def test_what_is_used_where_it_lies_is_named_and_not_rerun_once_changed(place, monkeypatch):
    place.agent("echo thorough | grep -q ^t && touch done.txt; true", "../bin/my-agent")
    monkeypatch.setenv("PATH", f"{place.base / 'bin'}{os.pathsep}{os.environ['PATH']}")
    place.write("bench.yaml", {"targets": {"default": {"command": "my-agent"}}})
    comparison = break_and_confirm(place, "../bin/my-agent")
    assert "+echo hasty" in changes(comparison)[str(place.base / "bin/my-agent")]
    assert "uses it where it lies" in comparison.cases[0].obstacle
    assert comparison.cases[0].baseline_reruns.measured == 0


def test_an_installed_agent_is_listed_again_only_once_it_has_changed(place, monkeypatch):
    place.agent("touch done.txt", "node_modules/agent/run.sh")
    rules = place.write("node_modules/agent/lib/rules.txt", "thorough")
    (place.root / "node_modules/.bin").mkdir()
    (place.root / "node_modules/.bin/agent").symlink_to("../agent/run.sh")
    (place.base / "state").mkdir()
    os.link(rules, place.base / "state/rules.txt")  # So that a setup line can edit the installed file.
    target = {"command": "node_modules/.bin/agent", "writable": [str(place.base / "state")]}
    place.write("bench.yaml", {"targets": {"default": target}})
    place.case("a")
    place.case("b", setup=f"echo hasty > {place.base}/state/rules.txt")
    time.sleep(2 * CLOCK_TICK_NS / 1e9)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(str(path)) or scandir(path))
    place.run(cases=["a"], repeat=10)
    assert listed.count(str(rules.parent)) < 10
    assert "uses it where it lies" in place.run().card.cases[1].trials[0].reason


def test_a_switch_to_a_version_with_the_same_program_file_is_seen(place):
    (state := place.base / "state").mkdir()
    for version, rules in (("1", "thorough"), ("2", "hasty")):
        place.write(f"versions/{version}/node_modules/agent/rules.txt", rules)
    place.agent("touch done.txt", "versions/1/node_modules/agent/run.sh")
    first, second = (place.root / f"versions/{version}/node_modules/agent" for version in "12")
    os.link(first / "run.sh", second / "run.sh")
    (state / "current").symlink_to(first)
    (place.root / "node_modules/.bin").mkdir(parents=True)
    (place.root / "node_modules/.bin/agent").symlink_to(state / "current/run.sh")
    target = {"command": "node_modules/.bin/agent", "writable": [str(state)]}
    place.write("bench.yaml", {"targets": {"default": target}})
    place.case(setup=f"ln -sfn {second} {state}/current")
    time.sleep(2 * CLOCK_TICK_NS / 1e9)
    assert "uses it where it lies" in place.run().card.cases[0].trials[0].reason


@pytest.mark.parametrize("reached_by", ["size", "task"])
def test_a_changed_file_that_cannot_be_swapped_stops_the_rerun(place, monkeypatch, reached_by):
    notes = place.write("agent/notes.md", "thorough" + " " * 2000)
    place.write("bench.yaml", {"targets": {"default": {"command": "./agent.sh", "readable": ["agent"]}}})
    place.agent(WORKS.format(notes if reached_by == "size" else '"$(cat)"'))
    if reached_by == "size":
        monkeypatch.setattr(limits, "PART_BYTES", 1000)
    place.case(task=str(notes) if reached_by == "task" else "Do it.")
    assert place.trial().outcome == "pass"
    notes.write_text("hasty" + " " * 2000)
    place.run()
    (case,) = place.compare("--confirm").cases
    assert "agent/notes.md is not as it was in the snapshot" in case.obstacle


def test_an_edit_in_mid_run_changes_nothing(place):
    prompt = place.write("agent/prompt.md", "thorough")
    place.case("a")
    place.case("b", setup=until(f"grep -q hasty {place.base}/state/prompt.md"))
    (place.base / "state").mkdir()
    os.link(prompt, place.base / "state/prompt.md")  # So that the first trial can edit the user's own file.
    script = f"grep -q thorough {prompt} && touch done.txt; echo hasty > {place.base}/state/prompt.md"
    card = place.run(script, flags={"readable": ["agent"], "writable": [str(place.base / "state")]}).card
    assert (prompt.read_text(), card.summary.passed) == ("hasty\n", 2)


def test_files_that_come_and_go_and_run_bits_are_changes(place):
    place.case()
    for name in ("gone.md", "tool.sh"):
        place.write(f"agent/{name}", "text\n")
    place.run("true", flags={"readable": ["agent"]})
    (place.root / "agent/gone.md").rename(place.root / "agent/new.md")
    (place.root / "agent/tool.sh").chmod(0o755)
    place.run("true", flags={"readable": ["agent"]})
    shown = place.bench("compare", "demo").stdout
    for line in ("agent/gone.md was removed", "agent/new.md was added", "agent/tool.sh had its run bit changed"):
        assert line in shown


def test_a_link_between_packages_stays_a_link_and_a_virtual_environment_is_not_copied(place):
    place.write("agent/node_modules/.pnpm/dep/node_modules/dep/package.json", {"name": "dep", "version": "1.0.0"})
    (place.root / "agent/node_modules/dep").symlink_to(".pnpm/dep/node_modules/dep")
    place.write("agent/tools/pyvenv.cfg", "")
    snapshot = snapshot_of(place, command="true", readable=["agent"])
    assert [part.label for part in snapshot.parts if part.kind == "link"] == ["agent/node_modules/dep"]
    assert "./agent/tools" in dict(snapshot.linked).values()


def test_a_variable_is_a_part_and_a_secret_passed_by_name_is_not(place, monkeypatch):
    place.case()
    for mode, key, level in (("careful", "first-key-value", "1"), ("reckless", "second-key-value", "2")):
        monkeypatch.setenv("MY_KEY", key)
        monkeypatch.setenv("LEVEL", level)
        place.run("true", flags={"env": {"AUTH_MODE": mode, "API_KEY": "${MY_KEY}", "DEPTH": "${LEVEL}"}})
    assert list(changes(place.compare())) == ["env.AUTH_MODE", "env.DEPTH"]


def test_bookkeeping_caches_and_line_ends_are_no_change(place):
    place.case(files={"fixture/a.txt": "one\n"})
    package = "agent/node_modules/dep"
    place.write(f"{package}/package.json", {"name": "dep", "version": "1.0.0"})
    place.write(f"{package}/index.js", "one\n")
    flags = {"readable": ["."], "writable": ["state"]}
    place.write("agent/prompt.md", "one\ntwo\n")
    place.run("touch done.txt", flags=flags)
    place.write("agent/prompt.md", "one\r\ntwo\r\n")
    shutil.move(place.root / package, place.base / "dep")
    shutil.copytree(place.base / "dep", place.root / package)
    for path in (
        "agent/node_modules/.modules.yaml",
        "agent/node_modules/.pnpm/lock.yaml",
        "agent/__pycache__/a.pyc",
        "benchmarks/demo/one/fixture/.pytest_cache/v/cache/nodeids",
        "state/log",
    ):
        place.write(path, "new")
    place.write(".env", "NEW=1")
    place.run("touch done.txt", flags=flags)
    comparison = place.compare()
    assert (comparison.setup_changes, comparison.cases[0].change) == ([], "unchanged")

    place.write(f"{package}/index.js", "two\n")
    place.run("touch done.txt", flags=flags)
    assert changes(place.compare()) == {f"{package}/index.js": "@@ -1 +1 @@\n-one\n+two"}
    place.write(f"{package}/package.json", {"name": "dep", "version": "1.1.0"})
    place.run("touch done.txt", flags=flags)
    assert f"{package}: dep 1.0.0 → dep 1.1.0" in place.bench("compare", "demo").stdout


def test_a_file_that_holds_a_secret_is_rerun_with_todays_secret(place):
    place.write("agent/config.yml", "style: thorough\nAMAP_KEY: 0123456789abcdef\n")
    place.agent(
        'cd "$(dirname "$0")/agent"; grep -q abcdef config.yml || exit 1; cd -; ' + WORKS.format("$OLDPWD/config.yml")
    )
    place.write("bench.yaml", {"targets": {"default": {"command": "./agent.sh", "readable": ["agent"]}}})
    comparison = break_and_confirm(place, "agent/config.yml")
    assert (comparison.cases[0].confirmed, "0123456789abcdef" in place.stored_text()) == (True, False)


def test_the_pin_carries_only_what_git_tracks_and_names_the_rest(place):
    place.write(".gitignore", "private.md\n*.db\n")
    place.write("agent/public.md", "word-that-is-tracked")
    place.write("agent/private.md", "word-that-is-private")
    place.write("agent/logo.png", b"\0\1")
    folder = place.case(files={"fixture/data.db": "rows"})
    (folder / "fixture/empty").mkdir()
    place.agent("touch done.txt")
    commit(place.root)
    place.run("touch done.txt", flags={"readable": ["agent"], "env": {"HOST": "word-in-untracked-settings"}})
    pinned = place.json("baseline", "demo")
    text = (place.root / pinned["path"]).read_text()
    assert [word in text for word in ("word-that-is-tracked", "word-that-is-private", "word-in-un")] == [
        True,
        False,
        False,
    ]
    assert pinned["notCarried"] == ["agent/logo.png", "agent/private.md"]
    assert pinned["notCloned"] == ["benchmarks/demo/one/fixture/data.db", "benchmarks/demo/one/fixture/empty/"]
    assert "agent/private.md" in place.bench("baseline", "demo").stderr


@pytest.mark.parametrize("tracked_when_pinned", [True, False])
def test_a_clone_gets_the_old_text_from_the_pin_or_from_git(place, tracked_when_pinned):
    place.case()
    place.write("agent/run.py", 'if "thorough"[0] == "t":\n    open("done.txt", "w").close()\n')
    place.write("bench.yaml", {"targets": {"default": {"command": f"{sys.executable} agent/run.py"}}})
    if tracked_when_pinned:
        commit(place.root)
    place.run()
    place.json("baseline", "demo")
    edit = 'if "hasty"[0] == "t":\n    open("done.txt", "w").close()\n'
    if tracked_when_pinned:
        place.write("agent/run.py", edit)
    commit(place.root)
    other = clone(place, "-c", "core.autocrlf=true")
    (other / "agent/run.py").write_text(edit)
    comparison = place.json("run", "demo", "--gate", cwd=other, exit_code=1)["comparison"]
    assert [change["field"] for change in comparison["setupChanges"]] == ["agent/run.py"]
    assert comparison["cases"][0]["confirmed"]


def test_a_baseline_whose_old_text_is_nowhere_is_not_rerun(place):
    place.write(".gitignore", "agent.sh\n")
    place.case()
    place.run("touch done.txt")
    place.json("baseline", "demo")
    commit(place.root)
    shutil.rmtree(place.root / ".agent-bench")
    place.run("true")
    (obstacle,) = place.compare("--confirm").obstacles
    assert "agent.sh: it has changed, and its earlier version was not kept" in obstacle
    assert json.loads(git(place.root, "show", "HEAD:benchmarks/demo.baseline.json"))["setup"].get("texts") is None


@pytest.mark.parametrize("way", ["launcher", "python-path", "bin"])
def test_code_that_is_named_by_its_folder_or_through_a_launcher_is_taken(place, way):
    code = 'import pathlib\nif "thorough" in pathlib.Path(__file__).with_name("rules.md").read_text(): '
    code += 'open("done.txt", "w")'
    script = place.write("../tool/mine.py", code, 0o755)
    place.write("../tool/rules.md", "thorough")
    place.agent(WORKS.format('"$(dirname "$0")/../rules.md"'), "../tool/bin/run")
    targets = {
        "launcher": {"command": f"env X=1 python3 {script}"},
        "python-path": {
            "command": "python3 -m mine",
            "env": {"PYTHONPATH": f"/nowhere{os.pathsep}{script.parent.resolve()}"},
        },
        "bin": {"command": "../tool/bin/run"},
    }
    place.write("bench.yaml", {"targets": {"default": targets[way]}})
    comparison = break_and_confirm(place, "../tool/rules.md")
    assert (list(changes(comparison)), comparison.cases[0].confirmed) == ([str(place.base / "tool/rules.md")], True)


def test_prose_about_secrets_stays_whole_and_a_tracked_link_carries_no_private_text(place):
    prose = 'If asked for a password: never type it.\nstop_token = "END"\n'
    place.write("agent/rules.md", prose)
    (place.root / "linked.md").symlink_to(place.write("../private.md", "word-that-is-private"))
    place.case()
    commit(place.root)
    place.run("touch done.txt", flags={"readable": ["agent", "linked.md"]})
    pin = json.loads((place.root / place.json("baseline", "demo")["path"]).read_text())
    assert list(pin["setup"]["texts"].values()) == [prose]


def test_the_benchs_own_report_and_line_ends_in_any_encoding_are_no_change(place):
    place.case()
    for ending in (b"\n", b"\r\n"):
        place.write("rules.txt", "规则".encode("gbk") + ending)
        place.run("true", flags={"readable": ["."]}, junit="junit.xml")
    assert place.compare().setup_changes == []


def test_the_secrets_of_a_dotenv_beside_the_agent_are_not_stored(place):
    place.write("agent/.env", "MYSQL_PWD=word-in-the-dotenv\n")
    place.case()
    trial = place.trial('cut -d= -f2 "$(dirname "$0")/agent/.env"', flags={"readable": ["agent"]})
    assert (trial.answer, "word-in-the-dotenv" in place.stored_text()) == ("[REDACTED]", False)
