"""How Gemini CLI is led through the gateway. Its fork, Qwen Code, finds its settings in the same way."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from roost.vendor import Extra, Gateway, Route, Start, Unroutable

URL = "GOOGLE_GEMINI_BASE_URL"
SIGN_INS = {"GOOGLE_GENAI_USE_GCA": "oauth-personal", "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai"}


def route(start: Start) -> Route:
    folder = Path(start.env.get("GEMINI_CLI_HOME") or start.home, ".gemini")
    env = environment(start, folder, ".gemini", URL)
    by_variable = next((kind for name, kind in SIGN_INS.items() if env.get(name) == "true"), None)
    chosen = [auth_of(each).get("selectedType") for each in settings(start, folder, ".gemini")]
    kind = chosen[1] or chosen[0] or by_variable or "gemini-api-key"
    if kind not in ("gemini-api-key", "gateway"):
        raise Unroutable(
            f"gemini signs in by {kind}, and the gateway serves only a Gemini API key, not a subscription or Vertex.",
            "Choose a key with /auth, or go without the gateway.",
        )
    return Route(
        env.get(URL) or "https://generativelanguage.googleapis.com", lambda url: Extra(env={URL: url}), env=env
    )


def settings(start: Start, own: Path, name: str) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
    """The user's and the project's. They may have comments."""
    import json5

    return start.read(own / "settings.json", json5.loads), start.read(f"{name}/settings.json", json5.loads)


def auth_of(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    match settings:
        case {"security": {"auth": dict(auth)}}:
            return auth
    return {}


def environment(start: Start, own: Path, name: str, *urls: str) -> dict[str, str]:
    """With the nearest `.env` file. A project's counts only once it is trusted, so it may not say where keys go."""
    from dotenv import dotenv_values

    users = [own / ".env", start.home / ".env"]
    nearby = (folder / each for folder in (start.cwd, *start.cwd.parents) for each in (f"{name}/.env", ".env"))
    if (path := next((path for path in (*nearby, *users) if path.is_file()), None)) is None:
        return dict(start.env)
    found = start.read(path, lambda text: dict(dotenv_values(stream=io.StringIO(text), interpolate=False)))
    if path in users:
        return {**{key: value for key, value in found.items() if value}, **start.env}
    if url := next((url for url in urls if found.get(url) and url not in start.env), None):
        raise Unroutable(f"{path} sets {url}, and the gateway takes that only from your own settings.", "Export it.")
    return dict(start.env)


GATEWAY = Gateway(route)
