"""`bench mcp`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from dsh_bench.errors import refuse
from dsh_bench.i18n import _


def mcp(
    print_patch: Annotated[
        bool, typer.Option("--print-patch", help=_("Print the DSH patch that mounts this server."))
    ] = False,
    project: Annotated[str, typer.Option(metavar="FOLDER", help=_("The project to serve. By default this one."))] = ".",
) -> None:
    from dsh_bench.cli.opening import open_project

    if not find_spec("mcp"):
        raise refuse(
            "mcp", _("the MCP SDK is not installed"), _('install dsh-bench with its extra: pip install ".[mcp]"')
        )
    opened = open_project(project)
    if print_patch:
        from dsh_bench.mcp.patch import mount_patch

        typer.echo(mount_patch(opened), nl=False)
        return
    from dsh_bench.cli.edge import stop_on_signal
    from dsh_bench.mcp.server import serve

    with stop_on_signal() as ending:
        serve(opened.root, ending)
