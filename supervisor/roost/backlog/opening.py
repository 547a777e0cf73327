"""The panes that the backlog starts, for tasks and for reviews. Nobody is there to answer them."""

from contextlib import suppress

from roost import shapes
from roost.errors import Conflict
from roost.limits import accounts
from roost.panes.pane import Pane
from roost.panes.questions import answers
from roost.sandbox.launcher import Environment


def request(
    vendor: str, name: str, folder: str, environment: Environment, team: str | None, *, sandbox: bool
) -> shapes.NewPane:
    """In a worktree whose branch has its name. In a sandbox it needs no approvals."""
    return shapes.NewPane(
        vendor=vendor,
        name=name,
        cwd=folder,
        worktree=name,
        team=team,
        sandbox=sandbox,
        unattended=True,
        on_ask="approve" if sandbox else "wait",
        on_limit=accounts.CONTINUE,
        env=dict(environment.variables),
        umask=environment.umask,
    )


async def trust(pane: Pane) -> None:
    """A CLI asks whether to trust each new worktree. In a sandbox, the answer lasts for that launch alone."""
    if ask := pane.row.ask:
        with suppress(Conflict):  # it has been answered
            await answers.give(pane, {"ask": ask["id"], "approve": True}, by="on-ask")
