"""Projects for the speed benchmark, generated from a seed."""

import json
import random
import string
import subprocess
from pathlib import Path

from dsh_bench.results.scorecard import AssertionResult, CaseResult, Scorecard, Trial
from dsh_bench.results.setup import Setup
from dsh_bench.results.snapshot import Part, Snapshot
from dsh_bench.results.store import Store
from dsh_bench.results.summary import summarize
from dsh_bench.results.trace import Usage

AGENT = "#!/bin/sh\nsed -i s/before/after/ file.txt\n"
CHECKS = [
    {"kind": "file-contains", "path": "file.txt", "value": "after"},
    {"kind": "command", "run": "grep -q after file.txt"},
]


def write(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def words(rng: random.Random, count: int) -> str:
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(count))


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


def source_tree(folder: Path, rng: random.Random, files: int) -> None:
    for number in range(files):
        write(folder / f"package{number // 50}/module{number}.py", words(rng, rng.randint(20, 400)))


def large_file(path: Path, rng: random.Random, megabytes: int) -> None:
    block = "".join(words(rng, 12) + "\n" for _ in range(20_000))[: 1 << 20]
    write(path, block * megabytes + "The end\n")


def repository(root: Path, rng: random.Random, files: int) -> None:
    """Its last commit is a fix with a test."""
    git = ["git", "-c", "user.name=speed", "-c", "user.email=speed@localhost"]
    source_tree(root / "src", rng, files)
    subprocess.run([*git, "init", "-q"], cwd=root, check=True)
    for state in ("before", "after"):
        write(root / "file.txt", state)
        write(root / "tests/run.sh", f"grep -q {state} file.txt")
        subprocess.run([*git, "add", "-A"], cwd=root, check=True)
        subprocess.run([*git, "commit", "-qm", state], cwd=root, check=True)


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
