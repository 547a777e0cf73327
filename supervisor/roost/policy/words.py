"""A word of a command, and what the shell may make of it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from tree_sitter import Node

UNKNOWN = "\0"  # in a form: a part that the line does not give away, such as a command's output
MOST_FORMS = 64
LONGEST_FORM = 4096  # characters of a variable's value
BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")


class Word(NamedTuple):
    text: str  # without its quotes
    forms: tuple[str, ...] = ()  # what the shell may make of `$X`, `{a,b}` or `*.py`. Each may be a glob
    splits: bool = False  # it is an expansion with no quotes, so it may become several words

    @property
    def fixed(self) -> bool:
        return not self.forms


Command = list[Word]
Variables = Mapping[str, Sequence[str]]  # the forms of each one that the line has set


def program(word: Word) -> str:
    """In lower case, as some disks ignore case."""
    return word.text.rpartition("/")[2].lower()


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def words_of(nodes: Sequence[Node], variables: Variables) -> Command:
    """Nodes that touch are one word to a shell, though the grammar may part them."""
    groups: list[list[Word]] = []
    for at, node in enumerate(nodes):
        if not (at and nodes[at - 1].end_byte == node.start_byte):
            groups.append([])
        groups[-1].append(_word(node, variables))
    return [word._replace(forms=without_braces(word.forms)) for word in map(_joined, groups)]


def without_braces(forms: Iterable[str]) -> tuple[str, ...]:
    """`a{b,c}` is `ab` and `ac`."""
    left, done = list(forms), list[str]()
    while left and len(left) + len(done) < MOST_FORMS:
        if found := BRACES.search(form := left.pop()):
            left += [form[: found.start()] + each + form[found.end() :] for each in found[1].split(",")]
        else:
            done.append(form)
    return (*reversed(done), *left)


def _joined(parts: Sequence[Word]) -> Word:
    if len(parts) == 1:
        return parts[0]
    text = "".join(part.text for part in parts)
    if all(part.fixed for part in parts):
        return Word(text)
    forms = product(*(part.forms or (part.text,) for part in parts))
    return Word(text, tuple(map("".join, islice(forms, MOST_FORMS))))


def _word(node: Node, variables: Variables) -> Word:
    text = text_of(node)
    match node.type:
        case "word" | "number" | "variable_name" | "=":
            plain, special = re.sub(r"\\(.)", r"\1", text), re.search(r"[*?\[{]", re.sub(r"\\.", "", text))
            return Word(plain, (plain,) if special else ())
        case "raw_string":
            return Word(text[1:-1])
        case "ansi_c_string":
            plain = text[2:-1].encode().decode("unicode_escape", errors="replace")
            return Word(plain, (plain,) if "\\" in text else ())
        case "string":
            plain = _unescaped(text[1:-1])
            if all(each.type == "string_content" for each in node.named_children):
                return Word(plain)
            return Word(plain, _joined([_word(each, variables) for each in node.named_children]).forms)
        case "string_content":
            return Word(_unescaped(text))
        case "command_name" | "concatenation" | "variable_assignment":
            return _joined([_word(each, variables) for each in node.children])
    named = re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", text.strip())
    forms = variables.get(named[1] or named[2]) if named else None
    kept = [form if len(form) < LONGEST_FORM else UNKNOWN for form in (forms or [UNKNOWN])[-MOST_FORMS:]]
    return Word(text, tuple(dict.fromkeys(kept)), splits=node.type in EXPANSIONS)


def _unescaped(text: str) -> str:
    return re.sub(r'\\([$`"\\])', r"\1", text)
