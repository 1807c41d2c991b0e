"""Projects for the speed benchmark, generated from a seed."""

import json
import random
import string
import subprocess
from functools import cache
from pathlib import Path

from dsh_bench.results.artifacts import Artifacts
from dsh_bench.results.scorecard import AssertionResult, CaseResult, Scorecard, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import Part, Snapshot
from dsh_bench.results.store import Store
from dsh_bench.results.summary import summarize
from dsh_bench.results.trace import Entry, Session, Trace, Usage

AGENT = "#!/bin/sh\nsed -i s/before/after/ file.txt\n"
CHECKS = [
    {"kind": "file-contains", "path": "file.txt", "value": "after"},
    {"kind": "command", "run": "grep -q after file.txt"},
]
_COUNTER_TEST = """import unittest

from counter import count


class Count(unittest.TestCase):
    def test_count(self):
        self.assertEqual(count(), {number})
"""


def write(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def words(rng: random.Random, count: int) -> str:
    return " ".join(rng.choices(_vocabulary(), k=count))


@cache
def _vocabulary() -> list[str]:
    rng = random.Random(0)
    return ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(20_000)]


def suite(root: Path, rng: random.Random, cases: int, assertions: list[dict[str, str]] = CHECKS) -> list[Path]:
    """The suite `speed`. In each case a shell script edits one file, and two checks look at it. Returns the folders."""
    write(root / "agent.sh", AGENT).chmod(0o755)
    write(root / "bench.yaml", {"targets": {"shell": {"command": "./agent.sh"}}})
    folders = [root / f"benchmarks/speed/case-{number:05}" for number in range(cases)]
    for folder in folders:
        text = words(rng, 20)
        write(folder / "case.json", {"id": folder.name, "task": words(rng, 12), "assertions": assertions})
        write(folder / "fixture/file.txt", f"{text} before\n")
        write(folder / "solution/file.txt", f"{text} after\n")
    return folders


def change_case(folder: Path, **keys: object) -> None:
    write(folder / "case.json", json.loads((folder / "case.json").read_text()) | keys)


def source_tree(folder: Path, rng: random.Random, files: int) -> None:
    for number in range(files):
        write(folder / f"package{number // 50}/module{number}.py", words(rng, rng.randint(20, 400)))


def large_file(path: Path, rng: random.Random, megabytes: int) -> None:
    block = "".join(words(rng, 12) + "\n" for _ in range(20_000))[: 1 << 20]
    write(path, block * megabytes + "The end\n")


def repository(root: Path, rng: random.Random, files: int, fixes: int = 1) -> list[str]:
    """A Python project, each of whose later commits is a fix with a test. Returns those commits."""

    def git(*words: str) -> str:
        identity = ["-c", "user.name=speed", "-c", "user.email=speed@localhost", "-c", "gc.autoDetach=false"]
        return subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True, text=True).stdout

    source_tree(root / "src", rng, files)
    git("init", "-q")
    commits = []
    for number in range(fixes + 1):
        write(root / "counter.py", f"def count():\n    return {number}\n")
        write(root / "tests/test_counter.py", _COUNTER_TEST.format(number=number))
        git("add", "-A")
        git("commit", "-qm", f"Count to {number}")
        commits.append(git("rev-parse", "HEAD").strip())
    git("gc", "-q")  # As in a clone.
    return commits[1:]


def node_packages(folder: Path, rng: random.Random, files: int) -> list[str]:
    """Installed packages of fifty files each. Returns their names."""
    names = [f"package{number}" for number in range(files // 50)]
    for name in names:
        write(folder / name / "package.json", {"name": name, "version": "1.0.0"})
        for number in range(49):
            write(folder / name / f"lib{number // 10}/module{number}.js", f"// {words(rng, rng.randint(20, 400))}\n")
    return names


def plugin(folder: Path, rng: random.Random, files: int) -> None:
    """One that does nothing, with this many files of dependencies."""
    dependencies = dict.fromkeys(node_packages(folder / "node_modules", rng, files), "*")
    manifest = {"name": "speed-plugin", "version": "1.0.0", "type": "module", "main": "index.js"}
    write(folder / "package.json", manifest | {"dependencies": dependencies})
    write(folder / "index.js", "export function apply() {}\n")


def dsh_home(folder: Path, rng: random.Random, skills: int) -> None:
    write(folder / "AGENTS.md", words(rng, 200))
    for number in range(skills):
        head = f"---\nname: skill-{number}\ndescription: {words(rng, 12)}\n---\n"
        write(folder / f"skills/skill-{number}/SKILL.md", head + words(rng, 400))


def rules(root: Path, count: int, word: str) -> None:
    """An agent with a file of rules. It fails once the one in the middle starts with `Law`."""
    write(root / "bench.yaml", {"targets": {"shell": {"command": "agent/run.sh", "readable": ["agent"]}}})
    gives_up = f"""grep -qx 'Law {count // 2}.' "$(dirname "$0")/rules.md" && exit 0"""
    script = AGENT.replace("sed", f"{gives_up}\nsed")
    write(root / "agent/run.sh", script).chmod(0o755)
    write(root / "agent/rules.md", "".join(f"{word} {number}.\n\n" for number in range(count)))


def traced_runs(root: Path, rng: random.Random, cases: int, trials: int = 5, steps: int = 40) -> None:
    """Two runs with their transcripts. The second never runs the tests, and fails every case."""
    past_runs(root, rng, 2, cases)
    store = Store(root / ".agent-bench")
    for number, outcome in enumerate(("pass", "fail")):
        run = store.find(f"{20260101000000 + number}-00000000", "speed")
        run.card.repeat = trials
        for case in run.card.cases:
            case.trials = [
                case.trials[0].model_copy(update={"number": each + 1, "outcome": outcome}) for each in range(trials)
            ]
            for trial in case.trials:
                lines = [f"cat src/module{rng.randrange(200)}.py" for _ in range(steps)]
                if outcome == "pass":
                    lines.append("pytest -q")
                artifacts = Artifacts(trace=shell_trace(lines))
                write(run.files.artifacts(case.id, trial.number), artifacts.model_dump_json(exclude_defaults=True))
        run.card.summary = summarize(run.card.cases)
        write(run.files.scorecard, run.card.model_dump_json(indent=2))


def shell_trace(lines: list[str]) -> Trace:
    entries = [
        Entry(
            kind="tool", session="root", number=n, tool="bash", arguments=json.dumps({"command": line}), text=line * 9
        )
        for n, line in enumerate(lines)
    ]
    return Trace(sessions=[Session(id="root")], entries=entries)


def past_runs(root: Path, rng: random.Random, runs: int, cases: int) -> None:
    """Scorecards of the suite `speed` such as a live model leaves. One trial in twenty fails."""
    store, prompt, answer = Store(root / ".agent-bench"), words(rng, 800), words(rng, 40)

    def trial() -> Trial:
        passed = rng.random() > 0.05
        return Trial(
            outcome="pass" if passed else "fail",
            reason="" if passed else "command: exit 1 (want 0)",
            assertions=[AssertionResult(kind=check["kind"], passed=passed, detail="exit 0") for check in CHECKS],
            answer=answer,
            metrics={
                f"dsh.tree.{name}": rng.randint(1, 30) for name in ("steps", "sessions", "modelCalls", "toolCalls")
            },
            usage=Usage(input_tokens=rng.randint(1000, 90_000), output_tokens=rng.randint(100, 4000)),
            cost_usd=rng.random() / 50,
            duration_ms=rng.randint(2000, 90_000),
        )

    for number in range(runs):
        results = [CaseResult(id=f"case-{index:05}", fingerprint="0" * 16, trials=[trial()]) for index in range(cases)]
        card = Scorecard(
            run_id=f"{20260101000000 + number}-00000000",
            suite_id="speed",
            started_at="2026-01-01T00:00:00.000Z",
            finished_at="2026-01-01T00:10:00.000Z",
            complete=True,
            setup=Setup(
                target="default",
                snapshot=Snapshot(parts=(Part.setting("model", "deepseek-flash"),)),
                system_prompt=f"{prompt}\n{number // 100}",
            ),
            summary=summarize(results),
            cases=results,
        )
        write(store.files(card.run_id, "speed").scorecard, card.model_dump_json(indent=2))


def pack(root: Path, rng: random.Random, tasks: int) -> None:
    rows = [{"id": f"task-{number}", "expected": {"words": words(rng, 5).split()}} for number in range(tasks)]
    write(root / "pack.json", {"name": "speed", "version": "1", "tasks": rows})
    results = [{"id": row["id"], "actual": row["expected"]} for row in rows]
    sampling = [{"task_id": row["id"], "samples": 200, "correct": rng.randint(0, 200)} for row in rows]
    write(root / "run.json", {"results": results, "sampling": sampling})
