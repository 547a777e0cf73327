"""What keeps a pane's queue from going on and needs the user: a feature's hold, a screen, a draft or a doubt."""

from roost import shapes
from roost.panes.features import Front
from roost.panes.pane_state import PaneState
from roost.panes.snapshot import PaneSnapshot
from roost.panes.state import why_stuck
from roost.records.rows import PaneRow, Prompt

RESTARTING = "It is being restarted."


class Holds:
    def __init__(self, pane: PaneState) -> None:
        self.pane = pane

    def front(self) -> Front:
        pane, prompt = self.pane, self.pane.queue.next()
        if pane.row.stopped:
            return Front(prompt, None, "It is being stopped.")
        front = pane.context.features.before_typing(pane.id, Front(prompt))
        return Front(prompt, None, RESTARTING) if pane.row.restart_at and not front.why else front

    def publish(self, seen: PaneSnapshot) -> None:
        if (hold := self._hold(seen)) != self.pane.row.hold:
            self.pane.amend_or_defer("pane.hold", {"hold": hold}, hold=hold)

    def _hold(self, seen: PaneSnapshot) -> shapes.Hold | None:
        row, front = self.pane.row, self.front()
        if front.kind:
            hold = shapes.Hold(kind=front.kind, why=front.why or "")
            if front.budget:
                hold["budget"] = front.budget
            if front.team:
                hold["team"] = front.team
            return hold
        if seen.stuck_at is not None:
            return shapes.Hold(kind="screen", why=why_stuck(seen.stuck_at), screen=seen.stuck_at)
        if row.state == "idle" and seen.next and not (front.why or seen.in_flight):
            return shapes.Hold(kind="draft", why=row.why_waiting or "")
        if doubted := self.pane.queue.untaken():
            return shapes.Hold(kind="refused" if doubted.state == "refused" else "uncertain", why=doubt(row, doubted))
        return None


def doubt(row: PaneRow, prompt: Prompt) -> str:
    reason = f" {prompt.why}" if prompt.state == "refused" else ""
    return f"Prompt {prompt.id} is {prompt.state}.{reason} `roost queue {row.name}` can retry or cancel it."
