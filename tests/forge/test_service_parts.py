import pytest

from roost.forge.services import logs
from roost.forge.services.allowance import RequestAllowance
from roost.forge.services.calls import ForgeReply
from roost.forge.services.remotes import read_address
from roost.forge.services.service import RateLimited

MIDNIGHT = {"date": "Thu, 01 Jan 1970 00:00:00 GMT"}
NOW = 1_000_000  # this machine's clock is far from the forge's


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("git@forge.test:me/a.b.git", "https://forge.test:3000/git"),
        ("forge.test:/me/a.b", "https://forge.test"),
        ("ssh://git@Forge.Test:2222/me/a.b.git", "https://forge.test"),
        ("https://me:p%40ss@forge.test:443/me/a.b/", "https://forge.test"),
        ("http://forge.test:3000/git/me/a.b.git", "http://forge.test:3000/git"),
        ("git@[::1]:me/a.b", "http://[::1]:3000"),
    ],
)
def test_a_remote_names_its_repository(url, site):
    address = read_address(url)
    assert (address.owner, address.name) == ("me", "a.b") and address.is_at(site)
    assert not address.is_at("https://other.test")


def test_two_forges_on_one_host_are_told_apart():
    address = read_address("https://forge.test/one/me/a")
    assert not address.is_at("https://forge.test/two") and not address.is_at("https://forge.test:8443/one")


@pytest.mark.parametrize(
    "url",
    [
        "/srv/me/a.git",
        "../me/a:b",
        "file:///me/a",
        "host:a",
        "ssh://-oX/me/a",
        "https://h:x/me/a",
        "h:me/..",
        "h:{a}/b",
    ],
)
def test_other_remotes_name_none(url):
    assert read_address(url) is None


def window(remaining):
    stated = {"limit": "5000", "remaining": str(remaining), "reset": "600"}
    return MIDNIGHT | {f"x-ratelimit-{name}": value for name, value in stated.items()}


@pytest.mark.parametrize(("cost", "remaining", "pause"), [(2, 4000, 60), (25, 4000, 225), (2, 999, 600)])
def test_polls_keep_to_a_tenth_of_the_allowance_and_out_of_its_last_fifth(cost, remaining, pause):
    allowance = RequestAllowance("site")
    allowance.spend("graphql", cost), allowance.note("graphql", ForgeReply(200, window(remaining), b""), False, NOW)
    assert allowance.pause(60, NOW) == pause
    allowance.begin_poll(NOW + 601)
    assert allowance.pause(60, NOW + 601) == 60


@pytest.mark.parametrize(
    ("headers", "waits"),
    [
        ({"retry-after": "30"}, [30, 30]),
        ({"retry-after": "Thu, 01 Jan 1970 00:02:00 GMT", **MIDNIGHT}, [120]),
        (window(0), [600]),
        (window(4000), [60, 120, 240]),
        ({"retry-after": "soon"}, [60]),
    ],
)
def test_a_refusal_is_waited_out(headers, waits):
    allowance = RequestAllowance("site")
    for wait in waits:
        with pytest.raises(RateLimited) as raised:
            allowance.note("core", ForgeReply(429, headers, b""), True, NOW)
        assert raised.value.until - NOW == wait == allowance.pause(1, NOW)
        allowance.admit("core", NOW + wait)


def test_a_log_s_end_is_plain_text():
    assert logs.ending("1%\r50%\r100%\r\n\x1b]0;title\x07\x1b[31mred\x1b[0m\x1bc\n") == "100%\nred\\x1bc"
    assert len(logs.ending("x" * 100_000)) == logs.LINE
