"""One protected path, against one path or one glob."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from unicodedata import normalize

MAGIC = re.compile(r"[*?\[]")


class Protection:
    """A protected path, and all that is under it. One with no `/` is a name in any folder.

    Case is ignored, as it is by some disks.
    """

    def __init__(self, rule: str, roots: Iterable[str], home: str) -> None:
        self.rule = rule
        pattern = rule.removesuffix("/**").rstrip("/")
        if "/" in pattern or pattern == "~" or rule.startswith("/"):
            wholes = {absolute(pattern or "/", literal(root), literal(home)) for root in roots}
            wholes |= {os.path.realpath(whole) for whole in wholes}
            self._patterns = [names_in(whole.rstrip("/")) for whole in wholes]
        else:
            self._patterns = [["**", *names_in(pattern)]]

    def covers(self, path: str) -> bool:
        return any(_leads_to(pattern, names_in(path), fnmatchcase, fnmatchcase) for pattern in self._patterns)

    def is_sought_by(self, glob: str) -> bool:
        """Whether a glob spells out some of the protected name, as `.en*` does. `*` and `*.json` do not."""
        return any(_leads_to(pattern, names_in(glob), _meets, _seeks) for pattern in self._patterns)


def absolute(path: str, folder: str, home: str) -> str:
    expanded = re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: home, path)
    return os.path.normpath(os.path.join(folder, expanded))


def literal(path: str) -> str:
    """A glob for that path alone."""
    return MAGIC.sub(r"[\g<0>]", path)


def names_in(path: str) -> list[str]:
    return normalize("NFC", path).lower().split("/")


def _meets(glob: str, part: str) -> bool:
    return glob == part or fnmatchcase(glob, part) or fnmatchcase(part, glob)


def _seeks(glob: str, part: str) -> bool:
    spelt = re.sub(r"\[[^]]*]|[*?]", "", glob).removesuffix(os.path.splitext(part)[1])
    return fnmatchcase(glob, part) or (len(spelt) > 1 and fnmatchcase(part, glob))


def _leads_to(
    pattern: Sequence[str], names: Sequence[str], same: Callable[[str, str], bool], last: Callable[[str, str], bool]
) -> bool:
    """`last` compares a name with the pattern's last part, and `same` with the others."""
    places = {0}
    for name in names:
        places |= {at + 1 for at in places if pattern[at] == "**"}
        if len(pattern) in places:
            return True
        stay = {at for at in places if pattern[at] == "**"}
        onward = {at + 1 for at in places - stay if (same if pattern[at + 1 :] else last)(name, pattern[at])}
        if name == "**":
            onward |= set(range(min(places, default=len(pattern)), len(pattern)))
        if len(pattern) in (places := stay | onward):
            return True
    return False
