"""Questions that an agent asks, and what is decided about them."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.meanings import Advice, PaneName, Time

Reply = Literal["approve", "always", "deny", "reason", "choice", "text"]
Guard = Literal["hook", "dialog"]
Decider = Literal["policy", "on-ask", "person"]
OnAsk = Literal["wait", "deny", "approve"]


class Option(TypedDict):
    """Options are numbered from 1, through the whole ask."""

    label: str
    description: str
    question: str  # an ask may put several questions at once
    multiple: bool  # its question takes more than one choice


class Ask(TypedDict):
    """A question.

    `kind` is `tool`, `plan`, `question`, `trust` (in a folder, or what comes with it), `auth` (a sign-in) or
    `network` (a host, for a sandbox). `text` has at most 4,000 characters. `command` is that of a shell tool, and
    `detail` is a diff, a plan or a tool's arguments. Each of those two is cut at about a million characters, and
    `whole` is false if any part may be missing. `takes` has the answers that roost can give.
    """

    id: str
    kind: str  # tool, plan, question, trust, auth or network
    text: str  # what is asked, in brief
    tool: str | None  # by the CLI's own name for it
    command: str | None  # of a shell tool
    detail: str | None  # a diff, a plan, or a tool's arguments
    options: list[Option]
    whole: bool  # false if any part was cut, or may have been
    takes: list[Reply]  # the answers that roost can give to it


class Answer(TypedDict):
    """Either `approve`, or `choices` and `text`."""

    ask: NotRequired[str | None]  # answer only if this is the id of the open question
    approve: NotRequired[bool | None]
    always: NotRequired[bool]  # allow the same command in this pane from now on
    reason: NotRequired[str | None]  # for a denial; the model is told it
    choices: NotRequired[list[str | int]]  # each is an option's number or label
    text: NotRequired[str | None]  # an answer in your own words


class Answered(TypedDict):
    ask: str  # the question's id
    text: str  # who answered it, and how
    allowed: str | None  # the id of what the answer allows from now on


class Allowed(TypedDict):
    """What a person has approved for good."""

    id: str
    kind: Literal["call", "host"]  # a call in this pane, or a host in its project's sandboxes
    text: str


class Restrictions(TypedDict):
    deny: NotRequired[list[str]]
    protect: NotRequired[list[str]]


class Ruling(TypedDict):
    """What the policy says of a command."""

    decision: Literal["allow", "deny", "ask"]
    rule: str | None
    why: Advice


class Decision(TypedDict):
    at: Time
    pane: PaneName
    command: str  # or another tool, with its files
    decision: Literal["allow", "deny"]
    by: Decider
    rule: str | None
