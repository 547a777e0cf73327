"""A person's answer: checking it against the question that is open, and giving it."""

from collections.abc import Sequence

from roost import shapes
from roost.errors import Conflict, Invalid
from roost.panes.pane import Pane
from roost.panes.questions import answered
from roost.panes.questions.open_questions import Open
from roost.text import control_in, excerpt
from roost.vendor import Choice, Given

LONGEST = 10_000  # characters of a reason, or of an answer in words
COMMANDS = {"approve": "`roost approve`", "deny": "`roost deny`", "choice": "`roost answer`", "text": "`--text`"}


async def give(pane: Pane, answer: shapes.Answer, by: shapes.Decider = "person", device: str | None = None) -> None:
    """An answer with no id is for the question that was showing as it arrived, so of two that race, one wins."""
    wanted = _replies(answer)
    if not (answer.get("ask") or pane.row.ask):
        await pane.catch_up()
    meant = answer.get("ask") or (pane.row.ask and pane.row.ask["id"])

    async def work() -> None:
        live = await pane.running()
        questions, name = live.questions, pane.row.name
        if live.sandbox and (ask := live.sandbox.network.asked()) and ask["id"] == meant:
            if not wanted <= set(ask["takes"]):
                raise Conflict("It is a matter of yes or no.", "It takes `roost approve` or `roost deny`.")
            always, reason = "always" in wanted, answer.get("reason")
            return live.sandbox.network.answer(approve="approve" in wanted, always=always, reason=reason, device=device)
        asking = await questions.current()
        if not meant:
            raise Conflict(f"{name} is not asking anything.")
        if (found := asking and asking.known_as(meant)) is None:
            now = "now asks something else" if asking else "is not asking anything now"
            raise Conflict(answered.outcome(pane.row.answered, meant), f"{name} {now}.")
        given = _given(found, answer, wanted, name)
        if "always" not in wanted:
            return await questions.answer(found, given, by, device=device)
        before = pane.row.policy.get("always", [])
        questions.keep_approved([*before, found.call.subject])  # first, as the next call may be the same
        try:
            await questions.answer(found, given, by, found.call.subject, device)
        except Exception:
            questions.keep_approved(before)
            raise

    await pane.do(work)


def _replies(answer: shapes.Answer) -> set[str]:
    approve = answer.get("approve")
    wanted = {reply for reply in ("always", "reason", "text") if answer.get(reply)}
    wanted |= {"choice"} if answer.get("choices") else set()
    wanted |= set() if approve is None else {"approve" if approve else "deny"}
    if not (wanted and any(wanted <= each for each in ({"choice", "text"}, {"approve", "always"}, {"deny", "reason"}))):
        raise Invalid("An answer is `approve` with `always` or a `reason`, or else `choices` and `text`.")
    if wanted <= {"always", "reason"}:
        raise Invalid("The answer lacks `approve`.")
    words = answer.get("reason") or answer.get("text") or ""
    if words.isspace() or len(words) > LONGEST or control_in(words):
        raise Invalid(f"A reason or a text has 1 to {LONGEST:,} characters, and no control characters.")
    return wanted


def _given(found: Open, answer: shapes.Answer, wanted: set[str], name: str) -> Given:
    takes = found.shape["takes"]
    if "always" in wanted and "approve" in takes and "always" not in takes:
        raise Conflict("No rule can be made from this question, as it is not a call seen whole.", "Approve it once.")
    if not wanted <= set(takes):
        others = " or ".join(COMMANDS[each] for each in takes if each in COMMANDS)
        fix = f"It takes {others}, or an answer in" if others else "Answer it in"
        why = "It is not a matter of yes or no." if "choice" in takes else "roost knows no safe keys for that answer."
        raise Conflict(why, f"{fix} `roost attach {name}`.", actions=["screen"])
    if found.note and wanted <= {"choice", "text"}:
        return Given(True, chosen=chosen(found.note.request.choices, answer.get("choices", []), answer.get("text")))
    return Given("approve" in wanted, answer.get("reason"))


def chosen(questions: Sequence[Choice], choices: Sequence[str | int], text: str | None) -> list[list[str]]:
    """The labels picked for each question. `text` answers the first question that has none, or joins a multiple one."""
    options = [(at, label) for at, question in enumerate(questions) for label, _ in question.options]
    picked: list[list[str]] = [[] for _ in questions]
    for choice in choices:
        numbered = [option for number, option in enumerate(options, 1) if str(number) == str(choice)]
        labelled = [option for option in options if option[1].casefold() == str(choice).casefold()]
        if not (found := numbered or labelled):
            listed = ", ".join(f"{number} {excerpt(label, 40)}" for number, (_, label) in enumerate(options, 1))
            raise Invalid(
                f"'{excerpt(str(choice), 80)}' is not an option.", f"They are: {listed}. --text is for others."
            )
        at, label = next((option for option in found if not picked[option[0]]), found[0])
        picked[at] += [] if label in picked[at] else [label]
    if text:
        room = [each for each in picked if not each] or [picked[at] for at, q in enumerate(questions) if q.multiple]
        (room or picked)[0].append(text)
    for question, labels in zip(questions, picked, strict=True):
        if not labels or (labels[1:] and not question.multiple):
            need = "takes only one answer" if labels else "has no answer"
            raise Invalid(f"'{excerpt(question.question, 80)}' {need}.", "Answer every question, all at once.")
    return picked
