"""Lists every kind of assertion that a case can hold. To add one, add its class here."""

from typing import Annotated

from pydantic import Field

from dsh_bench.checks import answer, command, files, health, judged, tests, tool_behavior

AnyAssertion = Annotated[
    files.FileExists
    | files.FileAbsent
    | files.FileContains
    | files.FileNotContains
    | files.FileMatches
    | files.FileEqualsExpect
    | files.FileUnchanged
    | files.AllowedPaths
    | answer.FileJsonEquals
    | command.Command
    | tests.Tests
    | answer.AnswerEquals
    | answer.AnswerContains
    | answer.AnswerStartsWith
    | answer.AnswerMatches
    | answer.AnswerIsJson
    | answer.AnswerJsonEquals
    | tool_behavior.ToolBehavior
    | health.ExecutionHealth
    | health.Limits
    | judged.LlmRubric
    | judged.Factuality,
    Field(discriminator="kind"),
]
