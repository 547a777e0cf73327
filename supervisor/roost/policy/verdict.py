"""What a policy says of one tool call."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from roost.policy.shell import Line

PATH_KEY = re.compile(r"(?i)path|file(?!_?(text|content))|dir|folder|uri|glob|include|source|destination|target|cwd")
PATCHED = re.compile(r"^\*\*\* (?:\w+ File|Move to): (.+)$", re.MULTILINE)
LONGEST_PATH = 4096
FOLDERS = 8  # that a line's `cd`s are followed into


class Policy(NamedTuple):
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()
    protect: Sequence[str] = ()
    always: Sequence[str] = ()  # the subjects of calls that a person has approved for good
    root: str = "/"  # where a relative protected path begins
    home: str = "/"

    @property
    def forbids(self) -> bool:
        return bool(self.deny or self.protect)

    def adding(self, rules: Mapping[str, Sequence[str]]) -> "Policy":
        allow, deny, protect, always = (
            [*dict.fromkeys([*getattr(self, kind), *rules.get(kind, ())])] for kind in self._fields[:4]
        )
        return self._replace(allow=allow, deny=deny, protect=protect, always=always)


class ToolUse(NamedTuple):
    tool: str
    command: str | None = None  # of a shell tool
    arguments: object = None
    cwd: str | None = None
    whole: bool = True

    @property
    def paths(self) -> list[str]:
        return list(_paths(self.arguments))

    @property
    def subject(self) -> str:
        """The call in brief: its command, or its tool with the files or the arguments."""
        if self.command is not None:
            return self.command
        given = " ".join(self.paths) or (json.dumps(self.arguments, ensure_ascii=False) if self.arguments else "")
        return f"{self.tool} {given}".strip()


class Verdict(NamedTuple):
    decision: Literal["allow", "deny", "ask"]
    rule: str | None = None
    why: str = "No rule allows it."
    doubt: bool = False  # it could not be checked against what is forbidden, so only a person may approve it


def decide(policy: Policy, call: ToolUse) -> Verdict:
    if not (policy.forbids or policy.allow or policy.always):
        return Verdict("ask")
    from roost.policy.shell import Line

    line = None if call.command is None else Line(call.command)
    forbidden = _denied(policy, line) if line else None
    if not (forbidden and forbidden.decision == "deny"):
        forbidden = _protected(policy, call, line) or forbidden
    if forbidden and forbidden.decision == "deny":
        return forbidden
    if not call.whole:
        return Verdict("ask", why="It was not seen whole.", doubt=policy.forbids)
    if line and not line.understood:
        return Verdict("ask", why="It is too long or too intricate to be checked.", doubt=policy.forbids)
    if call.subject in policy.always and (line or call.arguments):
        return Verdict("allow", call.subject, "A person has approved it for this pane.")
    return forbidden or (_allowed(policy, line) if line else Verdict("ask"))


def _denied(policy: Policy, line: "Line") -> Verdict | None:
    from roost.policy.patterns import Denial
    from roost.policy.shell import WRAPPED

    denials = [Denial(rule) for rule in policy.deny]
    for denial in denials:
        if any(denial.holds(command) for command in line.run):
            return Verdict("deny", denial.rule, f"roost's policy denies `{denial.rule}`.")
    # Any program may be a wrapper that roost does not know.
    for denial in denials:
        for command in (*line.written, *(each for each in line.run if not each[-1].text)):
            starts = [at for at, word in enumerate(command) if denial.names(word)]
            if len(starts) > WRAPPED or any(denial.may_hold(command[at:]) for at in starts):
                return Verdict("ask", denial.rule, f"It might run `{denial.rule}`, which is denied.")
    return None


def _protected(policy: Policy, call: ToolUse, line: "Line | None") -> Verdict | None:
    if not policy.protect:
        return None
    from roost.policy.patterns import Protection, absolute

    folders, words = [call.cwd or policy.root], line.words if line else []
    for command in line.run if line else ():
        if command[0].text in ("cd", "pushd") and len(folders) < FOLDERS:
            folders.append(absolute(command[-1].text if command[1:] else "~", folders[-1], policy.home))
    named = {*call.paths, *(part for word in words for part in (word.text, *re.split(r"[=:@]", word.text)))}
    sound = {name for name in named if 0 < len(name) < LONGEST_PATH and not re.search(r"[\0\n\ud800-\udfff]", name)}
    paths = {absolute(name, folder, policy.home) for name in sound for folder in folders}
    paths |= {os.path.realpath(path) for path in paths}
    protections = [Protection(rule, policy.root, policy.home) for rule in policy.protect]
    for protection in protections:
        if any(protection.covers(path) for path in paths):
            return Verdict("deny", protection.rule, f"roost's policy protects `{protection.rule}`.")
    for protection in protections:
        for text in {word.text for word in words if not word.fixed}:
            globbed = (absolute(text, folder, policy.home) for folder in folders)
            if re.search(r"[$`{]", text) or any(protection.covers(path, glob=True) for path in globbed):
                return Verdict("ask", protection.rule, f"It might name `{protection.rule}`, which is protected.")
    return None


def _allowed(policy: Policy, line: "Line") -> Verdict:
    from roost.policy.patterns import allows

    rules = []
    for command in line.written:
        if (rule := next((rule for rule in policy.allow if allows(rule, command)), None)) is None:
            return Verdict("ask", why=f"No rule allows `{' '.join(word.text for word in command)[:200]}`.")
        rules.append(rule)
    if not (rules and line.plain):
        return Verdict("ask", why="It does more than run commands that can be read, such as write to a file.")
    return Verdict("allow", ", ".join(dict.fromkeys(rules)), "Every command in it is allowed.")


def _paths(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _paths(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _paths(each, key)
    elif isinstance(value, str) and value.lstrip().startswith("*** Begin Patch"):
        yield from (path.strip() for path in PATCHED.findall(value))
    elif isinstance(value, str) and PATH_KEY.search(key):
        yield value.removeprefix("file://").removeprefix("@")
