"""How `--help` groups the commands and the options of `run`, and each command's examples."""

from dsh_bench.i18n import N_

COMMANDS_BY_JOB = {
    N_("Make cases"): ["new", "check", "init", "suites"],
    N_("Find regressions"): ["run", "baseline", "compare", "why"],
    N_("Read results"): ["show", "history", "report"],
    N_("Look after stored runs"): ["regrade", "merge", "prune"],
    N_("Set up and connect"): ["doctor", "schema", "mcp", "pack"],
}
RUN_OPTIONS_BY_JOB = {
    N_("Which cases"): "--case --tag --repeat --shard --resume".split(),
    N_("Which agent"): (
        "--target --model --effort --system-prompt --patch --plugin --home --profile --dsh --agent-cmd"
    ).split(),
    N_("Compare with a baseline"): "--gate --baseline --max-cost-increase --trust-baseline".split(),
    N_("Time and cost"): "--budget --timeout --jobs --cluster --no-judge".split(),
    N_("Output"): "--tui --json --junit --keep --help".split(),
}
EXAMPLES = {
    "bench": [
        ("bench run core --target scripted", N_("Try it without a key.")),
        ("bench", N_("Open the terminal UI.")),
    ],
    "bench new": [
        ("bench new mine/greet", N_("Write a small case to edit.")),
        ("bench new history --from-history", N_("Turn this repository's past fixes into cases.")),
    ],
    "bench check": [("bench check mine", N_("Prove a suite before you spend anything on it."))],
    "bench init": [("bench init core", N_("Copy one built-in suite, to edit it."))],
    "bench suites": [("bench suites", N_("See which suites you can run."))],
    "bench run": [
        ("bench run core --target scripted", N_("Try it without a key.")),
        ("bench run mine --repeat 5", N_("Run each case five times, to pin the result.")),
        ("bench run mine --gate --system-prompt prompts/usual.md", N_("Find out whether a new prompt is worse.")),
    ],
    "bench baseline": [("bench baseline mine", N_("Pin the newest run. Then commit the file."))],
    "bench compare": [
        ("bench compare mine", N_("Compare the newest run with the baseline, for free.")),
        ("bench compare mine --confirm --budget 2", N_("Spend about $2 at most to tell a regression from noise.")),
    ],
    "bench why": [("bench why mine --budget 2", N_("Name the change that made the newest run worse."))],
    "bench show": [
        ("bench show", N_("See the newest run.")),
        ("bench show latest greet", N_("See what the agent did on one case.")),
    ],
    "bench history": [("bench history mine --last 5", N_("See a suite's last five runs."))],
    "bench report": [("bench report --transcripts -o report.html", N_("Write the newest run with its transcripts."))],
    "bench regrade": [("bench regrade latest", N_("Grade the newest run again, after you edit an assertion."))],
    "bench merge": [("bench merge part1/mine.json part2/mine.json", N_("Join the two parts that --shard made."))],
    "bench prune": [("bench prune --keep 5 --dry-run", N_("See what would go if each suite kept five runs."))],
    "bench doctor": [("bench doctor --home ~/.dsh --profile web", N_("See what your everyday agent loads."))],
    "bench schema": [("bench schema case", N_("Print the schema of case.yaml, for your editor."))],
    "bench mcp": [("bench mcp --print-patch", N_("Print the patch that gives DSH these tools."))],
    "bench pack": [("bench pack lint benchmarks/quiz", N_("Check a pack."))],
    "bench pack lint": [("bench pack lint benchmarks/quiz", N_("Check a pack."))],
    "bench pack grade": [("bench pack grade '[1, 2]' '[1, 2.0]'", N_("Compare two values."))],
    "bench pack summary": [("bench pack summary benchmarks/quiz run.json", N_("Count the results that are right."))],
    "bench pack pass-at-k": [
        ("bench pack pass-at-k run.json --k 2", N_("Get the chance that one of two samples passes."))
    ],
}
