"""The stdio server. It uses the SDK's low-level class, since the high-level one reads string arguments as JSON,
which would make the text "[1]" equal to the list [1]."""

import asyncio
import itertools
import json
import threading
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from dsh_bench import __version__
from dsh_bench.documents.schema import validate
from dsh_bench.errors import BenchError, Interrupted, refuse, suggest
from dsh_bench.i18n import _
from dsh_bench.mcp.tools import TOOLS, Call
from dsh_bench.runner.events import Event, TrialFinished
from dsh_bench.settings.project import Project
from dsh_bench.settings.targets import error_redactor


def serve(root: Path) -> None:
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
            text, failed = json.dumps(await _call(root, context, params), ensure_ascii=False), False
        except (BenchError, OSError, Interrupted) as error:
            text, failed = error_redactor(root)(str(error)), True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    async def main() -> None:
        server: Server[Any] = Server("dsh-bench", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    asyncio.run(main())


async def _call(
    root: Path, context: ServerRequestContext[Any, Any], params: types.CallToolRequestParams
) -> dict[str, Any]:
    if params.name not in TOOLS:
        raise refuse(params.name, _("there is no such tool"), suggest(params.name, TOOLS))
    tool = validate(TOOLS[params.name], params.arguments or {}, params.name)
    loop, stop, finished = asyncio.get_running_loop(), threading.Event(), itertools.count(1)

    def emit(event: Event) -> None:
        if isinstance(event, TrialFinished) and not stop.is_set():
            progress = context.session.report_progress(next(finished), None, f"{event.case_id}: {event.trial.outcome}")
            asyncio.run_coroutine_threadsafe(progress, loop)

    try:
        # The project is opened for each call, since the agent may just have edited it.
        return await asyncio.to_thread(lambda: tool.call(Call(Project.open(root), emit, stop)))
    finally:
        stop.set()  # A call that was cancelled must not go on spending.
