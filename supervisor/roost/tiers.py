"""Service tiers. A call that is not served at the standard price has its tier in its model's name: `gpt-5.4 (fast)`."""

import re

# By what providers and CLIs call them. OpenAI's `priority` and `fast` are one tier.
TIERS = {"fast": "fast", "priority": "fast", "ultrafast": "ultrafast", "flex": "flex"}
NAMED = re.compile(rf"(.+) \(({'|'.join(TIERS)})\)")


def at_tier(model: str | None, tier: object) -> str | None:
    """The name under which a call is counted and priced. `tier` is the provider's `speed` or `service_tier`, if any."""
    return f"{model} ({TIERS[tier]})" if model and isinstance(tier, str) and tier in TIERS else model


def split(name: str) -> tuple[str, str | None]:
    """The model, and its tier unless that is the standard one."""
    return (found[1], found[2]) if (found := NAMED.fullmatch(name)) else (name, None)
