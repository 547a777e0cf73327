"""Who may push to a repository. Gitea answers that plainly only to its admins, and then overlooks what teams grant."""

from urllib.parse import quote

from roost.forge.services.calls import Denied, parsed
from roost.forge.services.gitea.tea import Tea

PUSHING = ("write", "admin", "owner")


class Access:
    """It remembers its answers, so make one for each poll."""

    def __init__(self, tea: Tea, root: str) -> None:
        self.tea, self.root = tea, root
        self._answers: dict[str, bool] = {}
        self._certain: set[str] | None = None

    async def may_push(self, login: str) -> bool:
        if login not in self._answers:
            self._answers[login] = await self._ask(login)
        return self._answers[login]

    async def _ask(self, login: str) -> bool:
        stated = await self.tea.maybe(f"{self.root}/collaborators/{quote(login, safe='')}/permission")
        if stated and stated["permission"] in PUSHING:
            return True
        if self._certain is None:
            self._certain = await self._deduce()
        return login in self._certain

    async def _deduce(self) -> set[str]:
        """Those who can be assigned are the writers, and in an organization also members of teams that only read."""
        assignable = {user["login"] for user in await self.tea.maybe(f"{self.root}/assignees") or ()}
        reply = await self.tea.call(f"{self.root}/teams")
        if reply.status == 405:  # a person owns it
            return assignable
        if not reply.ok:
            return set()
        writers: set[str] = set()
        doubtful: set[str] = set()
        for team in parsed(reply, self.tea.site, "list the teams"):
            members = await self._members(team["id"])
            if team["permission"] in ("admin", "owner") or (team["units_map"] or {}).get("repo.code") in PUSHING:
                writers |= members or set()
            else:
                doubtful |= assignable if members is None else members
        return writers | (assignable - doubtful)

    async def _members(self, team: int) -> set[str] | None:
        """None if they are hidden, as they are from all but the team itself and the owners."""
        try:
            return {user["login"] async for user in self.tea.each("list a team", f"/teams/{team}/members")}
        except Denied:
            return None
