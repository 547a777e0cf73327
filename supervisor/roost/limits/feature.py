"""Where limits join a pane's life."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from roost import shapes
from roost.gateway.messages import JournalCall
from roost.host.messages import Terminal
from roost.limits import accounts, budgets, exports, failures, moving, queries, rate_limits, retries, waits
from roost.limits.budget_queries import TeamBudget
from roost.limits.dialogs import DialogCloser
from roost.limits.meter import Meter
from roost.limits.own_resume import ResumeCanceller
from roost.limits.retrying import RetryWatch
from roost.panes.features import Feature, Front, Orders
from roost.panes.fleet import Fleet
from roost.panes.snapshot import soonest
from roost.records.rows import Launch, PaneRow, Turn
from roost.vendor import Event


@dataclass(frozen=True)
class Watched:
    """What is kept in memory of a pane."""

    meter: Meter
    retries: RetryWatch
    dialogs: DialogCloser = field(default_factory=DialogCloser)
    resumes: ResumeCanceller = field(default_factory=ResumeCanceller)


class Limits(Feature):
    def __init__(self, fleet: Fleet) -> None:
        self.fleet, self.context, self.panes = fleet, fleet.context, fleet.panes
        self._watched: dict[int, Watched] = {}
        self._judging = asyncio.Lock()
        self._leaving: set[int] = set()
        fleet.db.listeners.append(self._hear)

    async def describe(self, row: PaneRow, request: shapes.NewPane, env: Mapping[str, str]) -> PaneRow:
        own = accounts.MoveTarget(row.vendor, await accounts.choose(self.context, row, request, env))
        return replace(
            row,
            budget=budgets.checked(request.get("budget")),
            account=own.account,
            on_limit=accounts.checked_on_limit(self.context.config(), request.get("on_limit"), own),
            on_fail=request.get("on_fail") or "go",
        )

    def created(self, row: PaneRow) -> None:
        budgets.begin(self.context.db, row)

    def launch_variables(self, row: PaneRow) -> Mapping[str, str]:
        return accounts.variables(self.context.config(), row.vendor, row.account) if row.account else {}

    def before_typing(self, pane: int, front: Front) -> Front:
        own, prompt = self.panes[pane], front.prompt
        if spent := self._watch(pane).meter.spent:
            team = spent.team if isinstance(spent, TeamBudget) else None
            fix = f"`roost budget {f'@{team}' if team else own.row.name}` sets another."
            return Front(prompt, "budget", spent.overspent, lasts=True, fix=fix, budget=spent.budget, team=team)
        front = (failures.holding(own, prompt) or waits.front(own, prompt)) if prompt else front
        if prompt and pane in self._leaving and not front.why:
            return Front(prompt, "limit", "Its work is moving to another agent.")
        return front

    async def step(self, pane: int, turn: Turn | None, terminal: Terminal) -> Orders:
        watched = self._watch(pane)
        watched.retries.show(turn, terminal)
        wait = waits.step(self.panes[pane])
        if live := self.panes[pane].live:
            wait = soonest(wait, await watched.dialogs.step(live), await watched.resumes.step(live))
        if overspent := await watched.meter.check():
            wait = soonest(wait, waits.LOOK)  # the price that it lacks may be added to the config
        return Orders(wait, stop=overspent, call_by_call=watched.meter.applies)

    def store_read(self, pane: int, events: Sequence[Event]) -> None:
        rate_limits.hear(self.panes[pane], events)

    def call_answered(self, pane: int, call: JournalCall) -> None:
        self._watch(pane).retries.saw_call(call["status"] or 0)
        rate_limits.saw_call(self.panes[pane], call)

    def turn_ended(self, turn: Turn) -> None:
        pane, prompt = self.panes[turn.pane], queries.prompt_of(self.context.db, turn)
        if turn.outcome == "completed":
            retries.after_success(pane, turn, prompt)
        elif turn.error and not retries.take_up(pane, turn, turn.error, prompt):
            failures.after_failure(pane, turn)

    def exited(self, launch: Launch) -> None:
        failures.after_exit(self.panes[launch.pane], launch)

    def removed(self, row: PaneRow) -> None:
        self._watched.pop(row.id, None)
        exports.remove_with(self.context, row.id)

    async def recover(self) -> None:
        moving.listen(self.fleet, self._leaving)

    def _hear(self, pane: int | None, event: str) -> None:
        if pane in self.panes and event != "pane.removed":
            failures.end_waiver(self.panes[pane])

    def _watch(self, pane: int) -> Watched:
        if pane not in self._watched:
            self._watched[pane] = Watched(Meter(self.panes[pane], self._judging), RetryWatch(self.panes[pane]))
        return self._watched[pane]
