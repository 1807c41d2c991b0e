"""The MCP server, under the SDK's client and under the real runtime."""

import asyncio
import json
import os
import signal
import subprocess

import pytest
from deepseek_harness import DeepSeekHarness
from mcp import Client, StdioServerParameters
from support import BENCH, bash, eventually, tool

from dsh_bench.agents.scripted.wire import Reply


def test_the_tools(place, bench_process):
    async def session():
        async with Client(
            StdioServerParameters(command=BENCH[0], args=[*BENCH[1:], "mcp"], env=dict(os.environ))
        ) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                return result.content[0].text if result.is_error else json.loads(result.content[0].text)

            assert len((await client.list_tools()).tools) == 10
            assert "benchmarks/core" in (await call("bench_init", suites=["core"]))["created"]
            assert "low" in (await call("bench_suites"))["targets"]
            assert (await call("bench_history"))["runs"] == []
            assert "no such target" in await call("bench_run", suite="core", target="sh -c true")
            assert "command" in await call("bench_run", suite="core", command="true")
            assert "baseline" in await call("bench_compare", suite="core", baseline="../other.json")
            assert (await call("eval_pack_lint", pack=None))["errors"] == ["E_PACK_NOT_OBJECT"]
            assert not (await call("eval_grade", actual="[1]", expected=[1]))["pass"]
            assert (await call("eval_summary", results=[{"id": "a", "expected": None}]))["failures"] == ["a"]
            assert (await call("eval_pass_at_k", sampling=[{"task_id": "a", "samples": 10, "correct": 7}], k=3))[
                "mean"
            ] == 0.991667

    asyncio.run(session())


@pytest.mark.parametrize("ending", ["cancel", "close", "SIGTERM"])
def test_a_run_stops_and_is_saved_when_its_call_or_its_server_ends(place, bench_process, ending):
    place.case("a")
    place.case("b")
    place.write("bench.yaml", {"targets": {"slow": {"command": place.agent("[ $BENCH_CASE_ID = a ] || sleep 100")}}})
    with subprocess.Popen([*BENCH, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(method, params, **more):
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}),
                file=server.stdin,
                flush=True,
            )

        client = {"name": "test", "version": "1"}
        send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}, id=1)
        server.stdout.readline()
        send("notifications/initialized", {})
        arguments = {"suite": "demo", "target": "slow"}
        send("tools/call", {"name": "bench_run", "arguments": arguments, "_meta": {"progressToken": 1}}, id=2)
        assert "a: fail" in server.stdout.readline()
        if ending == "cancel":
            send("notifications/cancelled", {"requestId": 2})
        elif ending == "close":
            server.stdin.close()
        else:
            server.send_signal(signal.SIGTERM)
        eventually(lambda: place.project.store.find("latest").card.finished_at)
        card = place.project.store.find("latest").card
        assert (card.stop_reason, [case.outcome for case in card.cases]) == ("interrupted", ["fail", "not-run"])
        if ending != "cancel":
            assert server.wait(30) == (0 if ending == "close" else 130)


def test_dsh_runs_the_bench_and_compares(place, model, bench_process):
    """The inner run needs the key, which DSH would scrub from the server's environment."""
    outer = [tool("mcp__bench__bench_run", suite="demo"), tool("mcp__bench__bench_compare", suite="demo"), Reply("ok")]
    place.case()
    model.replies = [bash("touch done.txt")]
    assert place.trial().outcome == "pass"
    model.answer = lambda request: outer[request.step] if request.task == "Bench it." else Reply("Nothing to do.")
    patch = place.bench("mcp", "--print-patch").stdout
    assert model.key not in patch
    assert "toolCallTimeoutMs: 86400000" in patch
    patches = (str(place.write("mount.yml", patch)),)
    with DeepSeekHarness(
        dsh_home=str(place.base / "dsh"), cwd=str(place.home), patches=patches, model="deepseek-flash"
    ) as dsh:
        events = dsh.run("Bench it.").events
    ran, compared = (
        json.loads(event["data"]["message"]["content"][0]["text"]) for event in events if event["type"] == "tool/result"
    )
    assert (ran["exitCode"], ran["summary"]["failed"], compared["verdict"]) == (1, 1, "inconclusive")
