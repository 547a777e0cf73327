"""What a policy says of one tool call."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from roost.policy.call import ToolUse

if TYPE_CHECKING:
    from roost.policy.named import Named
    from roost.policy.shell import Line

LISTS = ("allow", "deny", "protect", "always", "project_protect", "project_roots")
OWN_FILES = "roost's own files"


class Policy(NamedTuple):
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()
    protect: Sequence[str] = ()
    always: Sequence[str] = ()  # the subjects of calls that a person has approved for good
    project_protect: Sequence[str] = ()
    project_roots: Sequence[str] = ()  # where those begin: the pane's checkout, and the main one
    root: str = "/"  # the pane's folder, where any other relative path begins
    home: str = "/"
    own: Sequence[str] = ()  # roost's own files and folders, which are protected whatever the rules
    lent: Sequence[str] = ()  # the folders within those that are for agents

    @property
    def forbids(self) -> bool:
        """Whether the user or the project has ruled anything out."""
        return bool(self.deny or self.protect or self.project_protect)

    def adding(self, rules: Mapping[str, Sequence[str]]) -> "Policy":
        both: dict[str, Any] = {kind: [*dict.fromkeys([*getattr(self, kind), *rules.get(kind, ())])] for kind in LISTS}
        return self._replace(**both)


class Verdict(NamedTuple):
    decision: Literal["allow", "deny", "ask"]
    rule: str | None = None
    why: str = "No rule allows it."
    doubt: bool = False  # it might be forbidden, so only a person may approve it


def decide(policy: Policy, call: ToolUse) -> Verdict:
    from roost.policy.named import Named
    from roost.policy.shell import Line

    line = None if call.command is None else Line(call.command)
    named = Named(call, line, policy.root, policy.home)
    objections = [*(_denied(policy, line) if line else ()), *_protected(policy, named)]
    if denial := next((each for each in objections if each.decision == "deny"), None):
        return denial
    if not call.whole:  # of a file's tool, the path is all that a rule could object to
        unseen = policy.forbids and (line is not None or not call.paths)
        return Verdict("ask", why="It was not seen whole.", doubt=unseen or bool(objections))
    if line and not line.understood:
        return Verdict("ask", why="It is too long or too intricate to be checked.", doubt=policy.forbids)
    if call.subject in policy.always and (line or call.arguments):
        return Verdict("allow", call.subject, "A person has approved it for this pane.")
    if objections:
        return objections[0]
    return _allowed(policy, line) if line else Verdict("ask")


def _denied(policy: Policy, line: "Line") -> list[Verdict]:
    from roost.policy.commands import Denial

    found = []
    elsewhere = [piece for word in line.words for piece in word.text.split() if piece.startswith("-")]
    for denial in map(Denial, policy.deny):
        if any(denial.holds(command) for command in line.run):
            found.append(Verdict("deny", denial.rule, f"roost's policy denies `{denial.rule}`."))
        elif any(denial.may_hold(command, elsewhere) for command in line.suspects(denial.names)):
            found.append(Verdict("ask", denial.rule, f"It might run `{denial.rule}`, which is denied.", doubt=True))
    return found


def _protected(policy: Policy, named: "Named") -> list[Verdict]:
    from roost.policy.protection import Protection

    found = []
    if any(_within(path, policy.own) and not _within(path, policy.lent) for path in named.paths):
        found.append(Verdict("deny", OWN_FILES, f"roost's policy protects {OWN_FILES}."))
    protections = [Protection(rule, [policy.root], policy.home) for rule in policy.protect]
    protections += [Protection(rule, policy.project_roots, policy.home) for rule in policy.project_protect]
    for each in protections:
        if any(map(each.covers, named.paths)) or any(map(each.is_sought_by, named.globs)):
            found.append(Verdict("deny", each.rule, f"roost's policy protects `{each.rule}`."))
        elif named.unknown or any(map(each.is_sought_by, named.guesses)):
            why = f"It might name `{each.rule}`, which is protected. Write out the names of its files."
            found.append(Verdict("ask", each.rule, why, doubt=True))
    return found


def _within(path: str, folders: Sequence[str]) -> bool:
    return any(f"{path}/".lower().startswith(os.path.join(folder, "").lower()) for folder in folders)


def _allowed(policy: Policy, line: "Line") -> Verdict:
    from roost.policy.commands import Denial, allows
    from roost.policy.words import UNKNOWN

    rules = []
    for command in line.written:
        if (rule := next((rule for rule in policy.allow if allows(rule, command)), None)) is None:
            return Verdict("ask", why=f"No rule allows `{' '.join(word.text for word in command)[:200]}`.")
        rules.append(rule)
    if not (rules and line.plain):
        return Verdict("ask", why="It does more than run commands that can be read, such as write to a file.")
    open_path = (policy.protect or policy.project_protect) and any(UNKNOWN in "".join(w.forms) for w in line.words)
    if open_path or any(denial.is_open(command) for denial in map(Denial, policy.deny) for command in line.run):
        return Verdict("ask", why="A part of it is known only as it runs.")
    return Verdict("allow", ", ".join(dict.fromkeys(rules)), "Every command in it is allowed.")
