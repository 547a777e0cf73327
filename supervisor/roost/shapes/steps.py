"""What happens within a turn: its tool calls, and the answers that its questions get."""

from typing import Literal

from typing_extensions import TypedDict

from roost.shapes.meanings import Time

StepState = Literal["running", "done", "failed", "denied"]


class ToolStep(TypedDict):
    """One tool call.

    `summary` is its command, files or query, on one line of up to 200 characters. `words` is what the agent said
    just before, up to 2,000. A step that an interrupt or an exit cuts short has `failed`.
    """

    number: int  # from 1, within its turn
    tool: str  # by the CLI's own name for it
    summary: str  # its command, files or query: one line of at most 200 characters, with no control characters
    state: StepState
    words: str | None  # what the agent said just before it, cut at 2,000 characters
    started_at: Time
    ended_at: Time | None


class TurnAnswer(TypedDict):
    """`step` is the number of the step that it follows. Approvals by a rule are only in the audit."""

    step: int  # the number of the step that it is about, or else that it follows; 0 is before the first
    kind: str  # of the ask
    question: str
    approved: bool
    said: str | None  # the choices or words that were given, or the reason for a denial
    by: str  # person, policy or on-ask; or terminal, if it was given in the CLI itself
    at: Time
