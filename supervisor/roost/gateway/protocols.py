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
            "input": count("promptTokenCount"),
            "cached": count("cachedContentTokenCount"),
            "output": count("candidatesTokenCount") + count("thoughtsTokenCount"),
            "reasoning": count("thoughtsTokenCount"),
        }
    taken, given = ("prompt_tokens", "completion_tokens") if protocol == "chat" else ("input_tokens", "output_tokens")
    return {
        "input": count(taken),
        "cached": count(f"{taken}_details", "cached_tokens"),
        "output": count(given),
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
