"""One rule against one command, or one path."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from roost.policy.shell import Command, Word, program


def allows(rule: str, command: Command) -> bool:
    """Word for word. A word that is not fixed is matched only by a `*`."""
    return _fits(shlex.split(rule), command, hopeful=False)


class Denial:
    """A rule to deny. It holds whatever the program's folder, and if it ends in `*`, wherever the options stand."""

    def __init__(self, rule: str) -> None:
        self.rule = rule
        name, *self._rest = shlex.split(rule)
        self._name = name.rpartition("/")[2]
        self._options = _options(self._rest)
        self._operands = [word for word in self._rest if not word.startswith("-")]

    def names(self, word: Word) -> bool:
        return fnmatchcase(program(word), self._name)

    def holds(self, command: Command) -> bool:
        return self.names(command[0]) and self._fits([Word(word.text) for word in command[1:]])

    def may_hold(self, command: Command) -> bool:
        """Whether it could, once the shell has filled in the words that are not fixed."""
        return self.names(command[0]) and self._fits(command[1:])

    def _fits(self, words: Command) -> bool:
        if self._name == "*":
            return _fits(["*", *self._rest], words, hopeful=True)
        if _fits(self._rest, words, hopeful=True):
            return True
        given = _options(word.text for word in words)
        has_options = self._options <= given or not all(word.fixed for word in words)
        return self._rest[-1:] == ["*"] and has_options and _fits(self._operands, words, hopeful=True, options=True)


def _options(words: Iterable[str]) -> set[str]:
    """`-rf` is `-r` and `-f`; a longer word, such as `-delete`, is one option."""
    found: set[str] = set()
    for word in words:
        if re.fullmatch(r"-[a-zA-Z]{1,4}", word):
            found.update(word[1:])
        elif word.startswith("-"):
            found.add(word)
    return found


def _fits(pattern: Sequence[str], words: Command, *, hopeful: bool, options: bool = False) -> bool:
    """With `hopeful`, a word that is not fixed may be any words. With `options`, those and their values are skipped."""

    def onward(places: set[int]) -> set[int]:
        for at, part in enumerate(pattern):
            if at in places and part == "*":
                places.add(at + 1)
        return places

    places, after_option = onward({0}), False
    for word in words:
        if not places:
            return False
        if hopeful and not word.fixed:
            places = set(range(min(places), len(pattern) + 1))
            continue
        skipped = options and (after_option or word.text.startswith("-"))
        after_option = word.text.startswith("-") and "=" not in word.text
        open_ = [at for at in places if at < len(pattern)]
        stay = places if skipped else {at for at in open_ if pattern[at] == "*"}
        places = onward(stay | {at + 1 for at in open_ if word.fixed and fnmatchcase(word.text, pattern[at])})
    return len(pattern) in places


class Protection:
    """A protected path, and all that is under it. One with no `/` is a name in any folder."""

    def __init__(self, rule: str, root: str, home: str) -> None:
        self.rule = rule
        pattern = rule.removesuffix("/**").rstrip("/")
        if "/" in pattern or pattern == "~" or rule.startswith("/"):
            whole = absolute(pattern or "/", root, home)
            self._patterns = [each.rstrip("/").split("/") for each in {whole, os.path.realpath(whole)}]
        else:
            self._patterns = [["**", pattern]]

    def covers(self, path: str, *, glob: bool = False) -> bool:
        """With `glob`, whether the shell could expand `path` to something that it covers."""
        return any(_leads_to(pattern, path.split("/"), glob) for pattern in self._patterns)


def absolute(path: str, folder: str, home: str) -> str:
    expanded = re.sub(r"^(?:~|\$HOME|\$\{HOME\})(?=/|$)", lambda _: home, path)
    return os.path.normpath(os.path.join(folder, expanded))


def _leads_to(pattern: Sequence[str], names: Sequence[str], glob: bool) -> bool:
    def same(name: str, part: str) -> bool:
        return fnmatchcase(name, part) or (glob and fnmatchcase(part, name) and (part[:1] == ".") == (name[:1] == "."))

    places = {0}
    for name in names:
        places |= {at + 1 for at in places if pattern[at] == "**"}
        if len(pattern) in places:
            return True
        stay = {at for at in places if pattern[at] == "**"}
        places = stay | {at + 1 for at in places - stay if same(name, pattern[at])}
        if len(pattern) in places:
            return True
    return False
