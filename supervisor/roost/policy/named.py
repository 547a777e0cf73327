"""The files that a tool call names."""

import os
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from roost.policy import programs
from roost.policy.call import ToolUse, patched
from roost.policy.protection import MAGIC, absolute, literal
from roost.policy.shell import Line
from roost.policy.words import UNKNOWN, Word, program, without_braces

LONGEST_PATH = 4096
FOLDERS = 8  # that a line's `cd`s are followed into
MOST_MATCHES = 2000  # of one glob on the disk
DIFFED = re.compile(r"^(?:\+\+\+|---) (?:[ab]/)?([^\t\n]+)", re.MULTILINE)


class Named:
    """All are absolute, and are there once for each folder that the call may be in."""

    def __init__(self, call: ToolUse, line: Line | None, root: str, home: str) -> None:
        self.paths: set[str] = set()  # with where their links lead, and what the shell's globs match now
        self.globs: set[str] = set()
        self.guesses: set[str] = set()  # globs, in which a `*` stands for what is only known as the line runs
        self.unknown: str | None = None  # a word that names a file to be read, and gives nothing of it away
        self._home = home
        self._folders = _folders(call, line, root, home)
        for path in call.paths:
            self._add(path)
            for glob in without_braces([path]) if re.search(r"[*?\[{]", path) else ():
                self._add(*re.split(r"[,\s]+", glob))
        if line:
            self._read(call.command or "", line)
        self.paths |= {os.path.realpath(path) for path in self.paths}

    def _read(self, text: str, line: Line) -> None:
        for word in line.loose:
            self._add_word(word)
        for command, heard in line.own:
            for word in programs.possible_files(command, heard=heard or line.indirect):
                self._add_word(word)
                if program(command[0]) in programs.READERS and any(_hides_name(form) for form in word.forms):
                    self.unknown = word.text
        for command in line.run:
            if (name := program(command[0])) in ("apply_patch", "applypatch"):
                self._add(*patched(text))
            elif name == "patch" or (name == "git" and any(word.text == "apply" for word in command)):
                self._add(*DIFFED.findall(text))

    def _add_word(self, word: Word) -> None:
        attached = [word.text[2:]] if re.match(r"-[a-zA-Z]\W", word.text) else []
        for text in word.forms or without_braces([word.text]):
            self._add(text, *re.split(r"[=:@]", text), *attached)
        for form in word.forms:
            if UNKNOWN not in form and MAGIC.search(form):
                for folder in self._folders:
                    self.paths.update(_matches(absolute(form, literal(folder), literal(self._home))))

    def _add(self, *names: str) -> None:
        for name in names:
            if not 0 < len(name) < LONGEST_PATH or re.search(r"[\n\ud800-\udfff]", name):
                continue
            glob = name.replace(UNKNOWN, "*")
            for folder in self._folders:
                self.paths.add(absolute(name.replace(UNKNOWN, "$"), folder, self._home))
                if MAGIC.search(glob):
                    whole = absolute(glob, literal(folder), literal(self._home))
                    (self.guesses if UNKNOWN in name else self.globs).add(whole)


def _folders(call: ToolUse, line: Line | None, root: str, home: str) -> list[str]:
    folders = [absolute(call.cwd or root, root, home)]
    folders += [absolute(folder, folders[0], home) for folder in call.folders]
    for command in line.run if line else ():
        if command[0].text in ("cd", "pushd"):
            moves = [command[-1]] if command[1:] else [Word("~")]
        elif program(command[0]) in ("git", "env", "make", "tar"):
            moves = [word for option, word in pairwise(command) if option.text == "-C"]
        else:
            moves = []
        for word in moves[: max(FOLDERS - len(folders), 0)]:
            folders.append(absolute(word.forms[0] if word.forms else word.text, folders[-1], home))
    return [re.sub(r"[\0\ud800-\udfff]", "$", folder) for folder in dict.fromkeys(folders)]


def _hides_name(form: str) -> bool:
    return set(form.rpartition("/")[2]) == {UNKNOWN}


def _matches(pattern: str) -> Iterator[str]:
    import glob

    return islice(glob.iglob(pattern), MOST_MATCHES)
