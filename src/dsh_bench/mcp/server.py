"""Serves the tools on stdio.

It uses the SDK's low-level class, since the high-level one reads string arguments as JSON, which would make the text
"[1]" equal to the list [1].
"""

import asyncio
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from dsh_bench import __version__
from dsh_bench.documents.schema import validate
from dsh_bench.errors import BenchError, Exit, Interrupted, refuse, suggest
from dsh_bench.i18n import _
from dsh_bench.mcp.tools import TOOLS, CallContext
from dsh_bench.runner.events import Event, TrialFinished
from dsh_bench.runner.progress import Progress
from dsh_bench.settings.project import Project
from dsh_bench.settings.secrets import error_redactor


class _CallThreads:
    """Runs each tool call on a thread of its own, and can stop them all."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor()
        self._stops: set[threading.Event] = set()

    async def run(self, work: Callable[[], dict[str, Any]], stop: threading.Event) -> dict[str, Any]:
        self._stops.add(stop)
        try:
            return await asyncio.wrap_future(self._threads.submit(work))
        finally:
            stop.set()  # A call that was cancelled must not go on spending.
            self._stops.remove(stop)

    def exit_on(self, shutdown: threading.Event) -> None:
        """Wait for `shutdown`, let the runs stop and save, and exit by force: the SDK's read cannot be cancelled."""
        shutdown.wait()
        self._threads.shutdown(wait=False, cancel_futures=True)
        for stop in self._stops.copy():
            stop.set()
        self.wait()
        os._exit(Exit.INTERRUPTED)

    def wait(self) -> None:
        self._threads.shutdown()


def serve(root: Path, shutdown: threading.Event) -> None:
    """Serve until stdin closes. Setting `shutdown` ends the process."""
    calls = _CallThreads()
    threading.Thread(target=calls.exit_on, args=[shutdown], daemon=True).start()

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=name, description=tool.__doc__, input_schema=tool.model_json_schema())
            for name, tool in TOOLS.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            text, failed = json.dumps(await _call(root, calls, context, params), ensure_ascii=False), False
        except (BenchError, OSError, Interrupted) as error:
            text, failed = error_redactor(root)(str(error)), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    async def main() -> None:
        server: Server[Any] = Server("dsh-bench", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    asyncio.run(main())
    calls.wait()


async def _call(
    root: Path, calls: _CallThreads, context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
) -> dict[str, Any]:
    if params.name not in TOOLS:
        raise refuse(params.name, _("there is no such tool"), suggest(params.name, TOOLS))
    tool = validate(TOOLS[params.name], params.arguments or {}, params.name)
    loop, stop, progress = asyncio.get_running_loop(), threading.Event(), Progress()

    def emit(event: Event) -> None:
        progress.update(event)
        if isinstance(event, TrialFinished) and not stop.is_set():
            report = context.session.report_progress(progress.done, None, f"{event.case_id}: {event.trial.outcome}")
            asyncio.run_coroutine_threadsafe(report, loop)

    # The project is opened for each call, since the agent may just have edited it.
    return await calls.run(lambda: tool.call(CallContext(Project.open(root), emit, stop)), stop)
