"""Implements the commands that inspect or set up a project: `suites`, `init`, `doctor`, `mcp` and `schema`."""

import json
import re
import sys
from dataclasses import asdict
from importlib.util import find_spec
from shlex import join

import typer

from dsh_bench.cases.selection import list_suites
from dsh_bench.cli import output
from dsh_bench.cli.arguments import DoctorArgs, InitArgs, McpArgs, SchemaArgs, SuitesArgs
from dsh_bench.cli.hints import target_flags
from dsh_bench.cli.startup import open_project, stop_on_signal
from dsh_bench.documents.schema import validate
from dsh_bench.errors import Exit, refuse
from dsh_bench.i18n import _
from dsh_bench.reports.blocks import Line, Table
from dsh_bench.reports.phrases import status_cell
from dsh_bench.settings.model import TargetSpec
from dsh_bench.settings.project import Project
from dsh_bench.workflows import doctor as doctor_workflow
from dsh_bench.workflows import init as init_workflow
from dsh_bench.workflows.schemas import json_schema

_DAY_MS = 24 * 60 * 60 * 1000
_PASSED_VARIABLES = """
    DEEPSEEK_API_KEY DEEPSEEK_BASE_URL JUDGE_API_KEY JUDGE_BASE_URL JUDGE_MODEL_NAME DSH_HOME DSH_BENCH_CLI
    PATH HOME LANG TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME
    HTTPS_PROXY HTTP_PROXY NO_PROXY SSL_CERT_FILE NODE_EXTRA_CA_CERTS
""".split()


def suites(args: SuitesArgs) -> None:
    project = open_project()
    found = list_suites(project)
    if args.as_json:
        output.print_json({"suites": [suite.document() for suite in found]})
    else:
        rows: list[list[str | Line]] = [
            [
                suite.id,
                Line(_("broken"), "bad") if suite.problems else str(len(suite.cases)),
                _("built in") if suite.built_in else project.relative(suite.folder),
                suite.title,
            ]
            for suite in found
        ]
        output.print_blocks([Table([_("suite"), _("cases"), _("from"), _("title")], rows, (1,))])
    output.print_problems(problem for suite in found for problem in suite.problems)
    valid = sorted((suite for suite in found if not suite.problems), key=lambda suite: suite.built_in)
    if valid:
        output.print_next_step(f"bench run {valid[0].id}", _("add --target scripted to run without a key"))
    raise typer.Exit(Exit.OK if len(valid) == len(found) else Exit.USAGE)


def init(args: InitArgs) -> None:
    project = open_project()
    done = init_workflow.init(project, args.suites or ())
    if args.as_json:
        output.print_json(asdict(done))
    else:
        states = [(Line(_("created"), "good"), done.created), (Line(_("kept"), "quiet"), done.kept)]
        output.print_blocks(
            [Table(["", ""], [[state, project.relative(path)] for state, paths in states for path in paths])]
        )
    output.print_next_step(
        f"bench run {args.suites[0] if args.suites else 'core'}", _("add --target scripted to run without a key")
    )


def doctor(args: DoctorArgs) -> None:
    flags = {"dsh": args.dsh or None, "plugins": args.plugin, "home": args.home, "profile": args.profile}
    findings = doctor_workflow.doctor(open_project(), args.target, validate(TargetSpec, flags, _("the command line")))
    topics = {
        "credentials": _("credentials"),
        "runtime": _("runtime"),
        "loaded": _("loaded"),
        "confinement": _("confinement"),
        "suites": _("suites"),
    }
    if args.as_json:
        output.print_json({"findings": list(map(asdict, findings))})
    else:
        rows: list[list[str | Line]] = [
            [status_cell("ok" if each.ok else "fail"), topics[each.topic], each.detail] for each in findings
        ]
        output.print_blocks([Table(["", "", ""], rows)])
    failed = {finding.topic for finding in findings if not finding.ok}
    if failed - {"credentials"}:
        output.print_next_step(
            join(["bench", "doctor", *target_flags(args.target, flags)]), _("check again once that is fixed")
        )
    else:
        agent = target_flags("scripted" if failed else args.target, flags)
        output.print_next_step(join(["bench", "run", "core", *agent]), _("run a suite"))
    raise typer.Exit(Exit.USAGE if failed else Exit.OK)


def mcp(args: McpArgs) -> None:
    if not find_spec("mcp"):
        raise refuse(
            "mcp", _("the MCP SDK is not installed"), _('install dsh-bench with its extra: pip install ".[mcp]"')
        )
    opened = open_project(args.project)
    if args.print_patch:
        typer.echo(_mcp_patch(opened), nl=False)
        return
    from dsh_bench.mcp.server import serve  # It needs the optional MCP SDK.

    with stop_on_signal() as stop:
        serve(opened.root, stop)


def schema(args: SchemaArgs) -> None:
    output.print_json(json_schema(args.name))


def _mcp_patch(project: Project) -> str:
    """Write the DSH patch that mounts the server. It holds no variable's value, so it can be committed.

    DSH gives a server a scrubbed environment and ends a call after 60 s. The patch undoes both.
    """
    specs = project.settings.targets.values()
    names = [*_PASSED_VARIABLES, *project.promptfoo.model.model_dump().values(), project.settings.judge.api_key_env]
    names += [spec.api_key_env for spec in specs]
    names += [name for spec in specs for value in spec.env.values() for name in re.findall(r"\$\{(\w+)\}", value)]
    listed = json.dumps(list(dict.fromkeys(filter(None, names))))
    return f"""\
- insert:
    - id: dsh-bench
      name: "@deepseek-ai/dsh-mcp-client"
      config:
        serverName: bench
        transport: stdio
        command: {json.dumps(sys.executable, ensure_ascii=False)}
        args: {json.dumps(["-P", "-m", "dsh_bench", "mcp", "--project", str(project.root)], ensure_ascii=False)}
        toolCallTimeoutMs: {_DAY_MS}
        env: !!js >-
          Object.fromEntries({listed}
          .filter(name => name in process.env).map(name => [name, process.env[name]]))
"""
