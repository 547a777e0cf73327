import pytest

from roost.catalog import registry
from roost.limits.retrying import long_wait_in, retries_in
from roost.matching import Sight, match

# The foot of each CLI's screen as it waits to try a call again.
FEET = {
    "claude": "✻ API error · retrying in 1s · attempt 2/10\n\n──────\n❯ \n──────",
    "pi": "── ⠋ Retrying (2/3) in 2s... (escape to cancel) ──────\n\n──────",
    "gemini": " Cooling down... Retrying in 4s (Attempt 2/3) (esc to cancel, 0s)\n──────\n >   Type your message",
    "kimi": "  🌒 Retrying (2/10) · APIProviderRateLimitError · in 1s\n     429 · Rate limit\n ╭──╮\n │ >│\n ╰──╯",
    "opencode": "  ┃  Build\n  ╹▀▀▀▀▀▀\n   ⬝⬝⬝■■■■■ Rate limit reached. [retrying attempt #2]     esc interrupt",
}


@pytest.mark.parametrize("name", FEET)
def test_a_retry_is_seen_above_a_status_line_of_any_height(name):
    lines = FEET[name].split("\n") + ["  my own status line"] * 20
    assert match(registry.vendor(name).retrying.form, Sight(lines)) == "2"


@pytest.mark.parametrize("name", FEET)
def test_a_tools_output_is_no_retry(name):
    said = ["  Retrying (2/3) in 2s", "  Retrying in 4s (Attempt 2/3)", "  [retrying in 1s, attempt #2] attempt 2/3"]
    lines = [*said, "", "  ┃", "──────", " ╭──╮"]
    assert match(registry.vendor(name).retrying.form, Sight(lines)) is None


def test_gemini_retries_a_provider_that_it_cannot_reach():
    lines = [" ⠋ Trying to reach gemini-2.5-pro (Attempt 3/10) (esc to cancel, 9s)", "──────"]
    assert match(registry.vendor("gemini").retrying.form, Sight(lines)) == "3"


@pytest.mark.parametrize(
    ("wait", "seconds"), [("1h 59m", 7140), ("~2 days", 172800), ("~1 week", 604800), ("45s", None), ("2m 8s", None)]
)
def test_a_long_wait_of_opencode_gives_the_time_of_a_limit(wait, seconds):
    lines = ["  ╹▀▀▀▀▀▀", "   ⬝⬝weekly usage limit reached.", f"     click to expand) [retrying in {wait} attempt #1]"]
    text = match(registry.vendor("opencode").retrying.form, Sight(lines))
    assert (long_wait_in(text, 0), retries_in(text)) == (seconds, {"status": None, "attempts": 1})
