"""Every kind of assertion that a case can hold. To add one, add its class here."""

from typing import Annotated

from pydantic import Field

from dsh_bench.checks import command, files

AnyAssertion = Annotated[
    files.FileExists
    | files.FileAbsent
    | files.FileContains
    | files.FileNotContains
    | files.FileMatches
    | files.FileEqualsExpect
    | files.FileUnchanged
    | files.AllowedPaths
    | command.Command,
    Field(discriminator="kind"),
]
