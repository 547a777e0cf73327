"""A forge's rate limits, as its replies state them. They are the user's, who has other uses for them."""

from collections import Counter
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from roost.forge.services.calls import ForgeReply
from roost.forge.services.service import RateLimited
from roost.text import moment

SHARE = 0.08  # of an hour's allowance, for the polls of one repository. With what else roost asks, it is under a tenth
RESERVE = 0.2  # of it is left to the user: with less than that, nothing is polled
HOUR = 3600
UNSTATED = 60  # seconds to wait after a refusal that names no time. It doubles each time
EVERY = ""  # in place of a resource


@dataclass(frozen=True)
class RequestWindow:
    limit: int
    remaining: int
    reset: float


class RequestAllowance:
    """Each resource, such as GitHub's `core` and `graphql`, has its own."""

    def __init__(self, site: str) -> None:
        self.site = site
        self._windows: dict[str, RequestWindow] = {}
        self._barred: dict[str, float] = {}
        self._spent: Counter[str] = Counter()  # since the last poll began
        self._refusals = 0

    def begin_poll(self, now: float) -> None:
        if (until := self._reserved_until()) > now:
            raise RateLimited(
                f"Little is left of your allowance at {self.site}, so roost asks again at {moment(until)}.", until
            )
        self._spent.clear()

    def admit(self, resource: str, now: float) -> None:
        if (until := max(self._barred.get(resource, 0), self._barred.get(EVERY, 0))) > now:
            raise RateLimited(f"{self.site} allows no more requests until {moment(until)}.", until)

    def spend(self, resource: str, points: int) -> None:
        self._spent[resource] += points

    def note(self, resource: str, reply: ForgeReply, refused: bool, now: float) -> None:
        """Take in a reply. If it was `refused` for a limit, this raises."""
        window = _window(reply, now)
        if window:
            self._windows[resource] = window
        if not refused:
            self._refusals = 0
            return
        if (wait := _retry_after(reply, now)) is not None:
            self._barred[EVERY] = now + max(wait, 1)
        elif window and not window.remaining:
            self._barred[resource] = max(window.reset, now + 1)
        else:
            self._barred[EVERY] = now + min(UNSTATED * 2**self._refusals, HOUR)
        self._refusals += 1
        self.admit(resource, now)

    def pause(self, interval: float, now: float) -> float:
        paced = [HOUR * self._spent[name] / (SHARE * window.limit) for name, window in self._windows.items()]
        return max(interval, self._reserved_until() - now, *paced, *(until - now for until in self._barred.values()))

    def _reserved_until(self) -> float:
        return max((each.reset for each in self._windows.values() if each.remaining < RESERVE * each.limit), default=0)


def server_time(reply: ForgeReply, now: float) -> float:
    """When the reply was made, by the forge's clock, which may differ from this machine's."""
    try:
        return parsedate_to_datetime(reply.headers["date"]).timestamp()
    except (KeyError, ValueError):
        return now


def _window(reply: ForgeReply, now: float) -> RequestWindow | None:
    try:
        limit, remaining, reset = (int(reply.headers[f"x-ratelimit-{x}"]) for x in ("limit", "remaining", "reset"))
    except (KeyError, ValueError):
        return None
    return RequestWindow(limit, remaining, now + min(reset - server_time(reply, now), HOUR)) if limit > 0 else None


def _retry_after(reply: ForgeReply, now: float) -> float | None:
    stated = reply.headers.get("retry-after", "")
    try:
        return int(stated) if stated.isdigit() else parsedate_to_datetime(stated).timestamp() - server_time(reply, now)
    except ValueError:
        return None
