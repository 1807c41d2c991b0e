"""Endpoints that are busy, small, misnamed or sparing with usage. The runtime is the real one."""

import json
import time
from email.utils import formatdate

import pytest
from support import FINISH, NOTHING, Refused, bash, follow, outcomes, set_retry_pauses, tool

from dsh_bench.agents.scripted.wire import Reply

pytestmark = pytest.mark.slow

WINDOW = 32_768


def local(model, **keys):
    return {"baseUrl": model.url, "model": "qwen", **keys}


def patch(place, row_id, **config):
    return [str(place.write("patch.yml", [{"id": row_id, "config": config}]))]


def busy(retry_after):
    return Reply("Slow down", status=429, headers={"retry-after": str(retry_after)})


def reply_size(request):
    return request.body.get("max_completion_tokens") or request.body["max_tokens"]


def small_server(model, replies, window=WINDOW):
    """As vLLM does, it refuses a request that would not fit with its whole reply. Returns those that it refused."""
    coming, refused = iter(replies), []

    def answer(request):
        if len(json.dumps(request.body)) // 4 + reply_size(request) > window:
            refused.append(request)
            return Reply(f"This model's maximum context length is {window} tokens.", status=400)
        if "compact" in json.dumps(request.body["messages"][-1]).lower():
            return Reply("A summary.")
        return next(coming, Reply("Done."))

    model.answer = answer
    return refused


@pytest.mark.parametrize("route", ["deepseek", "local"])
def test_a_long_retry_after_is_shown_and_nothing_is_sent_meanwhile(place, model, route):
    model.replies = [busy(60)]
    place.case()
    place.write("bench.yaml", {"targets": {"deepseek": {}, "local": local(model)}})

    done = place.bench("run", "demo", "--target", route, interrupt_at="WAITING")

    assert "waiting 1m00s for the model endpoint, giving up in 10m00s" in done.stderr
    assert (done.returncode, len(model.requests)) == (130, 1)


def test_a_short_retry_after_is_kept_within_the_trial(place, model):
    replies, times = iter([busy(1.5), FINISH, Reply("Done.")]), []

    def answer(_request):
        times.append(time.monotonic())
        return next(replies)

    model.answer = answer
    place.case()

    trial = place.trial(flags=local(model))

    assert (trial.outcome, trial.retries) == ("pass", [])
    assert times[1] - times[0] > 1.4


def test_a_run_gives_up_on_an_outage_with_all_saved_and_resumes(place, model):
    tomorrow = formatdate(time.time() + 86_400, usegmt=True)
    follow(model, {"Do a": [FINISH], "Do": [busy(tomorrow)]})
    for name in "abc":
        place.case(name)
    place.write("bench.yaml", {"targets": {"default": local(model)}})

    card = place.run().card

    assert (outcomes(card), card.exit_code) == (["pass", "error", "not-run"], 3)
    assert "gave up on the model endpoint" in card.stop_reason
    assert "`outageWaitSeconds` is 600" in card.stop_reason
    follow(model, {"Do": [FINISH]})
    assert outcomes(place.run(resume=True).card) == ["pass"] * 3


def test_an_outage_outlasts_the_retries_of_other_faults(place, model, monkeypatch):
    set_retry_pauses(monkeypatch, 0.01)
    replies = iter([busy(0.02), Reply("Down", status=503), Reply("Slow down", status=429), FINISH, Reply("Done.")])
    model.answer = lambda _request: next(replies)
    place.case()

    trial = place.trial(
        flags={"patches": patch(place, "llm-deepseek", retryPolicy={"mode": "normal", "maxRetries": 0})}
    )

    assert (trial.outcome, len(trial.retries)) == ("pass", 3)


@pytest.mark.parametrize("route", ["deepseek", "local"])
def test_a_404_stops_the_run_and_names_the_setting(place, model, route):
    model.replies = [Reply("Not Found", status=404)]
    place.case("a")
    place.case("b")

    card = place.run(flags=local(model) if route == "local" else None).card

    assert (outcomes(card), len(model.requests)) == (["error", "not-run"], 1)
    assert "`baseUrl`" in card.stop_reason.splitlines()[0]
    assert ("DEEPSEEK_BASE_URL" in card.stop_reason) == (route == "deepseek")


def test_a_small_context_that_is_not_declared_is_an_error_that_names_the_setting(place, model):
    small_server(model, [FINISH])
    place.case()

    trial = place.trial(flags=local(model))

    assert (trial.outcome, trial.agent_failure) == ("error", None)
    assert "`contextWindow`" in trial.reason
    assert "maximum context length is 32768" in trial.reason


def test_a_long_task_fits_a_declared_small_context(place, model):
    refused = small_server(model, [*[bash("seq 1500")] * 16, FINISH])
    place.case()

    trial = place.trial(flags=local(model, contextWindow=WINDOW))

    assert (trial.outcome, len(refused)) == ("pass", 0)
    assert reply_size(model.requests[0]) == WINDOW // 4
    assert "A summary." in json.dumps(model.requests[-1].body)


def test_a_context_too_small_for_the_first_request_is_an_error(place, model):
    model.answer = lambda request: Reply("I", out_of_tokens=True) if reply_size(request) < 20 else FINISH
    place.case()

    trial = place.trial(flags=local(model, contextWindow=8192))

    assert (trial.outcome, "`contextWindow`" in trial.reason) == ("error", True)


@pytest.mark.parametrize("name", ["openai-compatible", "mine"])
def test_the_users_own_provider_for_the_url_is_kept(place, model, name):
    small_server(model, [FINISH])
    place.case()
    provider = {
        "api": "openai-completions",
        "baseURL": model.url,
        "compat": {"maxTokensField": "max_tokens"},
        "models": [{"id": "qwen", "contextWindow": WINDOW, "maxTokens": 2000}],
    }

    trial = place.trial(flags=local(model, patches=patch(place, "llm-pi-ai", providers={name: provider})))

    assert (trial.outcome, model.requests[0].body["max_tokens"]) == ("pass", 2000)


def test_a_provider_may_hold_nothing_but_compat(place, model):
    place.case(assertions=[NOTHING])
    provider = {"compat": {"maxTokensField": "max_tokens", "supportsDeveloperRole": False}}
    patches = patch(place, "llm-pi-ai", providers={"openai-compatible": provider})

    trial = place.trial(flags=local(model, effort="high", contextWindow=WINDOW, patches=patches))

    body = model.requests[0].body
    assert (trial.outcome, body["max_tokens"], body["messages"][0]["role"]) == ("pass", WINDOW // 4, "system")


def test_a_provider_in_the_homes_settings_file_is_kept(place, model):
    small_server(model, [FINISH])
    place.case()
    provider = {"api": "openai-completions", "baseURL": model.url, "models": [{"id": "qwen", "contextWindow": WINDOW}]}
    place.write("dsh-home/settings.yaml", {"llm-pi-ai": {"providers": {"openai-compatible": provider}}})

    trial = place.trial(flags=local(model, home="dsh-home"))

    assert (trial.outcome, reply_size(model.requests[0])) == ("pass", WINDOW // 4)


def test_a_context_window_reaches_a_provider_of_the_users_own(place, model, monkeypatch):
    small_server(model, [FINISH])
    place.case()
    monkeypatch.setenv("MY_KEY", model.key)
    provider = {"api": "openai-completions", "baseURL": model.url, "apiKeyEnv": "MY_KEY", "models": [{"id": "qwen"}]}
    keys = {"provider": "mine", "model": "qwen", "apiKeyEnv": "MY_KEY", "contextWindow": WINDOW}

    trial = place.trial(flags=keys | {"patches": patch(place, "llm-pi-ai", providers={"mine": provider})})

    assert (trial.outcome, reply_size(model.requests[0])) == ("pass", WINDOW // 4)


def test_a_context_window_that_cannot_work_is_refused(place, model):
    place.case()
    with pytest.raises(Refused, match="contextWindow has no effect"):
        place.run(flags={"contextWindow": WINDOW})
    with pytest.raises(Refused, match="maxTokens leaves no room"):
        place.run(flags=local(model, contextWindow=WINDOW, maxTokens=WINDOW))


def test_malformed_tool_arguments_fail_and_a_malformed_stream_is_an_error(place, model):
    follow(
        model,
        {
            "helper": [Reply(calls=[("bash", "{oops")])],
            "broken": [Reply(calls=[("bash", '{"command": "true"')])],
            "list": [Reply(calls=[("bash", "[]")])],
            "stream": [lambda _request: ["event: message_start\ndata: {oops\n\n"]],
            "parent": [tool("subagent", description="Help", prompt="helper")],
        },
    )
    for name in ("broken", "list", "parent", "stream"):
        place.case(name, [NOTHING])

    card = place.run().card

    assert outcomes(card) == ["fail", "fail", "pass", "error"]
    assert "tool arguments" in card.cases[0].trials[0].reason


@pytest.mark.parametrize("route", ["deepseek", "local"])
def test_usage_that_is_not_sent_is_unknown_and_stops_a_budget(place, model, route):
    model.replies = [bash("true"), Reply("Done.", has_usage=False)]
    place.case("a", [NOTHING])
    place.case("b", [NOTHING])
    prices = {"qwen": {"cacheHit": 1, "cacheMiss": 1, "output": 1}}
    place.write("bench.yaml", {"targets": {"deepseek": {}, "local": local(model)}, "prices": prices})

    done = place.bench("run", "demo", "--target", route, "--budget", "5")

    card = place.project.store.find("latest").card
    assert (outcomes(card), card.summary.usage, card.summary.cost_usd) == (["pass", "not-run"], None, None)
    assert "sent no token counts" in card.stop_reason
    assert "tokens and cost unknown" in done.stdout
    assert "$0.0" not in done.stdout
