"""Time everything that users call, on inputs generated from a seed. It prints Markdown tables. Linux only."""

import argparse
import asyncio
import json
import random
import re
import resource
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import mean, median

import speed_inputs as inputs
import speed_peers
import speed_suites
from deepseek_harness_runtime import bundled_runtime_path
from speed_timing import BENCH, Cost, header, ratio, row, scratch, timed

from dsh_bench.agents.scripted.server import Model, ScriptedServer
from dsh_bench.agents.scripted.wire import Reply, Request

Timings = Iterator[tuple[str, Cost]]
ANY_VERDICT = (0, 1, 3)
RUN = "run speed --target shell"


def bench(root: Path, *lines: str, exit_codes: tuple[int, ...] = (0,)) -> Timings:
    for line in lines:
        yield (
            f"`{line.replace(' speed/case', '').replace(' speed', '').replace(' --target shell', '')}`",
            timed([BENCH, *line.split()], root, None, exit_codes),
        )


def api(root: Path, call: str) -> Timings:
    yield f"API `{call.partition('(')[0]}`", timed([sys.executable, "-c", f"import dsh_bench; dsh_bench.{call}"], root)


def mcp(root: Path, name: str, **arguments: object) -> Timings:
    """Without the server's start."""
    import psutil
    from mcp import Client, StdioServerParameters

    async def call() -> Cost:
        env = {"HOME": str(root.parent / "home")}
        async with Client(
            StdioServerParameters(command=BENCH, args=["mcp", "--project", str(root)], env=env)
        ) as client:
            server = psutil.Process().children()[-1]
            started, used = time.perf_counter(), sum(server.cpu_times()[:4])
            result = await client.call_tool(name, arguments)
            seconds = time.perf_counter() - started
            cpu_seconds = max(sum(server.cpu_times()[:4]) - used, 0.01)  # It is counted in hundredths.
            assert not result.is_error, result
            status = Path(f"/proc/{server.pid}/status").read_text()
            return Cost(seconds, cpu_seconds, int(status.partition("VmHWM:")[2].split()[0]) / 1024)

    yield f"MCP `{name}`", asyncio.run(call())


def with_cases(root: Path, rng: random.Random, count: int) -> Timings:
    inputs.suite(root, rng, count)
    yield from bench(root, "suites", RUN, "show latest", "regrade latest")
    yield from api(root, "load_suite('speed')")
    yield from mcp(root, "bench_suites")
    timed([BENCH, *RUN.split(), "--shard", "1/2"], root)
    yield from bench(root, "merge latest", exit_codes=(3,))


def with_few_cases(root: Path, rng: random.Random, count: int) -> Timings:
    inputs.suite(root, rng, count)
    yield from bench(root, "check speed", "check speed --jobs 2", "new speed/case", "init", "schema case")
    yield from mcp(root, "bench_init")
    yield from api(root, "run_suite('speed', target='shell', cases=['case-*'])")
    yield from mcp(root, "bench_run", suite="speed", target="shell", cases=["case-*"])


def with_regressions(root: Path, rng: random.Random, count: int) -> Timings:
    inputs.suite(root, rng, count)
    timed([BENCH, *RUN.split()], root)
    timed([BENCH, "run", "speed", "--agent-cmd", "true"], root, None, (1,))
    yield from bench(root, "compare speed --confirm", exit_codes=(1,))


def with_two_runs(root: Path, rng: random.Random, cases: int) -> Timings:
    inputs.past_runs(root, rng, 2, cases)
    yield from bench(root, "compare speed", "compare speed --json --junit out.xml", exit_codes=ANY_VERDICT)
    yield from api(root, "compare_runs('speed')")
    yield from api(root, "load_run()")
    yield from mcp(root, "bench_compare", suite="speed")
    yield from bench(root, "report latest", "baseline speed")


def with_flaky_cases(root: Path, rng: random.Random, cases: int) -> Timings:
    """Each case has a history of its own, so few share their arithmetic."""
    from dsh_bench.compare.assessment import Assessment
    from dsh_bench.compare.evidence import CaseEvidence, Evidence
    from dsh_bench.results.pool import Pool

    def pool(rate: float, trials: int) -> Pool:
        return Pool(sum(rng.random() < rate for _ in range(trials)), trials)

    rates = (rng.betavariate(0.3, 0.3) for _ in range(cases))
    known = {str(n): CaseEvidence(pool(p, rng.randint(5, 30)), pool(p, rng.randint(1, 5))) for n, p in enumerate(rates)}
    seconds, cpu_seconds = [], []
    for _decision in range(20):
        started, used = time.perf_counter(), time.process_time()
        Assessment(Evidence(known, confirming=True)).next_trial()
        seconds.append(time.perf_counter() - started)
        cpu_seconds.append(time.process_time() - used)
        rng.choice(list(known.values())).reruns["candidate"] += pool(0.5, 1)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    yield "Choosing the next trial", Cost(median(seconds), median(cpu_seconds), megabytes)


def with_runs(root: Path, rng: random.Random, runs: int) -> Timings:
    inputs.past_runs(root, rng, runs, 30)
    yield from bench(root, "history", "history --json")
    yield from mcp(root, "bench_history")
    yield from bench(root, "prune")


def with_fixture(root: Path, rng: random.Random, files: int) -> Timings:
    inputs.repository(root, rng, files)
    yield "`new --from-commit`", timed([BENCH, "new", "fix/it", "--from-commit", "HEAD"], root)
    inputs.source_tree(inputs.suite(root, rng, 1)[0] / "fixture", rng, files)
    yield from bench(root, RUN)


def with_history(root: Path, rng: random.Random, fixes: int) -> Timings:
    inputs.repository(root, rng, 100, fixes)
    yield "`new --from-history`", timed([BENCH, "new", "speed", "--from-history", "--count", fixes], root)
    yield from bench(root, "suites", "check speed --jobs 2")


def with_changes(root: Path, rng: random.Random, changes: int) -> Timings:
    inputs.suite(root, rng, 1)
    inputs.rules(root, changes, "Rule")
    timed([BENCH, *RUN.split(), "--repeat", "5"], root)
    inputs.rules(root, changes, "Law")
    timed([BENCH, *RUN.split()], root, None, (1,))
    results, copy = root / ".agent-bench", root.parent / "results"
    shutil.copytree(results, copy)
    yield from bench(root, "why speed")
    shutil.rmtree(results)  # Or it would answer from the trials that it has kept.
    copy.rename(results)
    yield from mcp(root, "bench_why", suite="speed")


def with_transcripts(root: Path, rng: random.Random, cases: int) -> Timings:
    inputs.traced_runs(root, rng, cases)
    yield from bench(root, "compare speed", exit_codes=ANY_VERDICT)
    yield from bench(root, "report latest", "report latest --transcripts")


def with_plugin(root: Path, rng: random.Random, files: int) -> Timings:
    inputs.suite(root, rng, 1)
    inputs.plugin(root / "plugin", rng, files)
    timed([BENCH, "doctor", "--target", "scripted"], root)  # DSH unpacks its native modules once.
    yield from bench(root, "run speed --target scripted --plugin plugin")


def with_home(root: Path, rng: random.Random, skills: int) -> Timings:
    inputs.suite(root, rng, 1)
    inputs.dsh_home(root.parent / "dsh", rng, skills)
    timed([BENCH, "doctor", "--target", "scripted"], root)
    yield from bench(root, "run speed --target scripted --home ../dsh", "doctor --target scripted --home ../dsh")


def with_large_file(root: Path, rng: random.Random, megabytes: int) -> Timings:
    checks = [
        {"kind": f"file-{kind}", "path": "large.txt", "value": value}
        for kind, value in (("contains", "The end"), ("not-contains", "No end"))
    ]
    inputs.large_file(inputs.suite(root, rng, 1, checks)[0] / "fixture/large.txt", rng, megabytes)
    yield from bench(root, RUN)


def with_trace(root: Path, rng: random.Random, steps: int) -> Timings:
    """The real runtime makes the calls, fifty for each reply."""
    calls = [("read", {"file_path": "file.txt", "limit": number + 1}) for number in range(50)]
    inputs.suite(root, rng, 1, [{"kind": "tool-behavior", "required": "read"}])
    with closing(ScriptedServer()) as server:
        env = live(server, lambda request: Reply(calls=calls) if request.step < steps // 50 else Reply("Done."))
        yield "`run`, DSH's own time and memory included", timed([BENCH, "run", "speed"], root, env)
    yield from bench(root, "show latest case-00000", "show latest case-00000 --raw", "report latest --transcripts")


def with_pack(root: Path, rng: random.Random, tasks: int) -> Timings:
    inputs.pack(root, rng, tasks)
    yield from bench(
        root,
        "pack lint .",
        "pack summary . run.json",
        "pack pass-at-k run.json --k 100",
        "pack grade run.json run.json",
    )
    pack, run = (json.loads((root / name).read_text()) for name in ("pack.json", "run.json"))
    yield from mcp(root, "eval_pack_lint", pack=pack)
    yield from mcp(root, "eval_grade", actual=run, expected=run)
    yield from mcp(root, "eval_pass_at_k", sampling=run["sampling"], k=100)
    yield from mcp(root, "eval_summary", results=[{"id": str(n), "actual": [n], "expected": [n]} for n in range(tasks)])


SCALED: list[tuple[Callable[[Path, random.Random, int], Timings], str, int]] = [
    (with_cases, "cases", 10_000),
    (with_few_cases, "cases", 1000),
    (with_regressions, "broken cases", 100),
    (with_two_runs, "cases in each of two runs", 10_000),
    (with_flaky_cases, "cases", 10_000),
    (with_runs, "runs of 30 cases", 1000),
    (with_fixture, "fixture files", 5000),
    (with_history, "past fixes", 250),
    (with_changes, "changes", 80),
    (with_transcripts, "broken cases with ten transcripts each", 300),
    (with_plugin, "files in a plugin", 5000),
    (with_home, "skills in a home", 200),
    (with_large_file, "MB under two checks", 100),
    (with_trace, "steps in a trace", 5000),
    (with_pack, "pack tasks", 10_000),
]


def scale(rng: random.Random, only: str = "") -> None:
    header("Call", "Large input", "A tenth of it", "Large", "Growth")
    for timings, unit, large in SCALED:
        if not re.search(only, unit):
            continue
        found = []
        for size in (large // 10, large):
            with scratch() as root:
                found.append(dict(timings(root, rng, size)))
        for name, small in found[0].items():
            row(name, f"{large:,} {unit}", small, found[1][name], ratio(found[1][name], small))


def live(server: ScriptedServer, model: Model) -> dict[str, str]:
    return {"DEEPSEEK_BASE_URL": server.mount(model), "DEEPSEEK_API_KEY": "not-a-real-key"}


def thinking(seconds: float) -> Model:
    def model(request: Request) -> Reply:
        time.sleep(seconds)
        return Reply("Done.")

    return model


def overhead(rng: random.Random, cases: int = 16, model_s: float = 2) -> None:
    with scratch() as root, closing(ScriptedServer()) as server:
        inputs.suite(root, rng, cases, [{"kind": "file-exists", "path": "file.txt"}])
        env = live(server, thinking(model_s)) | {"DSH_HOME": str(root.parent / "dsh")}
        headless = [bundled_runtime_path(), "--profile", "headless", "Wait."]
        doctor = timed([BENCH, "doctor"], root, env)  # Both unpack their native modules once.
        timed(headless, root, env)
        before = [timed(headless, root, env).seconds for _ in range(3)]
        ours = timed([BENCH, "run", "speed"], root, env).seconds / cases - model_s
        after = [timed(headless, root, env).seconds for _ in range(3)]  # So that a change in load cancels out.
        theirs = mean(before + after) - model_s
    header("Overhead for each case: bench", "Headless once a case", "Share", "First `doctor`")
    row(f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}", f"{doctor.seconds:.1f} s")


def jobs(rng: random.Random, cases: int = 64, model_s: float = 10) -> None:
    with scratch() as root, closing(ScriptedServer()) as server:
        inputs.suite(root, rng, cases, [{"kind": "file-exists", "path": "file.txt"}])
        env = live(server, thinking(model_s))
        timed([BENCH, "doctor"], root, env)
        seconds = timed([BENCH, "run", "speed", "--jobs", "8"], root, env).seconds
    header("`--jobs 8`", "The model's time alone, serially", "Times sooner, at least")
    row(f"{seconds:.0f} s", f"{cases * model_s} s", f"{cases * model_s / seconds:.1f}")


def tui(rng: random.Random) -> None:
    import speed_tui

    header("TUI", "Figure")
    for name, figure in speed_tui.measure().items():
        row(name, f"{figure:.3g}")


def main() -> None:
    parts = {"scale": scale, "suites": speed_suites.measure, "overhead": overhead, "jobs": jobs, "tui": tui}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peers", nargs=2, metavar=("PROMPTFOO", "INSPECT"), help="time these two programs instead")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the large inputs of `scale` that match")
    parser.add_argument("--model-seconds", type=float, default=2, help="how long the model of `overhead` takes")
    options = parser.parse_args()
    parts["overhead"] = partial(overhead, model_s=options.model_seconds)
    parts["scale"] = partial(scale, only=options.only)
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    if options.peers:
        speed_peers.measure(random.Random(options.seed), *options.peers)
    for name in options.parts or ([] if options.peers else parts):
        parts[name](random.Random(options.seed))


if __name__ == "__main__":
    main()
