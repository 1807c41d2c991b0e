"""Endpoints that are busy, small or sparing with usage. What their errors mean is in test_dsh_events.py."""

import json
import time
from email.utils import formatdate

import pytest
from support import FINISH, NOTHING, Refused, bash, inject_faults, outcomes, set_retry_pauses, skip_inspection
from unbooted import composed

from dsh_bench.agents.base import Outage
from dsh_bench.agents.scripted.wire import Reply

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


def outage(retry_after_s=0):
    return "429", "transient", Outage(retry_after_s)


def provider_as_composed(place, **keys):
    return composed(place, **keys).rows.config("llm-pi-ai")["providers"]["openai-compatible"]


def test_a_long_retry_after_is_shown_and_nothing_is_sent_meanwhile(place, monkeypatch):
    coming = inject_faults(monkeypatch, outage(60), outage(60))
    place.case()

    done = place.bench("run", "demo", "--agent-cmd", "true", interrupt_at="WAITING")

    assert "waiting 1m00s for the model endpoint, giving up in 10m00s" in done.stderr
    assert (done.returncode, len(coming)) == (130, 1)


def test_a_run_gives_up_on_an_outage_with_all_saved_and_resumes(place, monkeypatch):
    inject_faults(monkeypatch, None, outage(86_400))
    for name in "abc":
        place.case(name)
    place.write("bench.yaml", {"targets": {"default": {"command": "true"}}})

    card = place.run().card

    assert (outcomes(card), card.exit_code) == (["pass", "error", "not-run"], 3)
    assert "`outageWaitSeconds` is 600" in card.stop_reason
    assert outcomes(place.run(resume=True).card) == ["pass"] * 3


def test_an_outage_outlasts_the_retries_of_other_faults(place, monkeypatch):
    set_retry_pauses(monkeypatch, 0.01)
    inject_faults(monkeypatch, outage(0.02), outage(), outage())
    place.case()
    trial = place.trial("true")
    assert (trial.outcome, len(trial.retries)) == ("pass", 3)


@pytest.mark.parametrize("is_local", [True, False], ids=["local", "deepseek"])
def test_a_retry_after_of_tomorrows_date_is_given_up_on_at_the_first_request(place, model, is_local):
    model.replies = [busy(formatdate(time.time() + 86_400, usegmt=True))]
    place.case()
    trial = place.trial(flags=local(model) if is_local else None)
    assert (trial.outcome, len(model.requests)) == ("error", 1)
    assert "gave up on the model endpoint" in trial.reason


def test_a_short_retry_after_is_kept_within_the_trial_by_a_provider_with_nothing_but_compat(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    replies, times = iter([busy(1.5), FINISH, Reply("Done.")]), []

    def answer(_request):
        times.append(time.monotonic())
        return next(replies)

    model.answer = answer
    place.case()
    provider = {"compat": {"maxTokensField": "max_tokens", "supportsDeveloperRole": False}}
    patches = patch(place, "llm-pi-ai", providers={"openai-compatible": provider})

    trial = place.trial(flags=local(model, effort="high", contextWindow=WINDOW, patches=patches))

    assert (trial.outcome, trial.retries) == ("pass", [])
    assert times[1] - times[0] > 1.4
    body = model.requests[0].body
    assert (body["max_tokens"], body["messages"][0]["role"]) == (WINDOW // 4, "system")


def test_a_long_task_fits_a_declared_small_context(place, model):
    refused = small_server(model, [*[bash("seq 1500")] * 16, FINISH])
    place.case()

    trial = place.trial(flags=local(model, contextWindow=WINDOW))

    assert (trial.outcome, len(refused)) == ("pass", 0)
    assert reply_size(model.requests[0]) == WINDOW // 4
    assert "A summary." in json.dumps(model.requests[-1].body)


@pytest.mark.parametrize("name", ["openai-compatible", "mine"])
def test_the_users_own_provider_for_the_url_is_kept(place, endpoint, name):
    own = {
        "api": "openai-completions",
        "baseURL": endpoint.url,
        "compat": {"maxTokensField": "max_tokens"},
        "models": [{"id": "qwen", "contextWindow": WINDOW, "maxTokens": 2000}],
    }
    provider = provider_as_composed(place, **local(endpoint, patches=patch(place, "llm-pi-ai", providers={name: own})))
    assert (provider["compat"], provider["models"]) == (own["compat"], own["models"])


def test_a_provider_in_the_homes_settings_file_is_kept(place, endpoint):
    own = {"api": "openai-completions", "baseURL": endpoint.url, "models": [{"id": "qwen", "contextWindow": WINDOW}]}
    place.write("dsh-home/settings.yaml", {"llm-pi-ai": {"providers": {"openai-compatible": own}}})
    provider = provider_as_composed(place, **local(endpoint, home="dsh-home"))
    assert provider["models"] == [{"id": "qwen", "contextWindow": WINDOW, "maxTokens": WINDOW // 4}]


def test_a_context_window_reaches_a_provider_of_the_users_own(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    small_server(model, [FINISH])
    place.case()
    monkeypatch.setenv("MY_KEY", model.key)
    provider = {"api": "openai-completions", "baseURL": model.url, "apiKeyEnv": "MY_KEY", "models": [{"id": "qwen"}]}
    keys = {"provider": "mine", "model": "qwen", "apiKeyEnv": "MY_KEY", "contextWindow": WINDOW}

    trial = place.trial(flags=keys | {"patches": patch(place, "llm-pi-ai", providers={"mine": provider})})

    assert (trial.outcome, reply_size(model.requests[0])) == ("pass", WINDOW // 4)


def test_a_context_window_that_cannot_work_is_refused(place, endpoint):
    place.case()
    with pytest.raises(Refused, match="contextWindow has no effect"):
        place.run(flags={"contextWindow": WINDOW})
    with pytest.raises(Refused, match="maxTokens leaves no room"):
        place.run(flags=local(endpoint, contextWindow=WINDOW, maxTokens=WINDOW))


def test_usage_that_is_not_sent_is_unknown_and_stops_a_budget(place, model):
    model.replies = [bash("true"), Reply("Done.", has_usage=False)]
    place.case("a", [NOTHING])
    place.case("b", [NOTHING])
    prices = {"qwen": {"cacheHit": 1, "cacheMiss": 1, "output": 1}}
    place.write("bench.yaml", {"targets": {"local": local(model)}, "prices": prices})

    done = place.bench("run", "demo", "--target", "local", "--budget", "5")

    card = place.project.store.find("latest").card
    assert (outcomes(card), card.summary.usage, card.summary.cost_usd) == (["pass", "not-run"], None, None)
    assert "sent no token counts" in card.stop_reason
    assert "tokens and cost unknown" in done.stdout
    assert "$0.0" not in done.stdout
