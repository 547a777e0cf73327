"""What people have said on a pull request, and which of them have write access."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from roost.forge.services.service import ForgeComment, ForgeUser, Review

GHOST = ForgeUser("ghost", writer=False, bot=False)
REMEMBERED = 1800  # seconds, for what can change with no sign in a poll: a resolved thread, or someone's access


@dataclass(frozen=True)
class Opinion:
    author: ForgeUser
    review: Review | None  # None if it was dismissed


@dataclass(frozen=True)
class Discussion:
    comments: tuple[ForgeComment, ...] = ()
    opinions: tuple[Opinion, ...] = ()  # oldest first

    @property
    def authors(self) -> list[ForgeUser]:
        return [each.author for each in self.comments] + [each.author for each in self.opinions]

    @property
    def review(self) -> Review | None:
        """Each writer's last word counts, and one request for changes outweighs any approval."""
        last = {each.author.login: each.review for each in self.opinions if each.author.writer}
        worst_first: tuple[Review, ...] = ("changes_requested", "approved")
        return next((review for review in worst_first if review in last.values()), None)

    def knowing(self, writers: Collection[str]) -> "Discussion":
        comments = sorted(self.comments, key=lambda each: each.at)
        return Discussion(
            tuple(replace(each, author=placed(each.author, writers)) for each in comments),
            tuple(replace(each, author=placed(each.author, writers)) for each in self.opinions),
        )


@dataclass(frozen=True)
class Reading:
    """A discussion, as it was when its pull request looked like `stamp`."""

    discussion: Discussion
    stamp: object
    at: float

    def holds(self, stamp: object, now: float) -> bool:
        return stamp == self.stamp and now < self.at + REMEMBERED


def placed(author: ForgeUser, writers: Collection[str]) -> ForgeUser:
    return replace(author, writer=author.login in writers)


async def writers_among(authors: Iterable[ForgeUser], may_push: Callable[[str], Awaitable[bool]]) -> set[str]:
    """The forge is asked once for each person, and anew each time, as access can be taken away."""
    people = {author.login for author in authors if not author.bot and author != GHOST}
    return {login for login in sorted(people) if await may_push(login)}


def timestamp(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
