"""Where each CLI would have sent its calls. These are plain values: nothing here sends a request."""

import json
from urllib.parse import urlsplit

import pytest

from roost.panes.gateway import routing
from roost.vendor import Start, Unroutable

MINE = "https://models.example/v1"
GOOSE, CLAUDE, CODEX = ".config/goose/config.yaml", ".claude/settings.json", ".codex/config.toml"
GEMINI, QWEN, AUTH = ".gemini/settings.json", ".qwen/settings.json", ".codex/auth.json"
OPENAI, KEY = {"GOOSE_PROVIDER": "openai"}, {"ANTHROPIC_API_KEY": "k"}
PROVIDER = f'model_provider = "mine"\n[model_providers.mine]\nbase_url = "{MINE}"\n'
IN_SETTINGS = json.dumps({"env": {"ANTHROPIC_BASE_URL": MINE}})
LISTED = json.dumps({"model": {"name": "m"}, "modelProviders": {"openai": [{"id": "m", "baseUrl": MINE}]}})


def signs_in(kind, **more):
    return json.dumps({"security": {"auth": {"selectedType": kind, **more}}})


@pytest.fixture
def start(tmp_path):
    def make(env, files=(), args=(), model=None):
        for name, text in dict(files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text("\ufeff" + text.replace("\n", "\r\n"), "utf-8")
        return Start({"HOME": str(tmp_path), **env}, tmp_path / "project", args, model)

    return make


@pytest.mark.parametrize(
    ("vendor", "env", "files", "args", "upstream"),
    [
        ("goose", OPENAI, {}, [], "https://api.openai.com"),
        ("goose", OPENAI, {}, ["--provider=anthropic"], "https://api.anthropic.com"),
        ("goose", {}, {GOOSE: "active_provider: google\n"}, [], "https://generativelanguage.googleapis.com"),
        ("goose", {}, {GOOSE: f"GOOSE_PROVIDER: openai\nOPENAI_HOST: {MINE}\n"}, [], MINE),
        ("goose", OPENAI | {"OPENAI_BASE_URL": MINE}, {GOOSE: "OPENAI_HOST: https://saved.example\n"}, [], MINE),
        ("goose", OPENAI | {"OPENAI_HOST": MINE, "OPENAI_BASE_URL": "https://other.example"}, {}, [], MINE),
        ("claude", KEY, {}, [], "https://api.anthropic.com"),
        ("claude", KEY | {"ANTHROPIC_BASE_URL": "https://other.example"}, {CLAUDE: IN_SETTINGS}, [], MINE),
        ("claude", {}, {CLAUDE: '{"apiKeyHelper": "get-key"}'}, ["--settings", IN_SETTINGS], MINE),
        ("codex", {}, {AUTH: '{"OPENAI_API_KEY": "k"}'}, [], "https://api.openai.com/v1"),
        ("codex", {}, {CODEX: PROVIDER}, [], MINE),
        ("codex", {}, {".codex/work.config.toml": PROVIDER}, ["-p", "work"], MINE),
        ("codex", {}, {CODEX: PROVIDER.partition("\n")[2]}, ["-c", 'model_provider="mine"'], MINE),
        (
            "gemini",
            {},
            {GEMINI: "// mine\n" + signs_in("gemini-api-key")},
            [],
            "https://generativelanguage.googleapis.com",
        ),
        ("gemini", {}, {".gemini/.env": f"export GOOGLE_GEMINI_BASE_URL='{MINE}'\n"}, [], MINE),
        ("qwen", {"OPENAI_BASE_URL": MINE}, {QWEN: ""}, [], MINE),
        ("qwen", {}, {QWEN: signs_in("openai", baseUrl=MINE)}, [], MINE),
        ("qwen", {"OPENAI_BASE_URL": MINE}, {QWEN: LISTED}, ["-m", "another"], MINE),
    ],
)
def test_the_upstream_is_the_one_that_the_cli_would_have_used(start, vendor, env, files, args, upstream):
    assert routing.gateway_of(vendor).route(start(env, files, args)).upstream == upstream


@pytest.mark.parametrize(
    ("vendor", "env", "files", "why"),
    [
        ("shell", {}, {}, "not an agent"),
        ("opencode", {}, {}, "no tested way"),
        ("goose", {}, {}, "has no provider"),
        ("goose", {"GOOSE_PROVIDER": "chatgpt_codex"}, {}, "subscription"),
        ("goose", OPENAI, {GOOSE: "key: [sk-secret"}, "config.yaml: it is not well formed"),
        ("goose", OPENAI | {"GOOSE_SUBAGENT_PROVIDER": "x", "GOOSE_SUBAGENT_MODEL": "y"}, {}, "another provider"),
        ("goose", OPENAI | {"OPENAI_HOST": "ftp://sk-secret"}, {}, "not an http"),
        ("goose", OPENAI | {"OPENAI_HOST": "http://models.example:sk-secret"}, {}, "not an http"),
        ("goose", OPENAI | {"OPENAI_HOST": "https://me:sk-secret@models.example"}, {}, "user name"),
        ("goose", OPENAI | {"ALL_PROXY": "socks5://sk-secret@proxy.example"}, {}, "The proxy is not"),
        ("claude", {"CLAUDE_CODE_OAUTH_TOKEN": "sk-secret"}, {}, "subscription"),
        ("claude", KEY, {".claude.json": '{"customApiKeyResponses": {"rejected": ["k"]}}'}, "subscription"),
        ("claude", KEY | {"CLAUDE_CODE_USE_BEDROCK": "1"}, {}, "BEDROCK"),
        ("claude", KEY, {f"project/{CLAUDE}": IN_SETTINGS}, "only from your own settings"),
        ("codex", {"OPENAI_API_KEY": "k"}, {AUTH: '{"auth_mode": "chatgpt", "tokens": {}}'}, "ChatGPT"),
        ("codex", {}, {CODEX: PROVIDER + "requires_openai_auth = true\n"}, "ChatGPT"),
        ("codex", {}, {CODEX: 'model_provider = "ollama"'}, "no base_url"),
        ("gemini", {"GEMINI_API_KEY": "k"}, {GEMINI: signs_in("oauth-personal")}, "subscription"),
        ("gemini", {}, {"project/.env": f"GOOGLE_GEMINI_BASE_URL={MINE}"}, "only from your own settings"),
        ("qwen", {"OPENAI_BASE_URL": MINE}, {QWEN: signs_in("qwen-oauth")}, "subscription"),
        ("qwen", {"OPENAI_BASE_URL": MINE}, {QWEN: LISTED}, "modelProviders"),
        ("qwen", {}, {}, "needs the URL"),
    ],
)
def test_what_cannot_go_through_is_refused_with_the_reason(start, tmp_path, vendor, env, files, why):
    with pytest.raises(Unroutable, match=why) as refusal:
        routing.through_gateway(vendor, start(env, files), tmp_path)
    assert "sk-secret" not in str(refusal.value)


def test_gooses_children_are_pinned_and_its_url_keeps_its_path(start, tmp_path):
    given = start(OPENAI | {"OPENAI_BASE_URL": f"{MINE}?api-version=1"}, model="gpt-4.1")
    env = routing.through_gateway("goose", given, tmp_path).env
    spec = routing.spec_in(env)
    assert (env["GOOSE_SUBAGENT_PROVIDER"], env["GOOSE_SUBAGENT_MODEL"]) == ("openai", "gpt-4.1")
    assert env["OPENAI_BASE_URL"] == f"http://127.0.0.1:{spec['port']}/{spec['secret']}/v1?api-version=1"
    assert spec["upstream"] == "https://models.example"


def test_the_cli_goes_past_its_proxy_to_the_gateway_and_all_of_that_can_be_undone(start, tmp_path):
    given = start(OPENAI | {"OPENAI_HOST": MINE, "https_proxy": "proxy.example:3128", "NO_PROXY": "corp.example"})
    env = {**given.env, **routing.through_gateway("goose", given, tmp_path).env}
    assert env["no_proxy"] == env["NO_PROXY"] == "corp.example,127.0.0.1"
    assert routing.spec_in(env)["proxy"] == "http://proxy.example:3128"
    assert routing.proxy_for(urlsplit("https://models.corp.example:8443"), given.env) is None
    assert routing.without_gateway(env) == given.env
    assert routing.without_gateway(env | {"OPENAI_HOST": "chosen since"})["OPENAI_HOST"] == "chosen since"
