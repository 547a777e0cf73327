"""How Qwen Code is led through the gateway. A model's own entry in its settings wins over any variable or flag."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from roost.vendor import Extra, Gateway, Route, Start, Unroutable
from roost_vendors.gemini.gateway import auth_of, environment, settings

URLS = {"openai": "OPENAI_BASE_URL", "openai-responses": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL"}


def route(start: Start) -> Route:
    folder = Path(start.env.get("QWEN_HOME") or start.home / ".qwen")
    own, project = settings(start, folder, ".qwen")
    asked = [auth_of(own).get("selectedType"), auth_of(project).get("selectedType"), *start.options("--auth-type")]
    kind = next(filter(None, reversed(asked)), None) or _kind_by(environment(start, folder, ".qwen"))
    if not isinstance(kind, str) or kind not in URLS:
        raise Unroutable(
            f"qwen signs in by {kind}, and only an OpenAI or Anthropic key can use the gateway: no subscription."
        )
    variable = URLS[kind]
    env = environment(start, folder, ".qwen", variable)
    named = [start.model, *start.options("-m", "--model")][-1] or _model_in(project) or _model_in(own)
    if (model := named or env.get("OPENAI_MODEL")) in (*_listed(own), *_listed(project)):
        raise Unroutable(
            f"qwen takes the URL of {model} from `modelProviders` in its settings, which no launch can override.",
            f"Choose a model that is not listed there, and export {variable}.",
        )
    upstream = env.get(variable) or _saved(own, variable) or auth_of(own).get("baseUrl")
    if not upstream or start.options("--openai-base-url", "--openaiBaseUrl"):
        raise Unroutable(f"The gateway needs the URL of qwen's provider in {variable}.", "Export it.")
    return Route(str(upstream), lambda url: Extra(env={variable: url}), env=env)


def _kind_by(env: Mapping[str, str]) -> str:
    if env.get("QWEN_OAUTH"):
        return "qwen-oauth"
    return "anthropic" if env.get("ANTHROPIC_BASE_URL") and not env.get("OPENAI_BASE_URL") else "openai"


def _saved(settings: Mapping[str, Any], variable: str) -> object:
    return settings["env"].get(variable) if isinstance(settings.get("env"), dict) else None


def _model_in(settings: Mapping[str, Any]) -> object:
    return settings["model"].get("name") if isinstance(settings.get("model"), dict) else None


def _listed(settings: Mapping[str, Any]) -> Iterator[object]:
    """The models that have a URL of their own."""
    providers = settings.get("modelProviders")
    for models in providers.values() if isinstance(providers, dict) else ():
        for model in models if isinstance(models, list) else ():
            if isinstance(model, dict) and model.get("baseUrl"):
                yield model.get("id")


GATEWAY = Gateway(route)
