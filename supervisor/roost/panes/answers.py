"""Giving an answer to a pane's question."""

from roost import shapes
from roost.errors import Conflict, Invalid
from roost.panes import asks
from roost.panes.pane import Pane


async def give(pane: Pane, answer: shapes.Answer) -> None:
    approve = answer.get("approve")
    if (approve is None) != bool(answer.get("choices") or answer.get("text")):
        raise Invalid("An answer is either `approve`, or `choices` and `text`.")
    if approve is None or answer.get("always") or answer.get("reason"):
        raise Conflict("This question takes only a plain yes or no.", f"Answer it in `roost attach {pane.row.name}`.")

    async def work() -> None:
        live = await pane.running()
        answered = await asks.answer(live.host, live.vendor, pane.row.name, approve, answer.get("ask"))
        pane.insist("ask.answered", {"ask": answered, "approved": approve})

    await pane.do(work)
