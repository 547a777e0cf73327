"""Pull requests."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from roost.client.base import Base
from roost.client.work import at_work

if TYPE_CHECKING:
    from roost import shapes


class Pulls(Base):
    """Where these take a `pane`, a worktree's branch will do too."""

    def pr(
        self,
        pane: str,
        *,
        revision: str | None = None,
        title: str | None = None,
        body: str | None = None,
        draft: bool = False,
        follow: bool = False,
        check: bool = True,
    ) -> shapes.Pushed:
        """Commit a revision, check it, push it, and open or update its pull request, with this client's environment.

        By default the revision is the one whose diff was last shown, or else the latest.
        """
        asked = {"revision": revision, "title": title, "body": body, "draft": draft, "follow": follow, "check": check}
        return cast("shapes.Pushed", self._call("POST", at_work(pane, "pr"), {**asked, **self._caller()}))

    def pull_requests(self, pane: str) -> list[shapes.PullDetail]:
        """One for each repository, as of the last poll, with its failed checks and everyone's comments."""
        return cast("list[shapes.PullDetail]", self._call("GET", at_work(pane, "pr")))

    def unfollow(self, pane: str) -> list[shapes.PullDetail]:
        """Its agent is told no more of its pull request, and roost pushes no more."""
        return cast("list[shapes.PullDetail]", self._call("POST", at_work(pane, "pr/unfollow"), repeat=True))
