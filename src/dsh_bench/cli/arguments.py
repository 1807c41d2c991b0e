"""Declares the arguments and options of every command. It loads none of the engine, which keeps help quick."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Annotated, cast

import typer
from typer import Argument, Option

from dsh_bench.i18n import N_


def _completer(name: str) -> Callable[[typer.Context, str], list[str]]:
    """Name a function of `cli/completion.py`, which reads the project and so is loaded only after a Tab."""

    def complete(context: typer.Context, incomplete: str) -> list[str]:
        return cast(list[str], getattr(import_module("dsh_bench.cli.completion"), name)(context, incomplete))

    return complete


Json = Annotated[bool, Option("--json", help=N_("Print one JSON document and nothing else."))]
Suite = Annotated[
    str,
    Argument(metavar="SUITE", autocompletion=_completer("suites"), help=N_("A suite's id. `bench suites` lists them.")),
]
Suites = Annotated[
    list[str] | None,
    Argument(metavar="SUITE", autocompletion=_completer("suites"), help=N_("By default all of the project's own.")),
]
RunName = Annotated[
    str,
    Argument(
        metavar="RUN", autocompletion=_completer("runs"), help=N_("A run id, its prefix, `latest` or a scorecard file.")
    ),
]
Dsh = Annotated[str | None, Option(metavar="VERSION|PATH", help=N_("A DSH release, latest, bundled, or a program."))]
Home = Annotated[str | None, Option(metavar="DIR", help=N_("Test the agent of this DSH home, such as ~/.dsh."))]
Profile = Annotated[str | None, Option(metavar="NAME", help=N_("The DSH profile, such as web."))]
Plugins = Annotated[
    list[str] | None, Option("--plugin", metavar="DIR", help=N_("Load a plugin from its checkout. Repeatable."))
]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help=N_("Trials to run side by side."))]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help=N_("Run the trials on the workers of this Dask scheduler."))
]
Budget = Annotated[float | None, Option(metavar="USD", min=0, help=N_("Start no trial once this much is spent."))]
NoJudge = Annotated[bool, Option("--no-judge", help=N_("Ask no judge."))]
TrustBaseline = Annotated[
    bool, Option("--trust-baseline", help=N_("Let a baseline file use its own command, patches and URL."))
]
Cases = Annotated[
    list[str] | None,
    Option(
        "--case", metavar="GLOB", autocompletion=_completer("cases"), help=N_("Only cases with this id. Repeatable.")
    ),
]
BuiltInSuites = Annotated[
    list[str] | None,
    Argument(metavar="SUITE", autocompletion=_completer("suites"), help=N_("By default all the built-in ones.")),
]
Tui = Annotated[bool, Option("--tui", help=N_("Open it in the terminal UI."))]
Junit = Annotated[Path | None, Option(metavar="FILE", help=N_("Also write JUnit XML."))]
Baseline = Annotated[
    str | None,
    Option(
        metavar="RUN|FILE",
        autocompletion=_completer("runs"),
        help=N_("Compare with this, not with the pinned baseline."),
    ),
]
MaxCostIncrease = Annotated[
    str | None, Option(metavar="N%", help=N_("Call a rise in cost that is shown to be past this a regression."))
]
Pack = Annotated[Path, Argument(metavar="PACK", help=N_("A pack's folder, or its pack.json."))]
RunFile = Annotated[Path, Argument(metavar="RUN.json", help=N_("The file with the results or the sampling."))]
Samples = Annotated[float, Option("--k", metavar="K", help=N_("How many samples are drawn. Required."))]
Value = Annotated[str, Argument(help=N_("A JSON file, or JSON text."))]


@dataclass
class NewArgs:
    name: Annotated[
        str,
        Argument(metavar="SUITE[/CASE]", help=N_("A suite with --from-history, and otherwise a case in one.")),
    ]
    from_history: Annotated[
        bool, Option("--from-history", help=N_("Make a suite of the project's own past fixes."))
    ] = False
    from_commit: Annotated[
        str | None, Option(metavar="REV", help=N_("Make it from this fix in the project's history."))
    ] = None
    count: Annotated[int | None, Option(metavar="N", min=1, help=N_("How many cases to add. 25 by default."))] = None
    test: Annotated[
        str | None, Option(metavar="CMD", help=N_("The command that runs the tests, if it is not the usual one."))
    ] = None
    prepare: Annotated[
        str | None, Option(metavar="CMD", help=N_("The command that installs dependencies, or '' for none."))
    ] = None
    draft: Annotated[bool, Option("--draft", help=N_("Have the judge's model write each task."))] = False
    jobs: Annotated[
        int | None, Option(metavar="N", min=1, help=N_("Commits to prove side by side. By default one a core."))
    ] = None
    as_json: Json = False


@dataclass
class CheckArgs:
    suite: Suite
    case: Cases = None
    jobs: Jobs = None
    cluster: Cluster = None
    as_json: Json = False


@dataclass
class InitArgs:
    suites: BuiltInSuites = None
    as_json: Json = False


@dataclass
class SuitesArgs:
    as_json: Json = False


@dataclass
class RunArgs:
    suites: Suites = None
    case: Cases = None
    tag: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help=N_("Only cases with this tag. Repeatable."))
    ] = None
    target: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            autocompletion=_completer("targets"),
            help=N_("A target of bench.yaml, or scripted, scripted-sloppy or scripted-idle. Give two to compare them."),
        ),
    ] = None
    model: Annotated[str | None, Option(metavar="NAME", help=N_("The model. `scripted` plays the solutions."))] = None
    effort: Annotated[str | None, Option(metavar="LEVEL", help=N_("The reasoning effort, such as low or high."))] = None
    system_prompt: Annotated[
        str | None, Option(metavar="FILE", help=N_("Text for the start of the system prompt (DSH's persona)."))
    ] = None
    patch: Annotated[list[str] | None, Option(metavar="FILE", help=N_("A DSH patch. Repeatable."))] = None
    plugin: Plugins = None
    home: Home = None
    profile: Profile = None
    dsh: Dsh = None
    agent_cmd: Annotated[str | None, Option(metavar="CMD", help=N_("Test this program in place of DSH."))] = None
    repeat: Annotated[int, Option(metavar="N", min=1, help=N_("Trials for each case. One by default."))] = 1
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", min=0.001, help=N_("The agent's time for each trial."))
    ] = None
    keep: Annotated[bool, Option("--keep", help=N_("Keep each trial's workspace."))] = False
    no_judge: NoJudge = False
    budget: Budget = None
    jobs: Jobs = None
    cluster: Cluster = None
    shard: Annotated[str | None, Option(metavar="I/N", help=N_("Only part I of N. `bench merge` joins the parts."))] = (
        None
    )
    junit: Junit = None
    tui: Tui = False
    resume: Annotated[
        bool, Option("--resume", help=N_("Go on with the latest incomplete run, and retry its errors."))
    ] = False
    gate: Annotated[
        bool, Option("--gate", help=N_("Compare with the baseline, and rerun until there is a verdict."))
    ] = False
    baseline: Baseline = None
    max_cost_increase: MaxCostIncrease = None
    trust_baseline: TrustBaseline = False
    as_json: Json = False


@dataclass
class BaselineArgs:
    suite: Suite
    run: RunName = "latest"
    as_json: Json = False


@dataclass
class CompareArgs:
    suite: Suite
    baseline: Annotated[
        str | None,
        Argument(
            metavar="BASELINE",
            autocompletion=_completer("runs"),
            help=N_("By default the pinned run, else the last whole one."),
        ),
    ] = None
    candidate: Annotated[
        str | None,
        Argument(metavar="CANDIDATE", autocompletion=_completer("runs"), help=N_("By default the newest run.")),
    ] = None
    confirm: Annotated[
        bool, Option("--confirm", help=N_("Run more trials until there is a verdict. This spends money."))
    ] = False
    junit: Junit = None
    tui: Tui = False
    budget: Budget = None
    jobs: Jobs = None
    cluster: Cluster = None
    max_cost_increase: MaxCostIncrease = None
    trust_baseline: TrustBaseline = False
    as_json: Json = False


@dataclass
class WhyArgs:
    suite: Suite
    case: Annotated[
        str | None,
        Argument(metavar="CASE", autocompletion=_completer("cases"), help=N_("By default the three that got worst.")),
    ] = None
    baseline: Baseline = None
    candidate: Annotated[
        str | None,
        Option(metavar="RUN|FILE", autocompletion=_completer("runs"), help=N_("By default the newest run.")),
    ] = None
    budget: Budget = None
    jobs: Jobs = None
    cluster: Cluster = None
    trust_baseline: TrustBaseline = False
    as_json: Json = False


@dataclass
class ShowArgs:
    run: RunName = "latest"
    case: Annotated[
        str | None,
        Argument(metavar="CASE", autocompletion=_completer("cases"), help=N_("Without one, the whole run.")),
    ] = None
    trial: Annotated[
        int | None, Option(metavar="N", help=N_("Which repeat. By default the first that did not pass."))
    ] = None
    raw: Annotated[bool, Option("--raw", help=N_("Show tool calls as the model wrote and read them."))] = False
    as_json: Json = False


@dataclass
class HistoryArgs:
    suite: Annotated[
        str | None,
        Argument(metavar="SUITE", autocompletion=_completer("suites"), help=N_("By default every suite.")),
    ] = None
    last: Annotated[
        int | None,
        Option(metavar="N", min=1, help=N_("How many runs of each suite. By default 20, or all with --json.")),
    ] = None
    as_json: Json = False


@dataclass
class ReportArgs:
    run: RunName = "latest"
    baseline: Baseline = None
    transcripts: Annotated[bool, Option("--transcripts", help=N_("Include every transcript."))] = False
    to: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help=N_("By default beside the scorecard."))
    ] = None
    open_it: Annotated[bool, Option("--open", help=N_("Open it in the browser."))] = False
    as_json: Json = False


@dataclass
class RegradeArgs:
    run: RunName
    no_judge: NoJudge = False
    as_json: Json = False


@dataclass
class MergeArgs:
    files: Annotated[list[str], Argument(metavar="FILE", help=N_("The scorecard of each part."))]
    junit: Junit = None
    as_json: Json = False


@dataclass
class PruneArgs:
    keep: Annotated[
        int, Option(metavar="N", min=0, help=N_("How many of each suite's newest runs stay. 20 by default."))
    ] = 20
    dry_run: Annotated[bool, Option("--dry-run", help=N_("Only list what would go."))] = False
    as_json: Json = False


@dataclass
class DoctorArgs:
    target: Annotated[
        str | None, Option(metavar="NAME", autocompletion=_completer("targets"), help=N_("The target to check."))
    ] = None
    plugin: Plugins = None
    home: Home = None
    profile: Profile = None
    dsh: Dsh = None
    as_json: Json = False


@dataclass
class SchemaArgs:
    name: Annotated[str, Argument(metavar="KIND", help=N_("case, suite, settings or scorecard."))]


@dataclass
class McpArgs:
    print_patch: Annotated[bool, Option("--print-patch", help=N_("Print the DSH patch that mounts this server."))] = (
        False
    )
    project: Annotated[str, Option(metavar="FOLDER", help=N_("The project to serve. By default this one."))] = "."


@dataclass
class PackLintArgs:
    manifest: Pack
    as_json: Json = False


@dataclass
class PackGradeArgs:
    actual: Value
    expected: Value
    as_json: Json = False


@dataclass
class PackSummaryArgs:
    manifest: Pack
    run: RunFile
    as_json: Json = False


@dataclass
class PackPassAtKArgs:
    run: RunFile
    k: Samples
    as_json: Json = False
