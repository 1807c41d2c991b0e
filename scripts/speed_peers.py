"""The same serial job in dsh-bench, promptfoo and Inspect: copy a file, edit it with a script, check it twice."""

import random
import shutil
import sys
from functools import partial
from pathlib import Path

import speed_inputs as inputs
from speed_timing import BENCH, Cost, header, in_turns, ratio, row, scratch, timed

_PROMPTFOO_OFF = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")}
_PROVIDER = """
const fs = require("fs"), os = require("os"), path = require("path"), { execFileSync } = require("child_process");
module.exports = class {
  id() { return "shell"; }
  async callApi(prompt, context) {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "job-"));
    fs.copyFileSync(context.vars.fixture, path.join(folder, "file.txt"));
    execFileSync(path.join(__dirname, "agent.sh"), { cwd: folder });
    return { output: folder };
  }
};
"""
_CHECKS = """
const fs = require("fs"), { spawnSync } = require("child_process");
exports.file = folder => fs.readFileSync(folder + "/file.txt", "utf8").includes("after");
exports.command = folder => {
  const passed = spawnSync("grep -q after file.txt", { cwd: folder, shell: true }).status === 0;
  fs.rmSync(folder, { recursive: true });
  return passed;
};
"""
_TASK = """
from pathlib import Path
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

HERE = Path(__file__).resolve().parent

@solver
def shell():
    async def solve(state, generate):
        await sandbox().exec([str(HERE / "agent.sh")])
        return state
    return solve

@scorer(metrics=[accuracy()])
def checks():
    async def score(state, target):
        holds = "after" in await sandbox().read_file("file.txt")
        done = await sandbox().exec(["sh", "-c", "grep -q after file.txt"])
        assert holds and done.success
        return Score(value=1)
    return score

@task
def job():
    files = sorted(HERE.glob("benchmarks/speed/*/fixture/file.txt"))
    samples = [Sample(input="Edit it.", files={"file.txt": str(file)}) for file in files]
    return Task(dataset=samples, solver=shell(), scorer=checks(), sandbox="local")
"""
_BARE_LOOP = """
import pathlib, shutil, subprocess, tempfile
here = pathlib.Path.cwd()
for file in here.glob("benchmarks/speed/*/fixture/file.txt"):
    with tempfile.TemporaryDirectory() as folder:
        copy = pathlib.Path(shutil.copy(file, folder))
        subprocess.run([here / "agent.sh"], cwd=folder, check=True)
        assert "after" in copy.read_text()
        subprocess.run("grep -q after file.txt", shell=True, cwd=folder, check=True)
"""
"""The job alone: nothing is confined, validated or stored."""


def measure(rng: random.Random, promptfoo: str, inspect: str) -> None:
    """All jobs share one home, in which each tool sets itself up before it is timed."""
    env = _PROMPTFOO_OFF
    node = shutil.which("node") or "node"
    header("Cases", "dsh-bench", "promptfoo", "Inspect", "A bare loop", "Times faster", "Share of memory")
    with scratch() as first:
        for cases in (1, 100, 1000):
            root = first.with_name(f"job-{cases}")
            _write_job(root, rng, cases)
            commands = [
                [BENCH, "run", "speed", "--target", "shell"],
                [node, promptfoo, "eval", "--no-cache", "--no-table", "--no-progress-bar", "-j", "1"],
                [inspect, "eval", "job.py", "--model", "none", "--max-samples", "1", "--display", "none"],
                [sys.executable, "-c", _BARE_LOOP],
            ]
            tools = [partial(timed, command, root, env) for command in commands]
            if cases == 1:
                for warm_up in tools:
                    warm_up()
            ours, *peers, bare = in_turns(*tools)
            _require_inspect_success(root, inspect)
            best = Cost(*map(min, *peers))
            row(f"{cases:,}", ours, *peers, bare, ratio(best, ours), f"{ours.megabytes / best.megabytes:.2f}")


def _write_job(root: Path, rng: random.Random, cases: int) -> None:
    folders = inputs.suite(root, rng, cases)
    checks = [{"type": "javascript", "value": f"file://checks.cjs:{name}"} for name in ("file", "command")]
    tests = [{"vars": {"fixture": str(folder / "fixture/file.txt")}} for folder in folders]
    config = {"prompts": ["Edit it."], "providers": ["file://provider.cjs"], "defaultTest": {"assert": checks}}
    files = {"promptfooconfig.yaml": config | {"tests": tests}, "provider.cjs": _PROVIDER, "checks.cjs": _CHECKS}
    for name, content in (files | {"job.py": _TASK}).items():
        inputs.write(root / name, content)


def _require_inspect_success(root: Path, inspect: str) -> None:
    """It exits with 0 whatever happened, and a job that failed early would look quick."""
    script = "from inspect_ai.log import *\n"
    script += "assert {read_eval_log(log, True).status for log in list_eval_logs()} == {'success'}"
    timed([Path(inspect).parent / "python", "-c", script], root)
