"""Every command that a line of shell would run, as far as reading it can tell."""

import re
from collections.abc import Iterator
from importlib.machinery import ExtensionFileLoader, PathFinder
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

LONGEST = 200_000  # characters, counting each nested script again
DEEPEST = 12  # scripts within scripts
WRAPPED = 200  # words of a wrapper among which to look for its command

SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "source", "."}
EVALUATORS = SHELLS | {"eval", "su", "ssh", "watch", "trap", "alias", "flock", "script", "parallel", "env"}
WRAPPERS = {
    *("env", "sudo", "doas", "xargs", "nohup", "time", "nice", "ionice", "timeout", "command", "exec", "builtin"),
    *("stdbuf", "setsid", "watch", "find", "parallel", "busybox", "flock", "chroot", "strace", "ssh", "coproc", "eval"),
}
# What a line may consist of, besides words, and still be allowed by rules on its commands.
PLAIN = {
    *("program", "list", "pipeline", "subshell", "compound_statement", "negated_command", "comment", "command"),
    *("command_name", "redirected_statement", "file_redirect", "file_descriptor", "herestring_redirect"),
    *("heredoc_redirect", "heredoc_start", "heredoc_body", "heredoc_content", "heredoc_end", "command_substitution"),
    *("word", "number", "string", "string_content", "raw_string", "ansi_c_string", "concatenation"),
    *("simple_expansion", "expansion", "variable_name", "special_variable_name", "process_substitution"),
}
SUBSTITUTED = re.compile(r"`((?:\\.|[^`\\])*)`|\$\(([^()]*)\)", re.DOTALL)


def _grammar() -> Language:
    """Only its compiled part is loaded: the package's own imports would be a third of the hook's time."""
    package = PathFinder.find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if not (spec and isinstance(spec.loader, ExtensionFileLoader)):
        raise ImportError("tree-sitter-bash is not installed")
    spec.loader.exec_module(binding := spec.loader.create_module(spec))
    return Language(binding.language())


BASH = _grammar()


class Word(NamedTuple):
    text: str  # without its quotes
    fixed: bool = True  # false if the shell would make something else of it, as of `$X` or `*.py`


Command = list[Word]


class Line:
    def __init__(self, text: str) -> None:
        self.written: list[Command] = []  # each with the variables that are set before it
        self.run: list[Command] = []  # those without their variables, and whatever a wrapper such as `sudo` may run
        self.words: list[Word] = []
        self.plain = True  # it does nothing but run `written`: it sets no variable and writes to no file
        self.understood = True
        self._room, self._inputs = LONGEST, list[str]()
        self._parser = Parser(BASH)
        self._read(text, 0)

    def _read(self, script: str, depth: int) -> None:
        self._room -= len(script) + 10
        if self._room < 0 or depth > DEEPEST:
            self.understood = False
            return
        if "\\\n" in script:  # the grammar splits a word at a continued line, and a shell joins it
            self._read(script.replace("\\\n", ""), depth + 1)
        root = self._parser.parse(script.encode(errors="replace")).root_node
        self.understood &= not root.has_error
        self.plain &= not re.search(r"[^\S \t\n]|\x00", script)
        commands: list[tuple[Command, Command]] = []
        for node in _walk(root):
            self.plain &= node.type in PLAIN or _is_prefix(node)
            self._take(node, commands, depth)
        for variables, words in commands:
            self.written.append(variables + words)
            self._unwrap(words, depth)

    def _take(self, node: Node, commands: list[tuple[Command, Command]], depth: int) -> None:
        match node.type:
            case "command":
                parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
                commands.append(([_word(each) for each in node.children if _is_prefix(each)], _words(parts)))
                self.words += commands[-1][1]
            case "file_redirect" | "heredoc_redirect":
                targets = _words(node.children_by_field_name("destination"))
                # The grammar gives a redirection the arguments that follow it.
                further = targets[1:] + _words(node.children_by_field_name("argument"))
                self.words += targets + further
                if further and commands:
                    commands[-1][1].extend(further)
                self.plain &= not further and not (targets and _writes(node, targets[0]))
            case "variable_assignment" | "for_statement":
                self.words += _words(node.children_by_field_name("value"))
            case "herestring_redirect":
                self._inputs += [word.text for word in _words(node.named_children)]
            case "heredoc_body":
                self._inputs.append(_text(node))
                opening = node.parent and next(each for each in node.parent.children if each.type == "heredoc_start")
                if not (opening and re.search(r"""['"\\]""", _text(opening))):
                    self._read_substitutions(_text(node), depth)
            case "word" | "regex" | "string_content":
                self._read_substitutions(re.sub(r"\\.", "", _text(node)), depth)
            case "command_substitution" if (text := _text(node)).startswith("`") and "`" in text[1:-1]:
                self._read_substitutions(text, depth)

    def _read_substitutions(self, text: str, depth: int) -> None:
        """Those that the grammar takes for text, as in a here-document or within other backticks."""
        self.plain &= "`" not in text and "$(" not in text
        for quoted, bracketed in SUBSTITUTED.findall(text):
            self._read(re.sub(r"\\([`\\$])", r"\1", quoted) or bracketed, depth + 1)

    def _unwrap(self, words: Command, depth: int) -> None:
        """A wrapper's options are not told from its command: any of its words may begin that."""
        wraps = bool(words) and program(words[0]) in WRAPPERS
        if wraps and len(words) > WRAPPED:
            self.understood = False
        if wraps and any(program(word) in ("xargs", "parallel") for word in words):
            words = [*words, Word("", fixed=False)]
        for start in range(min(len(words), WRAPPED if wraps else 1)):
            self.run.append(words[start:])
            self.plain &= words[start].fixed
            if program(words[start]) in EVALUATORS and (start == 0 or words[start].text != "."):
                self._evaluate(words[start:], depth)

    def _evaluate(self, words: Command, depth: int) -> None:
        name, arguments = program(words[0]), [word.text for word in words[1:]]
        self.plain &= all(word.fixed for word in words)
        if name == "eval":
            scripts = [" ".join(arguments)]
        elif name == "env":
            split = any(re.match(r"-\w*S|--split", each) for each in arguments)
            scripts = [re.sub(r"^.*?(?:-\w*S|--split-string=?)", "env ", " ".join(arguments), count=1)] if split else []
        elif name not in SHELLS:
            scripts = [re.sub(r"^[\w-]+=", "", each) for each in arguments if not each.startswith("-") or "=" in each]
        elif flags := [at for at, each in enumerate(arguments) if re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", each)]:
            scripts = [each for each in arguments[flags[0] :] if not each.startswith("-")]
        elif "-s" in arguments or all(each.startswith(("-", "/dev/", "<(")) for each in arguments):
            # It runs its input, which may be any text on the line.
            scripts = [*self._inputs, *(word.text for word in self.words if " " in word.text and word.fixed)]
            self._inputs, self.plain = [], False
        else:
            scripts = []
        for script in scripts:
            self._read(script, depth + 1)


def program(word: Word) -> str:
    return word.text.rpartition("/")[2]


def _walk(root: Node) -> Iterator[Node]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children)


def _is_prefix(node: Node) -> bool:
    return node.type == "variable_assignment" and node.parent is not None and node.parent.type == "command"


def _writes(redirect: Node, target: Word) -> bool:
    operator = next((each.type for each in redirect.children if not each.is_named), ">")
    harmless = target.text == "/dev/null" or (operator == ">&" and target.text.isdigit())
    return ">" in operator and not harmless


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _words(nodes: list[Node]) -> Command:
    """Nodes that touch are one word to a shell, though the grammar may part them."""
    words: Command = []
    for at, node in enumerate(nodes):
        word = _word(node)
        if at and nodes[at - 1].end_byte == node.start_byte:
            before = words.pop()
            word = Word(before.text + word.text, before.fixed and word.fixed)
        words.append(word)
    return words


def _word(node: Node) -> Word:
    text = _text(node)
    match node.type:
        case "word" | "number" | "variable_name" | "=":
            special = re.search(r"[*?\[{]", re.sub(r"\\.", "", text))
            return Word(re.sub(r"\\(.)", r"\1", text), fixed=not special)
        case "raw_string":
            return Word(text[1:-1])
        case "ansi_c_string":
            return Word(text[2:-1].encode().decode("unicode_escape", errors="replace"), fixed="\\" not in text)
        case "string":
            fixed = all(each.type == "string_content" for each in node.named_children)
            return Word(re.sub(r'\\([$`"\\])', r"\1", text[1:-1]), fixed)
        case "command_name" | "concatenation" | "variable_assignment":
            parts = [_word(each) for each in node.children]
            return Word("".join(part.text for part in parts), all(part.fixed for part in parts))
    return Word(text, fixed=False)
