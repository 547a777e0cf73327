"""How goose is led through the gateway. Each of its providers has a variable for its host."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from roost.vendor import Extra, Gateway, Route, Start, Unroutable

HOSTS = {
    "openai": ("OPENAI_HOST", "https://api.openai.com"),
    "anthropic": ("ANTHROPIC_HOST", "https://api.anthropic.com"),
    "google": ("GOOGLE_HOST", "https://generativelanguage.googleapis.com"),
    "openrouter": ("OPENROUTER_HOST", "https://openrouter.ai"),
}


def config_file(start: Start, name: str) -> Mapping[str, Any]:
    import yaml

    root, xdg = start.env.get("GOOSE_PATH_ROOT", ""), start.env.get("XDG_CONFIG_HOME") or start.home / ".config"
    return start.read(Path(f"{root}/config" if root.startswith("/") else f"{xdg}/goose", name), yaml.safe_load)


def settings_of(start: Start) -> Mapping[str, Any]:
    return {**config_file(start, "/etc/goose/config.yaml"), **config_file(start, "config.yaml"), **start.env}


def route(start: Start) -> Route:
    env, chosen, settings = start.env, start.options("--provider"), settings_of(start)
    usual = env.get("GOOSE_PROVIDER") or settings.get("active_provider") or settings.get("GOOSE_PROVIDER")
    provider = chosen[-1] if chosen else str(usual or "")
    if not provider:
        raise Unroutable(
            "goose has no provider, so the gateway has nowhere to send its calls.", "Run `goose configure`."
        )
    if provider not in HOSTS:
        raise Unroutable(
            f"goose's provider {provider} cannot use the gateway.",
            f"It serves {', '.join(HOSTS)}, and no sign-in by subscription.",
        )
    variable, default = HOSTS[provider]
    if provider == "openai" and variable not in env and settings.get("OPENAI_BASE_URL"):
        variable = "OPENAI_BASE_URL"
    pins = {"GOOSE_SUBAGENT_PROVIDER": provider}
    if model := [start.model, *start.options("--model")][-1]:
        pins["GOOSE_SUBAGENT_MODEL"] = model
    elif settings.get("GOOSE_SUBAGENT_MODEL") and settings.get("GOOSE_SUBAGENT_PROVIDER", provider) != provider:
        raise Unroutable("goose's subagents are set to a model of another provider.", "Name one for them with --model.")
    # Without the flag, a resumed session would keep the provider that it was saved with.
    args = () if chosen else ("--provider", provider)
    return Route(settings.get(variable) or default, lambda url: Extra(args=args, env={variable: url, **pins}))


GATEWAY = Gateway(
    route,
    session_header="agent-session-id",
    parent_query="SELECT parent_session_id FROM sessions WHERE id = :session AND session_type = 'sub_agent'",
    certificates=("GOOSE_CA_CERT_PATH",),
)
