"""How providers refuse a call, from their docs and from the source of the CLIs that read these replies."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from roost.verify.model.protocols import Chat, Dialect, Gemini, Messages, Responses
from roost.verify.model.request import Json

RPC = "type.googleapis.com/google.rpc."
WEEK = 7 * 86400
# What `429` and `quota` stand for in each protocol.
USUAL: dict[type[Dialect], dict[str, str]] = {
    Chat: {"429": "openai-rate", "quota": "openai-quota"},
    Responses: {"429": "openai-rate", "quota": "openai-quota"},
    Messages: {"429": "anthropic-rate", "quota": "anthropic-balance"},
    Gemini: {"429": "google-minute", "quota": "google-day"},
}


@dataclass(frozen=True)
class Refusal:
    kind: Literal["rate_limited", "quota"] | None  # what roost must make of it, if it is a limit
    status: int
    body: Json
    headers: Mapping[str, str] = field(default_factory=dict)
    resets_at: int | None = None  # when the limit lifts, if the reply is one from which a CLI learns that
    event: Json | None = None  # how it comes in a stream that has already begun with status 200


def refusal(dialect: type[Dialect], name: str, now: int, wait: int) -> Refusal:
    """`name` is a refusal's or an HTTP status. A limit lifts in `wait` seconds; with none, no time is given."""
    known = every(now, wait)
    if found := known.get(USUAL[dialect].get(name, name)):
        return found
    if not name.isdecimal():
        raise ValueError(f"{name} is no status, and none of {', '.join(known)}")
    kind, message = "api_error", f"The scripted model failed with {name}."
    if name == "401":
        kind, message = "authentication_error", "Incorrect API key provided."
    error = {"type": kind, "code": int(name) if dialect is Gemini else kind, "message": message}
    return Refusal(None, int(name), {"type": "error", "error": error})


def every(now: int, wait: int) -> dict[str, Refusal]:
    return _anthropic(now, wait) | _openai(wait) | _chatgpt(now, wait) | _google(now, wait) | _others(now, wait)


def allowance(percent: float, resets_at: int) -> dict[str, str]:
    """The headers in which a ChatGPT plan's replies say how much of its five hours is used."""
    window = {"used-percent": percent, "window-minutes": 300, "reset-at": resets_at}
    return {f"x-codex-primary-{name}": str(value) for name, value in window.items()}


def _retry_after(wait: int) -> dict[str, str]:
    return {"Retry-After": str(wait)} if wait else {}


def _anthropic(now: int, wait: int) -> dict[str, Refusal]:
    def body(kind: str, message: str) -> Json:
        return {"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_scripted"}

    def plan(claim: str, resets_at: int, reason: str = "org_level_disabled") -> Refusal:
        """A subscription's limit is all in the headers."""
        said = {"status": "rejected", "reset": str(resets_at), "representative-claim": claim}
        said |= {"overage-status": "rejected", "overage-disabled-reason": reason}
        headers = {f"anthropic-ratelimit-unified-{name}": text for name, text in said.items()}
        over = body("rate_limit_error", "This request would exceed your account's rate limit. Please try again later.")
        return Refusal("quota", 429, over, headers, resets_at)

    rate = "This request would exceed the rate limit for your organization of 30,000 input tokens per minute."
    poor = "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing."
    midnight = (now + wait) // 86400 * 86400 + 86400
    capped = "You have reached your specified API usage limits. You will regain access on "
    capped += f"{datetime.fromtimestamp(midnight, UTC):%Y-%m-%d} at 00:00 UTC."
    overloaded = Refusal("rate_limited", 529, body("overloaded_error", "Overloaded"))
    return {
        "anthropic-rate": Refusal("rate_limited", 429, body("rate_limit_error", rate), _retry_after(wait)),
        "anthropic-balance": Refusal("quota", 400, body("invalid_request_error", poor)),
        "anthropic-spend-limit": Refusal("quota", 400, body("invalid_request_error", capped), resets_at=midnight),
        "anthropic-five-hours": plan("five_hour", now + wait),
        "anthropic-week": plan("seven_day", now + wait + WEEK // 2),
        "anthropic-credits": plan("overage", now + wait, "out_of_credits"),
        "anthropic-throttled": Refusal("rate_limited", 429, body("rate_limit_error", "Rate limited")),
        "anthropic-overloaded": overloaded,
        "anthropic-overloaded-midway": replace(overloaded, event=overloaded.body),
    }


def _error(kind: str, code: str | None, message: str) -> Json:
    """OpenAI's form of an error, which most providers have copied."""
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def _openai(wait: int) -> dict[str, Refusal]:
    def midway(refused: Refusal) -> Refusal:
        error = {name: refused.body["error"][name] for name in ("code", "message")}
        response = {"id": "resp_scripted", "object": "response", "status": "failed", "error": error}
        return replace(refused, event={"type": "response.failed", "response": response})

    rate = "Rate limit reached for requests." + (f" Please try again in {wait}s." if wait else "")
    spent = "You exceeded your current quota, please check your plan and billing details."
    busy = "Our servers are currently overloaded. Please try again later."
    plain = {
        "openai-rate": Refusal(
            "rate_limited", 429, _error("requests", "rate_limit_exceeded", rate), _retry_after(wait)
        ),
        "openai-quota": Refusal("quota", 429, _error("insufficient_quota", "insufficient_quota", spent)),
        "openai-overloaded": Refusal(
            "rate_limited", 503, _error("service_unavailable_error", "server_is_overloaded", busy)
        ),
    }
    return plain | {f"{name}-midway": midway(refused) for name, refused in plain.items()}


def _chatgpt(now: int, wait: int) -> dict[str, Refusal]:
    def reached(plan: str, headers: Mapping[str, str], resets_at: int | None = None) -> Refusal:
        error = {"type": "usage_limit_reached", "message": "The usage limit has been reached", "plan_type": plan}
        return Refusal("quota", 429, {"error": error | {"resets_at": resets_at}}, headers, resets_at)

    why = "x-codex-rate-limit-reached-type"
    return {
        "chatgpt-five-hours": reached("plus", allowance(100, now + wait), now + wait),
        "chatgpt-credits": reached("business", {why: "workspace_member_credits_depleted"}),
        "chatgpt-spend-cap": reached("business", {why: "workspace_member_usage_limit_reached"}),
    }


def _google(now: int, wait: int) -> dict[str, Refusal]:
    def body(message: str, *details: Json, code: int = 429, status: str = "RESOURCE_EXHAUSTED") -> Json:
        return {"error": {"code": code, "message": message, "status": status, "details": list(details)}}

    def violated(quota: str) -> Json:
        return {"@type": f"{RPC}QuotaFailure", "violations": [{"quotaId": quota}]}

    def reason(name: str) -> Json:
        return {"@type": f"{RPC}ErrorInfo", "reason": name, "domain": "cloudcode-pa.googleapis.com"}

    delay = [{"@type": f"{RPC}RetryInfo", "retryDelay": f"{wait}s"}] if wait else []
    over = "You exceeded your current quota, please check your plan and billing details."
    plan = f"You have exhausted your capacity on this model. Your quota will reset after {wait}s."
    busy = body("The model is overloaded. Please try again later.", code=503, status="UNAVAILABLE")
    day = Refusal("quota", 429, body(over, violated("GenerateRequestsPerDayPerProjectPerModel-FreeTier")))
    return {
        "google-minute": Refusal(
            "rate_limited", 429, body(over, violated("GenerateRequestsPerMinutePerProjectPerModel"), *delay)
        ),
        "google-day": day,
        "google-day-midway": replace(day, event=day.body),
        "google-plan": Refusal("quota", 429, body(plan, reason("QUOTA_EXHAUSTED"), *delay), resets_at=now + wait),
        "google-spend-cap": Refusal("quota", 429, body("Your project has exceeded its monthly spending cap.")),
        "google-overloaded": Refusal("rate_limited", 503, busy),
    }


def _others(now: int, wait: int) -> dict[str, Refusal]:
    """Providers that speak OpenAI's chat completions."""
    week = _error("rate_limit", "user_weekly_rate_limited", "Sorry, you have exceeded your weekly rate limit.")
    broke = "Your account is suspended due to insufficient balance, please recharge your account."
    cycle = "You've reached your usage limit for this billing cycle. Your quota will be refreshed in the next cycle."
    team = "Your team has either used all available credits or reached its monthly spending limit."
    plan = "Your token-plan 1-week quota has been exhausted. The quota will reset at "
    plan += f"{datetime.fromtimestamp(now + wait, UTC):%m-%d %H:%M:%S} UTC."
    zen = {"type": "error", "error": {"type": "GoUsageLimitError", "message": "Weekly usage limit reached."}}
    dropped = {"code": 429, "message": "Rate limit exceeded"}
    chunk: Json = {"id": "gen-scripted", "object": "chat.completion.chunk", "created": now, "model": "scripted"}
    chunk["choices"] = [{"index": 0, "delta": {"content": ""}, "finish_reason": "error"}]
    return {
        "github-week": Refusal("rate_limited", 429, week, _retry_after(wait)),
        "github-month": Refusal("quota", 402, _error("quota", "quota_exceeded", "You have no quota")),
        "moonshot-balance": Refusal("quota", 429, _error("exceeded_current_quota_error", None, broke)),
        "moonshot-plan": Refusal("quota", 403, _error("access_terminated_error", None, cycle)),
        "xai-credits": Refusal("quota", 403, {"code": "permission-denied", "error": team}),
        "xai-plan": Refusal("quota", 402, {"error": "Grok Build usage balance exhausted"}),
        "alibaba-plan": Refusal("quota", 429, _error("insufficient_quota", "insufficient_quota", plan), {}, now + wait),
        "zen-week": Refusal("quota", 429, zen | {"metadata": {"limitName": "weekly"}}, _retry_after(wait)),
        "openrouter-credits": Refusal("quota", 402, {"error": {"code": 402, "message": "Insufficient credits."}}),
        "openrouter-rate-midway": Refusal("rate_limited", 429, {"error": dropped}, event=chunk | {"error": dropped}),
    }
