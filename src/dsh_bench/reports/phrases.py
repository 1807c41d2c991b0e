"""Formats the words and figures that every view uses."""

from collections.abc import Sequence

from dsh_bench.errors import listed
from dsh_bench.i18n import N_, _, worded
from dsh_bench.reports.blocks import TONES, Line
from dsh_bench.results.scorecard import RunHead, Scorecard, Summary
from dsh_bench.results.setup import Setup
from dsh_bench.settings.project import BUNDLED

_WORDS = {
    "pass": N_("PASS"),
    "fail": N_("FAIL"),
    "flaky": N_("FLAKY"),
    "error": N_("ERROR"),
    "not-run": N_("NOT RUN"),
    "regressed": N_("REGRESSED"),
    "fixed": N_("FIXED"),
    "unchanged": N_("UNCHANGED"),
    "unclear": N_("UNCLEAR"),
    "edited": N_("EDITED"),
    "added": N_("ADDED"),
    "removed": N_("REMOVED"),
    "errored": N_("ERRORED"),
    "improved": N_("IMPROVED"),
    "stable": N_("STABLE"),
    "inconclusive": N_("INCONCLUSIVE"),
    "ok": N_("OK"),
    "proven": N_("PROVEN"),
    "unproven": N_("UNPROVEN"),
    "vacuous": N_("VACUOUS"),
    "unpassable": N_("UNPASSABLE"),
}
_SETUP_NAMES = {
    N_("command"),
    N_("confinement"),
    N_("dsh"),
    N_("effort"),
    N_("endpoint"),
    N_("home"),
    N_("jobs"),
    N_("judge"),
    N_("MCP servers"),
    N_("model"),
    N_("plugins"),
    N_("profile"),
    N_("program"),
    N_("provider"),
    N_("readable files"),
    N_("recordedBy"),
    N_("script"),
    N_("systemPrompt"),
    N_("tools"),
    N_("workingFolder"),
}
SYMBOLS = {"pass": "✓", "fail": "✗", "flaky": "~", "error": "!", "not-run": "·"}


def word(status: str) -> str:
    """Return the translated word for an outcome, a change or a verdict."""
    return _(_WORDS[status])


def change_name(field: str) -> str:
    """Translate the name of a changed setting. Paths, and keys such as `maxTokens`, stay as the user types them."""
    return _(field) if field in _SETUP_NAMES else field


def status_cell(status: str) -> Line:
    return Line(word(status), TONES[status])


def duration(milliseconds: float) -> str:
    seconds = milliseconds / 1000
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes = int(seconds // 60)
    return f"{minutes}m{int(seconds % 60):02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def tokens(count: float) -> str:
    return f"{count:.0f}" if count < 1000 else f"{count / 1e3:.1f}k" if count < 1e6 else f"{count / 1e6:.2f}M"


def dollars(amount: float | None) -> str:
    return "-" if amount is None else f"${amount:.4f}" if amount < 1 else f"${amount:.2f}"


def percent(rate: float | None) -> str:
    """Format a rate, never rounding it up to 100% or down to 0%."""
    if rate is None:
        return "-"
    return f"{rate:.0%}" if rate in (0, 1) else f"{min(max(rate, 0.01), 0.99):.0%}"


def when(timestamp: str) -> str:
    """Format an ISO timestamp to the minute."""
    return timestamp[:16].replace("T", " ")


def target_label(target: str, scripted: bool, stock: bool = False) -> str:
    if scripted:
        return _("{target} (scripted model)", target=target)
    return _("{target} (stock DSH)", target=target) if stock and target == "default" else target


def target_of(setup: Setup) -> str:
    return target_label(setup.target, setup.scripted, setup.is_stock)


def short_target_of(setup: Setup) -> str:
    """Label a target, without calling it scripted if its name says so already."""
    return target_label(setup.target, setup.scripted and "scripted" not in setup.target, setup.is_stock)


def first_line(reason: str) -> str:
    """Return a stored reason in the user's language, without the output that follows it."""
    return worded(reason).partition("\n")[0]


def mix_label(changes: Sequence[int]) -> str:
    return _("with changes {numbers}", numbers=listed(list(map(str, changes)), 8)) if changes else _("baseline")


def run_label(run: RunHead) -> str:
    return f"{run.run_id} {target_of(run.setup)}"


def run_title(run: RunHead) -> str:
    return f"{run.suite_id} · {target_of(run.setup)}"


def run_subtitle(run: RunHead) -> str:
    return " · ".join([run.run_id, f"{when(run.started_at)} UTC", setup_line(run.setup)])


def route_phrase(source: str | None, key_env: str | None, base_url: str | None) -> str:
    if source == "scripted":
        return _("a scripted model on loopback")
    if source == "login":
        how = _("your DSH login")
    else:
        how = _("key in {name}", name=key_env) if key_env else _("no key")
    return f"{base_url}, {how}" if base_url else how


def setup_line(setup: Setup, *, route: bool = True) -> str:
    """Describe the runtime, its version, the model and the route on one line."""
    if setup.agent == "command":
        return _("command: {command}", command=setup.command)
    if not setup.dsh_version:
        return _("recorded by {tool}", tool=setup.target)
    runtime = _("bundled") if setup.runtime == BUNDLED else setup.runtime
    release, home = f"{setup.dsh_version} ({runtime})", setup.snapshot.by_name.get("home")
    parts = [
        _("DSH {release} in {home}", release=release, home=home.path)
        if home
        else _("stock DSH {release}", release=release)
    ]
    if home or setup.snapshot.text("profile") not in (None, "sdk"):
        parts.append(_("profile {profile}", profile=setup.snapshot.text("profile")))
    parts.append(" ".join(filter(None, [setup.model, setup.effort])))
    if route:
        parts.append(f"{setup.provider}: {route_phrase(setup.route, setup.api_key_env, setup.base_url)}")
    return " · ".join(parts)


def loaded_lines(setup: Setup, most: int = 30) -> list[str]:
    """List what is under test beyond stock DSH, with a line for each kind."""
    if not (loaded := setup.loaded):
        return []
    kinds = {
        N_("plugins: {names}"): loaded.plugins,
        N_("skills: {names}"): loaded.skills,
        N_("instructions: {names}"): loaded.instructions,
        N_("MCP servers: {names}"): loaded.mcp_servers,
        N_("left out, as they need the web app: {names}"): loaded.left_out,
    }
    return [_(phrase, names=listed(names, most)) for phrase, names in kinds.items() if names]


def tally(summary: Summary) -> str:
    """Say how many cases have each outcome."""
    parts = [_("{passed}/{total} passed", passed=summary.passed, total=summary.total)]
    others = [
        (summary.failed, N_("{count} failed")),
        (summary.flaky, N_("{count} flaky")),
        (summary.errored, N_("{count} errored")),
        (summary.not_run, N_("{count} not run")),
    ]
    return ", ".join(parts + [_(phrase, count=count) for count, phrase in others if count])


def cost(amount: float | None, *, scripted: bool, judge_usd: float = 0.0) -> str:
    """Format a cost. A scripted model's tokens are priced but not billed, so only its judge's cost is shown."""
    if not scripted or amount is None:
        return dollars(amount)
    return _("judge {cost}", cost=dollars(judge_usd)) if judge_usd else _("not billed")


def run_cost(run: RunHead) -> str:
    """Format a run's cost. The judge's share is known only from a whole scorecard, which has the trials."""
    if isinstance(run, Scorecard):
        judge_usd = sum(trial.judge_cost_usd for case in run.cases for trial in case.trials)
        return cost(run.summary.cost_usd, scripted=run.setup.scripted, judge_usd=judge_usd)
    return _cost_under(run.setup, run.summary.cost_usd)


def _cost_under(setup: Setup, amount: float | None) -> str:
    return _("judge only") if setup.scripted and setup.judge else cost(amount, scripted=setup.scripted)


def spending(run: RunHead) -> str:
    """Describe a run's time, tokens and cost on one line."""
    summary = run.summary
    parts = [_("agent time {time}", time=duration(summary.duration_ms))]
    if summary.trials_missing_usage:
        parts.append(unknown_usage())
    if usage := summary.usage:
        parts.append(
            _("{total} tokens ({cached} cached)", total=tokens(usage.total), cached=tokens(usage.cache_read_tokens))
        )
    return " · ".join(parts + ([run_cost(run)] if summary.cost_usd is not None else []))


def unknown_usage() -> str:
    return _("tokens and cost unknown: the endpoint sent no usage")


def waiting_phrase(seconds: float, patience_s: float) -> str:
    return _(
        "waiting {time} for the model endpoint, giving up in {limit}",
        time=duration(seconds * 1000),
        limit=duration(patience_s * 1000),
    )


def estimate_phrase(duration_ms: int, cost_usd: float | None, setup: Setup) -> str:
    figures = duration(duration_ms) + ("" if cost_usd is None else f", {_cost_under(setup, cost_usd)}")
    return _("Going by the last run like it: about {figures}", figures=figures)


def run_state(run: RunHead) -> str:
    """Say what keeps a run from standing for its whole suite, if anything."""
    if not run.complete:
        return _("incomplete")
    if run.shard:
        return _("shard {shard}", shard=run.shard)
    return _("some cases only") if run.filtered else ""


def incomplete_sentence(run: RunHead) -> str:
    reason = first_line(run.stop_reason or "") or _("it is still running, or was killed")
    return _("The run is incomplete: {reason}", reason=reason)
