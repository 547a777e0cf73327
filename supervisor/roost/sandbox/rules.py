"""What a program may touch, as plain values. Each engine is given the same ones."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from roost.sandbox.plan import Network

Access = Literal[
    "read",
    "write",
    "hidden",  # empty, and stays so
    "private",  # empty at first; what is written there goes with the sandbox
    "copy",  # a file as it is now, which may be changed in the same way
    "text",  # a file that holds `value`
    "cache",  # what is written there is kept for the project's sandboxes alone; `value` is the variable that moves it
    "link",  # a symbolic link to `value`
]
MOST_LINKS = 40


@dataclass(frozen=True)
class PathRule:
    path: str
    access: Access
    value: str = ""  # for `read` and `write`: the folder to show there, if it is another

    @property
    def source(self) -> str:
        return self.value or self.path


@dataclass(frozen=True)
class Rules:
    """Nothing is there but `paths`, of which the deepest counts."""

    paths: Sequence[PathRule]
    folder: str  # where the program starts
    network: Network | None  # None keeps the machine's
    slots: str | None = None  # where the project's caches are kept
    placeholders: Sequence[str] = ()  # read-only folders that must be made first, or the program could make them
    dropped: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    socket: str | None = None
    helpers: Mapping[str, list[str]] = field(default_factory=dict)


def no_network() -> Network:
    return Network(hosts=[], models=[], unneeded=[], ports=[], serves=[], questions=None)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def governing(path: str, rules: Iterable[PathRule]) -> PathRule | None:
    return max((rule for rule in rules if is_within(path, rule.path)), key=lambda rule: len(rule.path), default=None)


def trail(path: str) -> tuple[list[PathRule], str]:
    """The links that a path passes through, and where it ends."""
    links: list[PathRule] = []
    reached, ahead = "/", path.split("/")
    while ahead and len(links) < MOST_LINKS:
        step = os.path.normpath(os.path.join(reached, ahead.pop(0)))
        if os.path.islink(step):
            links.append(PathRule(step, "link", target := os.readlink(step)))
            reached, ahead = "/" if os.path.isabs(target) else reached, [*target.split("/"), *ahead]
        else:
            reached = step
    return links, reached


def settled(wanted: Sequence[PathRule], to_make: Sequence[str] = ()) -> list[PathRule]:
    """The rules for real paths that exist, with the links that lead to them, each after the folders that hold it.

    Of two for one path, the later counts. A link that an earlier program could have made is not followed out.
    """
    writable = [os.path.realpath(rule.path) for rule in wanted if rule.access == "write" and not rule.value]
    by_path: dict[str, PathRule] = {}
    for rule in dict.fromkeys(reversed(wanted)):
        links, real = trail(rule.path)
        if any(is_within(link.path, each) and not is_within(real, each) for link in links for each in writable):
            continue
        if rule.access in ("copy", "text", "link"):  # it takes the place of a link
            links, folder = trail(os.path.dirname(rule.path))
            real = os.path.join(folder, os.path.basename(rule.path))
        if rule.access in ("read", "write") and not (os.path.exists(rule.source) or rule.path in to_make):
            continue
        for each in (replace(rule, path=real), *links):
            by_path.setdefault(each.path, each)
    kept: dict[str, PathRule] = {}
    for path in sorted(by_path):
        above = os.path.dirname(path)
        while above != "/" and above not in kept:
            above = os.path.dirname(above)
        if path in to_make or _adds_to(by_path[path], kept.get(above)):
            kept[path] = by_path[path]
    return list(kept.values())


def _adds_to(rule: PathRule, above: PathRule | None) -> bool:
    if above is None or above.access in ("hidden", "private"):
        return rule.access != "hidden" or os.path.isdir(rule.path)
    if rule.access in ("link", "copy") or (rule.access == above.access == "read" and not rule.value):
        return False  # the real one is there
    if rule.access == "cache":
        return above.access == "read" and os.path.isdir(rule.path)
    return rule.access in ("read", "write") or os.path.exists(rule.path)
