"""Where a target's requests go, and with which key."""

import pytest
from support import LoopbackModel, Refused, bash, contents, downloads, sent, skip_inspection, tool
from unbooted import resolved


def test_a_model_name_alone_chooses_the_model_on_the_deepseek_route(place, endpoint):
    place.write(".env", "CANDIDATE_MODEL_NAME=deepseek-v4-pro\nCANDIDATE_BASE_URL=\nCANDIDATE_API_KEY=\n")
    target = resolved(place)
    assert (target.spec.model, target.route.source) == ("deepseek-v4-pro", "deepseek-key")
    assert (target.route.base_url, target.route.key) == (endpoint.url, endpoint.key)


@pytest.mark.parametrize(
    "spec", [{"effort": "high", "apiKeyEnv": "LOCAL_KEY"}, {"effort": "off", "profile": "sdk-minimal"}]
)
def test_an_openai_compatible_endpoint_gets_only_its_own_key(place, model, server, monkeypatch, spec):
    skip_inspection(monkeypatch)
    monkeypatch.setenv("LOCAL_KEY", "key-of-the-endpoint")
    local = LoopbackModel(server)
    command = "tr '\\0' '\\n' < /proc/$PPID/environ | grep _KEY=; touch done.txt"
    local.replies = [tool("bash", command=command) if "profile" in spec else bash(command)]
    place.write("bench.yaml", {"targets": {"local": {"baseUrl": f"{local.url}/v1", "model": "qwen", **spec}}})
    place.case()

    trial = place.trial(target="local")

    request = local.requests[0]
    assert (trial.outcome, trial.usage.total > 0, model.requests) == ("pass", True, [])
    assert request.path.endswith("/v1/chat/completions")
    assert (request.body["model"], request.body.get("reasoning_effort")) == (
        "qwen",
        spec["effort"].replace("off", "none"),
    )
    assert request.key == ("key-of-the-endpoint" if "apiKeyEnv" in spec else "none")
    assert model.key not in sent(local)


def test_the_candidate_variables_outrank_the_deepseek_key(place, endpoint):
    url = "http://127.0.0.1:9/v1"
    place.write(".env", f"CANDIDATE_BASE_URL={url}\nCANDIDATE_API_KEY=its-own-key\nCANDIDATE_MODEL_NAME=qwen\n")
    target = resolved(place)
    assert (target.spec.model, target.route.provider) == ("qwen", "openai-compatible")
    assert (target.route.base_url, target.route.key) == (url, "its-own-key")


def test_a_key_stored_in_the_dsh_home_is_used_but_not_for_another_url(place, model, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    place.write("../home/.dsh/.credentials.yaml", {"version": 1, "refs": {"DEEPSEEK_API_KEY": "the-stored-key"}})
    place.case()
    model.replies = [bash("echo the-stored-key > done.txt")]
    with pytest.raises(Refused, match="not sent to another URL"):
        place.run()

    monkeypatch.delenv("DEEPSEEK_BASE_URL")
    place.write("elsewhere.yml", [{"id": "llm-deepseek", "config": {"baseURL": model.url}}])
    with pytest.raises(Refused, match=r"the key at hand belongs to https://api\.deepseek\.com"):
        place.run(flags={"patches": ["elsewhere.yml"]})

    place.write(
        "../home/.dsh/profiles/web/cordis.patch.yml", [{"id": "llm-deepseek", "config": {"baseURL": model.url}}]
    )
    done = place.bench("run", "demo")
    assert (done.returncode, model.url in done.stderr) == (0, True)
    assert place.project.store.find("latest").card.setup.base_url == model.url
    assert {request.key for request in model.requests} == {"the-stored-key"}
    assert "the-stored-key" not in place.stored_text()


def test_an_account_login_is_carried_in_and_wiped(place, model, monkeypatch):
    skip_inspection(monkeypatch)
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    origin, token = model.url.rpartition("/")[0], "token-of-the-account"
    grant = {"kind": "grant", "payload": {"version": 1, "token": token, "issuer": origin}}
    store = {"version": 1, "records": {"deepseek-account-platform/default": grant}}
    place.write("../home/.dsh/.credentials.yaml", store, 0o600)
    config = {"platformOrigin": origin, "inferenceOrigin": origin, "allowLoopbackHttp": True}
    place.write("loopback.yml", [{"id": "deepseek-account", "config": config}])
    model.replies = [bash('cat "$DSH_HOME/.credentials.yaml"; touch done.txt')]
    place.case()
    before = contents(place.home)

    card = place.run(flags={"patches": ["loopback.yml"]}, keep=True).card

    assert (card.cases[0].outcome, card.setup.provider) == ("pass", "deepseek-account")
    assert {request.key for request in model.requests} == {token}
    assert token in sent(model) and token not in place.stored_text()
    assert not [path for path, data in contents(place.temp).items() if token.encode() in data]
    assert contents(place.home) == before


def test_a_key_from_the_environment_is_not_sent_past_a_saved_gateway(place, endpoint, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_BASE_URL")
    place.write("../home/.dsh/settings.yaml", {"llm-deepseek": {"baseURL": endpoint.url}})
    with pytest.raises(Refused, match=r"settings\.yaml: it sends DEEPSEEK_API_KEY to .*set DEEPSEEK_BASE_URL"):
        place.json("doctor")


def test_doctor_names_the_public_url_where_no_other_is_given(place, model, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_BASE_URL")
    credentials = place.json("doctor")["findings"][0]
    assert (credentials["detail"], model.requests) == ("https://api.deepseek.com, key in DEEPSEEK_API_KEY", [])


@pytest.mark.parametrize("release", ["0.2.1rc2", pytest.param("0.1.5rc1", marks=downloads)])
def test_a_homes_settings_file_cannot_take_the_key_elsewhere(place, model, server, monkeypatch, release):
    skip_inspection(monkeypatch)
    gateway = LoopbackModel(server)
    saved = {
        "llm-deepseek": {"baseURL": gateway.url},
        "agent-default-model": {"model": "saved", "reasoningEffort": "off"},
    }
    saved["agent-default-model"]["provider"] = "deepseek-official"
    place.write("my-home/settings.yaml", saved)
    place.case()
    setup = place.run(flags={"home": "my-home", "dsh": release}).card.setup
    assert (gateway.requests, setup.base_url, setup.effort) == ([], model.url, "off")
    assert {(request.key, request.body["model"]) for request in model.requests} == {(model.key, "saved")}


def test_a_key_in_the_homes_dotenv_is_used_and_kept_from_dshs_web_tools(place, model, monkeypatch):
    for name in ("DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL"):
        monkeypatch.delenv(name)
    place.write("../home/.dsh/.env", "DEEPSEEK_API_KEY=key-in-the-dotenv\n")
    place.write("../home/.dsh/settings.yaml", {"llm-deepseek": {"baseURL": model.url}})
    model.replies = [bash("tr '\\0' '\\n' < /proc/$PPID/environ | grep _KEY=; touch done.txt")]
    place.case()
    assert (place.trial().outcome, {request.key for request in model.requests}) == ("pass", {"key-in-the-dotenv"})
    assert "=key-in-the-dotenv" in sent(model) and "DEEPSEEK_API_KEY=" not in sent(model)
    assert "key-in-the-dotenv" not in place.stored_text()


def test_a_saved_model_of_another_provider_is_named(place, endpoint):
    row = {"id": "agent-default-model", "config": {"provider": "my-gateway", "model": "qwen"}}
    place.write("../home/.dsh/profiles/web/cordis.patch.yml", [row])
    place.case()
    with pytest.raises(Refused, match="qwen of the provider my-gateway"):
        place.run()
    assert not endpoint.requests


def test_the_shells_key_does_not_go_to_the_url_in_dotenv(place, endpoint, monkeypatch):
    monkeypatch.delenv("DEEPSEEK_BASE_URL")
    place.write(".env", f"DEEPSEEK_BASE_URL={endpoint.url}\nDEEPSEEK_API_KEY=key-of-the-gateway\n")
    place.case()
    with pytest.raises(Refused, match="DEEPSEEK_API_KEY: the environment sets only this one"):
        place.run()
    assert not endpoint.requests
