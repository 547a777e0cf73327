"""What the gateway knows of providers: which requests are model calls, and how each tells of tokens and errors."""

from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from roost.gateway.messages import Counts

Protocol = Literal["chat", "responses", "anthropic", "gemini"]
Json = dict[str, Any]

ENDINGS: dict[str, Protocol] = {
    "/chat/completions": "chat",
    "/responses": "responses",
    "/responses/compact": "responses",
    "/messages": "anthropic",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
}
LARGEST = 1 << 40  # of a count of tokens
LONGEST_WAIT = 366 * 86400  # seconds
KINDS = {  # of error, by status: OpenAI's and Anthropic's word, and Google's
    413: ("request_too_large", "INVALID_ARGUMENT"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED"),
    502: ("api_error", "UNAVAILABLE"),
    504: ("api_error", "DEADLINE_EXCEEDED"),
}
STATUSES = {  # that the same error has where it is the whole answer: by Anthropic's type, or OpenAI's code
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "insufficient_quota": 429,
    "server_is_overloaded": 503,
    "slow_down": 503,
    "timeout_error": 504,
    "overloaded_error": 529,
}


@dataclass
class Refusal(Exception):
    status: int
    code: str
    why: str

    def body(self, protocol: Protocol | None) -> Json:
        """In the shape of that provider's own errors, so that the CLI shows it."""
        kind, google = KINDS.get(self.status, ("invalid_request_error", "FAILED_PRECONDITION"))
        message = f"roost's gateway: {self.why} ({self.code})"
        if protocol == "gemini":
            return {"error": {"code": self.status, "message": message, "status": google}}
        if protocol == "anthropic":
            return {"type": "error", "error": {"type": kind, "message": message}}
        return {"error": {"message": message, "type": kind, "param": None, "code": self.code}}


def protocol_of(method: str, path: str) -> Protocol | None:
    """None for a request that is not a model call, such as a list of models."""
    return next((name for ending, name in ENDINGS.items() if method == "POST" and path.endswith(ending)), None)


def reported(event: Json) -> tuple[object, object, bool]:
    """The model and usage in an answer, or in one event of a stream, and whether that usage is the call's last."""
    match event:
        case {"type": "message_start", "message": dict(message)}:
            return message.get("model"), message.get("usage"), False
        case {"response": dict(response)}:
            return response.get("model"), response.get("usage"), True
        case {"usageMetadata": usage}:
            return event.get("modelVersion"), usage, _finished(event.get("candidates"), "finishReason")
    return event.get("model"), event.get("usage"), _finished(event.get("choices"), "finish_reason")


def failure(event: Json) -> int | None:
    """The status of an error that a provider sends after it has answered 200. None if the event is no error."""
    response = event.get("response")
    error = (response if isinstance(response, dict) else event).get("error")
    if not error and event.get("type") not in ("error", "response.failed"):
        return None
    if not isinstance(error, dict):  # OpenAI's event `error` has the fields itself
        error = event
    for name in (error.get("code"), error.get("type")):
        if type(name) is int and 400 <= name < 600:  # Google's, and OpenRouter's
            return name
        if isinstance(name, str) and name in STATUSES:
            return STATUSES[name]
    return 500


def tier(protocol: Protocol, event: Json, usage: Json) -> object:
    """At which the call was served, from an event that has its usage."""
    if protocol == "anthropic":
        return usage.get("speed")
    response = event.get("response")
    return (response if isinstance(response, dict) else event).get("service_tier")


def counts(protocol: Protocol, usage: Json) -> Counts:
    """As roost counts: `input` includes what was cached, and `output` includes reasoning."""

    def count(*path: str) -> int:
        found: object = usage
        for name in path:
            found = found.get(name) if isinstance(found, dict) else None
        return found if type(found) is int and 0 <= found < LARGEST else 0

    if protocol == "anthropic":
        read, written = count("cache_read_input_tokens"), count("cache_creation_input_tokens")
        return {
            "input": count("input_tokens") + read + written,
            "cached": read,
            "cache_write": written,
            "cache_write_1h": count("cache_creation", "ephemeral_1h_input_tokens"),
            "output": count("output_tokens"),
        }
    if protocol == "gemini":
        return {
            "input": count("promptTokenCount") + count("toolUsePromptTokenCount"),
            "cached": count("cachedContentTokenCount"),
            "output": count("candidatesTokenCount") + count("thoughtsTokenCount"),
            "reasoning": count("thoughtsTokenCount"),
        }
    taken, given = ("prompt_tokens", "completion_tokens") if protocol == "chat" else ("input_tokens", "output_tokens")
    return {
        "input": count(taken),
        "cached": count(f"{taken}_details", "cached_tokens"),
        "cache_write": count(f"{taken}_details", "cache_write_tokens"),
        "output": max(count(given), count("total_tokens") - count(taken)),  # some leave reasoning out of the first
        "reasoning": count(f"{given}_details", "reasoning_tokens"),
    }


def reset_time(retry_after: str, now: float) -> float | None:
    """A `Retry-After` header is seconds, or a date."""
    try:
        at = parsedate_to_datetime(retry_after).timestamp() if ":" in retry_after else now + float(retry_after)
    except (ValueError, OverflowError):
        return None
    return at if now <= at < now + LONGEST_WAIT else None


def _finished(choices: object, reason: str) -> bool:
    match choices:
        case [dict(first), *_]:
            return bool(first.get(reason))
    return True
