"""Time the bench. Run it with `uv run python scripts/speed.py`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from deepseek_harness_runtime import bundled_runtime_path

from dsh_bench.agents.scripted.server import ScriptedServer
from dsh_bench.agents.scripted.wire import Reply, Request

CASES = 16
MODEL_SECONDS = 2


def slow_model(request: Request) -> Reply:
    time.sleep(MODEL_SECONDS)
    return Reply("Done.")


def overhead_s(commands: list[list[str]], folder: Path, env: dict[str, str]) -> float:
    started = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return (time.perf_counter() - started) / CASES - MODEL_SECONDS


def main() -> None:
    server = ScriptedServer()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number in range(CASES):
            case = folder / f"benchmarks/speed/case-{number}"
            case.mkdir(parents=True)
            assertions = [{"kind": "file-absent", "path": "nothing"}]
            (case / "case.json").write_text(json.dumps({"id": case.name, "task": "Wait.", "assertions": assertions}))
        env = {"PATH": os.defpath, "HOME": str(folder / "home"), "DSH_HOME": str(folder / "dsh")}
        env |= {"DEEPSEEK_BASE_URL": server.mount(slow_model), "DEEPSEEK_API_KEY": "not-a-real-key"}
        env |= {"DSH_TELEMETRY_DISABLED": "1"}
        bench = [sys.executable, "-m", "dsh_bench", "run", "speed"]
        headless = [str(bundled_runtime_path()), "--profile", "headless", "Wait."]
        overhead_s([[*bench, "--case", "case-0"], headless], folder, env)  # Both unpack native modules once.
        ours, theirs = overhead_s([bench], folder, env), overhead_s([headless] * CASES, folder, env)
    print(f"overhead for each case: bench {ours:.2f} s, headless {theirs:.2f} s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
