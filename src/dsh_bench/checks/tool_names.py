"""Lists DSH's tools, and compares tool names."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

RUN_CODE = "run_code"
"""The tool that runs the agent's own program in PTC mode. That can call the other tools, or do their work itself."""

DONE_BY_CODE = frozenset(
    "bash pwsh read read_image write edit str_replace_editor glob grep web_fetch web_search".split()
)
"""The tools whose work a program can do without calling them."""

DSH_TOOLS = DONE_BY_CODE.union(
    """
    ask_user_question cordis_define cordis_inspect_list cordis_inspect_query cordis_inspect_self cordis_run cordis_stop
    cordis_undefine create_goal create_worktree exit_plan_mode followup_task get_goal interrupt_agent job_kill job_list
    job_output list_agents list_mcp_resource_templates list_mcp_resources list_subagent_models
    load_workspace_dependencies lsp present ralph read_mcp_resource report run_code schedule_create schedule_delete
    schedule_list schedule_update send_message session_event_read session_event_search session_event_trace
    session_search session_trace skill spawn_teammate structured_output subagent subagent_fork team_task_create
    team_task_get team_task_list team_task_update terminal_close terminal_list terminal_open terminal_read
    terminal_send terminal_signal todo_write update_goal wait_agent workflow working_directory
    """.split()
)
"""The tools that DSH ships, in any profile, from 0.1 to the bundled release."""


def canonical_name(name: str) -> str:
    """Return one name for a tool on every platform: DSH's shell is `pwsh` on Windows and `bash` elsewhere."""
    return "bash" if name == "pwsh" else name


def with_declared(tools: list[str], system_prompt: str) -> list[str]:
    """Add the tools that the system prompt declares as members of a type.

    In PTC mode a request lists only `run_code`.
    """
    declared = re.search(r"^interface ToolArgsMap \{$(.*?)^\}", system_prompt, re.MULTILINE | re.DOTALL)
    if not (declared and RUN_CODE in tools):
        return tools
    return sorted({*tools, *re.findall(r'^ {2}"?([\w-]+)"?: ', declared[1], re.MULTILINE)})


def folded_name(name: str) -> str:
    """Drop a name's case and punctuation, so that `WebFetch` and `web_fetch` are equal."""
    return re.sub(r"[\W_]", "", name.lower())


def closest_tool(name: str, tools: Iterable[str]) -> str | None:
    """Return the tool that a misspelt name probably means, if any."""
    by_folded_name = {folded_name(tool): tool for tool in sorted(tools)}
    if close := get_close_matches(folded_name(name), by_folded_name, n=1, cutoff=0.75):
        return by_folded_name[close[0]]
    return next((tool for tool in by_folded_name.values() if tool.endswith(f"__{name}")), None)  # An MCP server's.
