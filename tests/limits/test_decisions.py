"""Reset times, delays and what a person is shown, from plain values."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from roost import config
from roost.errors import Invalid
from roost.limits.queries import Limit
from roost.limits.rate_limits import refused, with_windows
from roost.ui import attention
from roost.vendor import Allowance, Window
from roost.vendor.resets import reset_time
from ui.test_attention import pane

NOW = datetime(2026, 12, 26, 14, 10).timestamp()  # a Saturday
POLICY = config.Limits()
CLEAR = Limit(vendor="acme", account=None, home="")


def local(*parts):
    return datetime(*parts).timestamp()


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Rate limit reached. Please try again in 20s.", NOW + 20),
        ("Please try again in 500ms.", NOW + 0.5),
        ("You've hit your usage limit. Try again in 4 days 3 hours 2 minutes.", NOW + 4 * 86400 + 3 * 3600 + 120),
        ("Your quota will reset after 2h3m4s.", NOW + 7384),
        ('{"retryDelay": "34s"}', NOW + 34),
        ("You've hit your usage limit. Upgrade, or try again at 3:45 PM.", local(2026, 12, 26, 15, 45)),
        ("or try again at Jan 2nd, 2027 12:05 AM.", local(2027, 1, 2, 0, 5)),
        ("You've hit your limit · resets 2am", local(2026, 12, 27, 2)),
        ("Weekly limit reached · resets Jan 3, 10am", local(2027, 1, 3, 10)),
        ("You've hit your weekly limit · resets Mon\n12:00am", local(2026, 12, 28)),
        (f"Claude AI usage limit reached|{NOW + 60:.0f}", NOW + 60),
        ("Your limit will reset at 2026-12-27 08:00:00", local(2026, 12, 27, 8)),
        ("Please wait 5 minutes before trying again.", NOW + 300),
        ("Please wait for your limit to reset in 2 hours 5 minutes.", NOW + 7500),
        ("You will regain access on 2027-01-01 at 00:00 UTC.", datetime(2027, 1, 1, tzinfo=UTC).timestamp()),
        ("The quota will reset at 01-02 07:33:16 UTC.", datetime(2027, 1, 2, 7, 33, 16, tzinfo=UTC).timestamp()),
        *((said, None) for said in ("429", "resets 2pm", "resets 25:61", "resets 3pm (No/Where)", "retry in 99 days")),
    ],
)
def test_a_reset_time_is_read_from_the_words(said, expected):
    assert reset_time(said, NOW) == expected


@pytest.mark.parametrize(
    ("written", "zone"),
    [
        ("(Asia/Tokyo)", "Asia/Tokyo"),
        ("(Etc/GMT-3)", "Europe/Moscow"),
        ("(UTC)", "UTC"),
        ("GMT-3", "America/Sao_Paulo"),
        ("GMT+5:30", "Asia/Kolkata"),
        ("PST", "America/Los_Angeles"),
    ],
)
def test_a_reset_time_may_name_its_zone(written, zone):
    at = 1_798_000_000
    found = reset_time(f"Access resets at 3:30\u202fPM {written}.", at)
    assert f"{datetime.fromtimestamp(found, ZoneInfo(zone)):%H:%M}" == "15:30" and found - at < 86400


def test_the_delay_doubles_up_to_its_most_but_not_while_the_limit_holds():
    limit, delays = CLEAR, []
    for _ in range(6):
        limit = refused(limit, POLICY, None, max(limit.until, NOW))
        delays.append(limit.until - limit.since)
        assert refused(limit, POLICY, None, limit.since + 1).until == limit.until
    assert delays == [60, 120, 240, 480, 900, 900]


def test_a_reset_time_that_keeps_proving_wrong_gives_way_to_the_delay():
    limit, delays = CLEAR, []
    for _ in range(4):
        at = max(limit.until, NOW)
        limit = refused(limit, POLICY, at + 1, at)
        delays.append(limit.until - at)
    assert delays == [1, 1, 1, 480]


def test_a_full_window_gives_the_reset_time_and_an_old_one_does_not_replace_it():
    def told(used, resets_at):
        week = Window(used_percent=40, minutes=10080, resets_at=NOW + 500_000)
        return [Allowance((Window(used_percent=used, minutes=300, resets_at=resets_at), week))]

    windows = with_windows(with_windows([], told(100, NOW + 5000)), told(3, NOW - 90_000))
    assert refused(Limit(vendor="acme", account=None, home="", windows=windows), POLICY, None, NOW).until == NOW + 5000


@pytest.mark.parametrize("kind", ["limit", "budget", "failure", "draft", "uncertain"])
def test_what_is_held_needs_the_user_and_is_never_done(kind):
    held = pane(1, unseen="completed", hold={"kind": kind, "why": "Because."})
    assert attention.mark(held).word == ("limited" if kind == "limit" else "held")
    assert attention.waiting([pane(2), {**held, "unseen": None}]) == [{**held, "unseen": None}]
    assert attention.news(pane(1, "working"), held).endswith(": Because.")


def test_a_failed_check_is_not_done():
    failed = pane(1, unseen="completed", check={"passed": False, "output": "a\n1 failed\n", "command": "make"})
    assert attention.news(pane(1, checking=True), failed) == "p1 failed its check: 1 failed"


def test_a_price_names_what_it_lacks(tmp_path):
    (path := tmp_path / "config.toml").write_text('[prices."m"]\ninput = 3\n')
    with pytest.raises(Invalid, match=r"`prices\.m` lacks `output`"):
        config.load(path)
