"""One rule to allow or deny, against one command."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from roost.policy import programs
from roost.policy.words import UNKNOWN, Command, Word, program

Test = Callable[[Word, str], bool]  # whether a word can stand for a word of the rule


def allows(rule: str, command: Command) -> bool:
    """Word for word. A word that is not fixed is matched only by a `*`."""
    return _fits(shlex.split(rule), command, lambda word, part: word.fixed and _is(word, part))


class Denial:
    """A rule to deny. It holds whatever the program's folder, and however the options are spelt and placed."""

    def __init__(self, rule: str) -> None:
        self.rule = rule
        name, *self._rest = shlex.split(rule)
        self._name = name.rpartition("/")[2].lower()
        self._options = programs.options_meant(self._rest)
        self._operands = [word for word in self._rest if not word.startswith("-")]

    def names(self, word: Word) -> bool:
        return fnmatchcase(program(word), self._name)

    def holds(self, command: Command) -> bool:
        return self.names(command[0]) and self._fits(command, _is, [word.text for word in command[1:]])

    def may_hold(self, command: Command, elsewhere: Sequence[str]) -> bool:
        """Whether it could, once the shell has filled in the words. `elsewhere` are all the words of the line.

        An unknown word may be any one word of the rule. But it is taken for options only if it stands where those
        do, or they are on the line: otherwise no file could be removed by a variable.
        """
        first, *rest = command
        if not (self.names(first) or any(_may_be(form.rpartition("/")[2], self._name) for form in _pieces(first))):
            return False
        given = [piece for word in command for piece in _pieces(word)]
        if any(UNKNOWN in word.forms for word in rest):
            given += elsewhere
        unknown = [word for word in rest[:-1] if word.splits and UNKNOWN in word.forms]
        if unknown or any(re.match(rf"-[\w-]*{UNKNOWN}", piece) for piece in given):
            given += self._options
        several = len(list(_pieces(first))) > 1
        return self._fits([first, *(command if several else rest)], _can_be, given)

    def is_open(self, command: Command) -> bool:
        """Whether it could, if each word that is not fixed became any words at all."""
        anything = [word if word.fixed else Word("", (UNKNOWN,) * len(self._rest)) for word in command]
        unfixed = not all(word.fixed for word in command)
        return unfixed and self.names(command[0]) and self._fits(anything, _can_be, self._options)

    def _fits(self, command: Command, test: Test, given: Sequence[str] | set[str]) -> bool:
        name, words = program(command[0]), command[1:]
        if self._name == "*":
            return _fits(["*", *self._rest], words, test)
        if not self._options and _fits(self._rest, words, test):
            return True
        if self._options and _fits(self._rest, words, _is):
            return True
        if not self._options <= programs.options_given(given, self._options):
            return False
        if self._rest[-1:] != ["*"] and programs.options_meant(word.text for word in words) - self._options:
            return False
        return _fits(self._operands, words, test, options_of=name)


def _is(word: Word, part: str) -> bool:
    return fnmatchcase(word.text, part)


def _can_be(word: Word, part: str) -> bool:
    return _is(word, part) or (not word.fixed and any(_may_be(piece, part) for piece in _pieces(word)))


def _may_be(form: str, part: str) -> bool:
    return fnmatchcase(form, part) or (form != "*" and fnmatchcase(part, form.replace(UNKNOWN, "*")))


def _pieces(word: Word) -> Iterator[str]:
    if word.fixed:
        yield word.text
    for form in word.forms:
        yield from form.split() if word.splits else [form]


def _fits(pattern: Sequence[str], words: Command, test: Test, options_of: str | None = None) -> bool:
    """Given the program's name in `options_of`, its options and their values are skipped."""

    def onward(places: set[int]) -> set[int]:
        for at, part in enumerate(pattern):
            if at in places and part == "*":
                places.add(at + 1)
        return places

    def step(places: set[int], word: Word) -> set[int]:
        open_ = [at for at in places if at < len(pattern)]
        stay = {at for at in open_ if pattern[at] == "*"}
        return onward(stay | {at + 1 for at in open_ if test(word, pattern[at])})

    places = onward({0})
    is_value: bool | None = False
    for word in words:
        if not places:
            return False
        is_option = options_of is not None and any(piece.startswith("-") for piece in _pieces(word))
        before = places
        places = step(places, word) if not is_value or "*" in pattern[:-1] else set()
        for _ in range(min(len(list(_pieces(word))), len(pattern)) - 1):  # it may become several words
            places |= step(places, word)
        if is_option or is_value is not False or (options_of and test is _can_be and UNKNOWN in word.forms):
            places |= before
        is_value = programs.takes_value(options_of, word.text) if options_of and is_option else False
    return len(pattern) in places
