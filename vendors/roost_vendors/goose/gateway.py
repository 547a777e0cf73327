"""How goose is led through the gateway. Each of its providers has a variable for its host."""

from roost.vendor import Extra, Gateway, Route, Start, Unroutable

HOSTS = {
    "openai": ("OPENAI_HOST", "https://api.openai.com"),
    "anthropic": ("ANTHROPIC_HOST", "https://api.anthropic.com"),
    "google": ("GOOGLE_HOST", "https://generativelanguage.googleapis.com"),
    "openrouter": ("OPENROUTER_HOST", "https://openrouter.ai"),
}


def route(start: Start) -> Route:
    import yaml

    env, chosen = start.env, start.options("--provider")
    root, xdg = env.get("GOOSE_PATH_ROOT", ""), env.get("XDG_CONFIG_HOME") or start.home / ".config"
    saved = start.read(
        f"{root}/config/config.yaml" if root.startswith("/") else f"{xdg}/goose/config.yaml", yaml.safe_load
    )
    settings = {**start.read("/etc/goose/config.yaml", yaml.safe_load), **saved, **env}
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
