"""What roost knows of common programs' arguments. Of any other program it assumes the worst."""

import re
from collections.abc import Iterable, Iterator

from roost.policy.words import Command, Word, program

PRINTERS = {"echo", "printf"}
# These run none of their arguments.
INERT = PRINTERS | {"grep", "egrep", "fgrep", "rg", "man", "which", "type", "help", "ls", "cat", "test", "touch"}
# Their first argument is a command of their own, as in `git rm`.
SUBCOMMANDS = {"git", "hg", "svn", "docker", "podman", "npm", "pnpm", "cargo", "brew", "gsutil"}
# These show or copy the files that they are given.
READERS = {
    *("cat", "tac", "head", "tail", "less", "more", "nl", "bat", "grep", "egrep", "fgrep", "rg", "sed", "awk", "cut"),
    *("sort", "strings", "od", "xxd", "hexdump", "base64", "diff", "cp", "mv", "scp", "tee", "source", "."),
}
# The first operand of each is a pattern or a script, unless an option with one of these letters gives that.
SCRIPTED = {"grep": "ef", "egrep": "ef", "fgrep": "ef", "rg": "ef", "sed": "ef", "awk": "fe", "jq": "f"}
SCRIPT_OPTION = re.compile(r"--(reg|fil|exp|from|source)")
COUNTED = re.compile(r"-[ABCmgt]")  # options of grep and rg that take a value
EXCLUDING = re.compile(r"--(exclude|exclude-dir|ignore|ignore-glob|ignore-pattern|ignore-dir)(=.*)?", re.DOTALL)
MESSAGE = re.compile(r"-[a-z]*m|--(message|title|body|grep)")
GIT_VALUES = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")
SYNONYMS = {
    "-R": "-r",
    "--recursive": "-r",
    "--force": "-f",
    "--delete": "-d",
    "--all": "-a",
    "--yes": "-y",
    "--in-place": "-i",
    "--global": "-g",
}


def takes_value(name: str, option: str) -> bool | None:
    """Whether the word after an option that stands before a subcommand is its value. None if that is not known."""
    if "=" in option or option.startswith("--no-"):
        return False
    return option in GIT_VALUES if name == "git" else None


def options_meant(words: Iterable[str]) -> set[str]:
    """Those of a rule. `-rf` is `-r` and `-f`; a longer word, such as `-delete`, is one option."""
    found: list[str] = []
    for word in words:
        if re.fullmatch(r"-[a-zA-Z]{1,4}", word):
            found += [f"-{letter}" for letter in word[1:]]
        elif word.startswith("-"):
            found.append(word)
    return {SYNONYMS.get(option, option) for option in found}


def options_given(words: Iterable[str], meant: Iterable[str]) -> set[str]:
    """All that a command's words may stand for. Many programs take the start of a long option for the whole."""
    found, long = list[str](), [*SYNONYMS, *meant]
    for word in words:
        if word.startswith("--") and (name := word.partition("=")[0])[2:]:
            found += [word, *(option for option in long if option.startswith(name))]
        elif word.startswith("-"):
            found += [word, *(f"-{letter}" for letter in word[1:] if word[1:].isalpha())]
    return {SYNONYMS.get(option, option) for option in found}


def possible_files(command: Command, *, heard: bool) -> Iterator[Word]:
    """Its words, less those known not to name a file to open. It is `heard` if its output may become arguments."""
    name, texts = program(command[0]), [word.text for word in command]
    if not heard and (name in (*PRINTERS, "test") or (name == "git" and texts[1:2] == ["check-ignore"])):
        return
    script, has_message = _script_at(name, texts), name == "gh" or (name == "git" and "commit" in texts)
    for at, word in enumerate(command):
        before = texts[max(at - 2, 0) : at]
        excluded = EXCLUDING.fullmatch(word.text) or (at and _is_bare(EXCLUDING, before[-1]))
        negated = name == "find" and (before[:1] in (["!"], ["-not"]) or texts[at + 1 : at + 2] == ["-prune"])
        if not (at == script or excluded or negated or (has_message and at and MESSAGE.fullmatch(before[-1]))):
            yield word


def _is_bare(option: re.Pattern[str], text: str) -> bool:
    return "=" not in text and option.fullmatch(text) is not None


def _script_at(name: str, texts: list[str]) -> int | None:
    if (letters := SCRIPTED.get(name)) is None:
        return None
    if any(SCRIPT_OPTION.match(text) or re.match(rf"-[a-zA-Z0-9]*[{letters}]", text) for text in texts[1:]):
        return None
    searches = name.endswith(("grep", "rg"))
    for at, text in enumerate(texts[1:], 1):
        is_value = _is_bare(EXCLUDING, texts[at - 1]) or (searches and COUNTED.fullmatch(texts[at - 1]))
        is_value = is_value or texts[at - 1] in ("--include", "--glob", "--iglob")
        if not (text.startswith("-") or is_value):
            return at
    return None
