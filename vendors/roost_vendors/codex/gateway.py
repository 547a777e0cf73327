"""How Codex is led through the gateway. Its built-in provider tries a WebSocket first, and then plain HTTP."""

import json

from roost.vendor import Extra, Gateway, Route, Start, Unroutable
from roost_vendors.codex.settings import home_of, layers_of, setting

KEYS = ("OPENAI_API_KEY", "CODEX_API_KEY")


def route(start: Start) -> Route:
    home, layers = home_of(start), layers_of(start)
    given = {key.strip(): value for key, _, value in (each.partition("=") for each in start.options("-c", "--config"))}
    if "--oss" in start.args or any(key.startswith("model_providers") or key == "openai_base_url" for key in given):
        raise Unroutable("A provider that codex's arguments define cannot use the gateway.", "Put it in config.toml.")
    name = given.get("model_provider", "").strip(" \"'") or setting(layers, "model_provider") or "openai"
    table = ("model_providers", name)
    if name == "openai":
        key, upstream = "openai_base_url", setting(layers, "openai_base_url") or "https://api.openai.com/v1"
    else:
        key, upstream = f"model_providers.{name}.base_url", setting(layers, *table, "base_url")
    if not upstream:
        raise Unroutable(f"codex's provider {name} has no base_url in config.toml, so it cannot use the gateway.")
    if name == "openai" or (setting(layers, *table, "requires_openai_auth") and not setting(layers, *table, "env_key")):
        signed_in = start.read(f"{home}/auth.json", json.loads)
        has_key = signed_in.get(KEYS[0]) or (not signed_in and any(map(start.env.get, KEYS)))
        if not has_key or signed_in.get("auth_mode", "apikey") != "apikey":
            raise Unroutable(
                "codex is not signed in with an API key, and a ChatGPT sign-in cannot use the gateway.",
                "Run `codex login --with-api-key`, or go without the gateway.",
            )
    pin = ("-c", f"model_provider={json.dumps(name)}")  # a resumed session may have been saved with another
    return Route(upstream, lambda url: Extra(args=(*pin, "-c", f"{key}={json.dumps(url)}")))


GATEWAY = Gateway(
    route, session_header="session-id", child_header="x-openai-subagent", certificates=("CODEX_CA_CERTIFICATE",)
)
