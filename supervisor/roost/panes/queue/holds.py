"""What keeps a pane's queue from going on and needs the user: a feature's hold, a draft or a doubt."""

from roost import shapes
from roost.panes.features import Front
from roost.panes.pane_state import PaneState
from roost.panes.snapshot import Snapshot
from roost.records.rows import PaneRow, Prompt


class Holds:
    def __init__(self, pane: PaneState) -> None:
        self.pane = pane

    def front(self) -> Front:
        pane, prompt = self.pane, self.pane.queue.next()
        if pane.row.stopped:
            return Front(prompt, None, "It is being stopped.")
        return pane.context.features.before_typing(pane.id, Front(prompt))

    def publish(self, seen: Snapshot) -> None:
        pane, row, front = self.pane, self.pane.row, self.front()
        kind, why = front.kind, front.why
        if kind is None and row.state == "idle" and seen.next and not (row.stopped or seen.in_flight):
            kind, why = "draft", row.why_waiting
        elif kind is None and (doubted := pane.queue.uncertain()):
            kind, why = "uncertain", doubt(row, doubted)
        if (hold := shapes.Hold(kind=kind, why=why or "") if kind else None) != row.hold:
            pane.insist("pane.hold", {"hold": hold}, hold=hold)


def doubt(row: PaneRow, prompt: Prompt) -> str:
    return f"Prompt {prompt.id} is uncertain. `roost queue {row.name}` can retry or cancel it."
