"""How Claude Code is led through the gateway. The `env` of its settings wins over its real environment."""

import json
import sys
from collections.abc import Mapping
from typing import Any

from roost.vendor import Extra, Gateway, Route, Start, Unroutable

URL = "ANTHROPIC_BASE_URL"
CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
MANAGED = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"


def route(start: Start) -> Route:
    folder = start.env.get("CLAUDE_CONFIG_DIR")
    own = [start.read(f"{folder or start.home / '.claude'}/settings.json", json.loads), *_given(start)]
    # A project's count only once it is trusted, and a company's cannot be overridden.
    names = (".claude/settings.json", ".claude/settings.local.json") if start.cwd != start.home else ()
    others = {start.cwd / name: start.read(name, json.loads) for name in (*names, f"{MANAGED}/managed-settings.json")}
    for path, settings in others.items():
        if URL in _variables(settings):
            raise Unroutable(f"{path} sets {URL}, and the gateway takes that only from your own settings.")
    env = {**start.env, **_variables(*own)}
    everything = {**env, **_variables(*others.values())}
    if cloud := next((name for name in CLOUDS if everything.get(name, "").lower() not in ("", "0", "false")), None):
        raise Unroutable(f"With {cloud}, claude calls a cloud's own API, which the gateway does not serve.")
    helped = any(settings.get("apiKeyHelper") for settings in (*own, *others.values()))
    if not (helped or _has_key(everything, start.read(f"{folder or start.home}/.claude.json", json.loads))):
        raise Unroutable(
            "claude has no API key here, and a sign-in by subscription cannot use the gateway.",
            "Set ANTHROPIC_API_KEY, or go without the gateway.",
        )
    saved = _variables(*own, *others.values())
    exempt = {name: f"{saved[name]},127.0.0.1" for name in ("no_proxy", "NO_PROXY") if saved.get(name, "*") != "*"}
    return Route(env.get(URL) or "https://api.anthropic.com", lambda url: _point(url, exempt), env=env)


def _point(url: str, exempt: Mapping[str, str]) -> Extra:
    """`exempt` keeps its settings from sending the gateway's calls to a proxy."""
    return Extra(
        args=("--settings", "{folder}/settings.json"),
        env={URL: url},
        files={"settings.json": json.dumps({"env": {URL: url, **exempt}})},
        absorbs={"--settings": "settings.json"},
    )


def _given(start: Start) -> list[Mapping[str, Any]]:
    """The last `--settings`, which is a file or the JSON itself."""
    given = start.options("--settings")[-1:]
    try:
        return [json.loads(each) if each.lstrip().startswith("{") else start.read(each, json.loads) for each in given]
    except ValueError:
        raise Unroutable("The value of --settings is not well formed.") from None


def _variables(*settings: Mapping[str, Any]) -> dict[str, str]:
    tables = (each["env"] for each in settings if isinstance(each.get("env"), dict))
    return {name: str(value) for table in tables for name, value in table.items()}


def _has_key(env: Mapping[str, str], state: Mapping[str, Any]) -> bool:
    """It asks once whether to use a key that it finds, and remembers a no by the key's end."""
    key = env.get("ANTHROPIC_API_KEY")
    match state:
        case {"customApiKeyResponses": {"rejected": list(rejected)}} if key and key[-20:] in rejected:
            key = None
    return bool(key or env.get("ANTHROPIC_AUTH_TOKEN") or state.get("primaryApiKey"))


GATEWAY = Gateway(route, session_header="x-claude-code-session-id", child_header="x-claude-code-agent-id")
