"""Every command that a line of shell would run, as far as reading it can tell."""

import re
from collections.abc import Callable, Iterator
from importlib.machinery import ExtensionFileLoader, PathFinder
from itertools import pairwise

from tree_sitter import Language, Node, Parser

from roost.policy import programs
from roost.policy.words import UNKNOWN, Command, Word, program, text_of, words_of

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
SCRIPT_OPTION = re.compile(r"-[cx]|--(call|command|exec|run|shell)|foreach")  # what follows may be a line of shell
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


class Line:
    def __init__(self, text: str) -> None:
        self.written: list[Command] = []  # each with the variables that are set before it
        self.own: list[tuple[Command, bool]] = []  # those without them, and whether it is within a substitution
        self.run: list[Command] = []  # those again, and whatever a wrapper such as `sudo` may run
        self.words: list[Word] = []
        self.loose: list[Word] = []  # the words of no command: a redirection's file, or a variable's value
        self.plain = True  # it does nothing but run `written`: it sets no variable and writes to no file
        self.indirect = False  # what one of its commands prints may become another command, or its arguments
        self.understood = True
        self._room, self._inputs = LONGEST, list[str]()
        self._variables: dict[str, list[str]] = {"HOME": ["~"], "PWD": ["."]}
        self._parser = Parser(BASH)
        self._read(text, 0)

    def suspects(self, names: Callable[[Word], bool]) -> Iterator[Command]:
        """What it might run, of the programs for which `names` holds. Any program may be a wrapper, as `npx` is."""
        yield from (command for command in self.run if command[0].fixed or UNKNOWN not in command[0].forms)
        spaced = list(self.words) if self.indirect else []
        for command, heard in self.own:
            yield command
            if (name := program(command[0])) in programs.INERT and not (heard or self.indirect):
                continue
            starts = [at for at in range(2 if name in programs.SUBCOMMANDS else 1, len(command)) if names(command[at])]
            yield from (command[at:] for at in starts[:WRAPPED])
            spaced += [word for option, word in pairwise(command) if SCRIPT_OPTION.fullmatch(option.text)]
        for word in spaced:
            for part in re.split(r"[;&|\n]+", word.text):
                words = [Word(piece.strip("'\"\\")) for piece in part.split()[:WRAPPED]]
                yield from (words[at:] for at, each in enumerate(words) if names(each))

    def _read(self, script: str, depth: int) -> None:
        self._room -= len(script) + 10
        if self._room < 0 or depth > DEEPEST:
            self.understood = False
            return
        if "\\\n" in script:  # the grammar splits a word at a continued line, and a shell joins it
            self._read(script.replace("\\\n", ""), depth + 1)
        root = self._parser.parse(source := script.encode(errors="replace")).root_node
        if root.has_error and (rest := self._without_document(root, source, depth)):
            self._read(rest, depth + 1)
            return
        self.understood &= not root.has_error
        self.plain &= not re.search(r"[^\S \t\n]|\x00", script)
        commands: list[tuple[Command, Command, bool]] = []
        substituted_until = 0
        for node in _walk(root):
            self.plain &= node.type in PLAIN or _is_prefix(node)
            if node.type in ("command_substitution", "process_substitution"):
                substituted_until = max(substituted_until, node.end_byte)
            if node.type == "command":
                parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
                variables = self._words([each for each in node.children if _is_prefix(each)])
                commands.append((variables, self._words(parts), depth > 0 or node.start_byte < substituted_until))
                self.words += commands[-1][1]
            else:
                self._take(node, commands[-1][1] if commands else self.loose, depth)
        for variables, words, heard in commands:
            self.written.append(variables + words)
            self.own += [(words, heard)] if words else []
            self._unwrap(words, depth)

    def _without_document(self, root: Node, source: bytes, depth: int) -> str | None:
        """The script less its first here-document. The grammar fails on much that may follow `<<END` on its line."""
        nodes = {node.type: node for node in reversed(list(_walk(root))) if node.type.startswith("heredoc_")}
        start, body, end = (nodes.get(f"heredoc_{part}") for part in ("start", "body", "end"))
        if not (start and body and end and start.parent and start.parent == body.parent == end.parent):
            return None
        line_end = source.find(b"\n", start.end_byte)
        if text_of(end) != re.sub(r"""['"\\]""", "", text_of(start)) or source[line_end : body.start_byte].strip():
            return None
        self._take(body, self.loose, depth)
        before = re.sub(rb"<<-?\s*$", b"</dev/null", source[: start.start_byte])
        return (before + source[start.end_byte : line_end] + source[end.end_byte :]).decode(errors="replace")

    def _take(self, node: Node, latest: Command, depth: int) -> None:
        match node.type:
            case "file_redirect" | "heredoc_redirect":
                targets = self._words(node.children_by_field_name("destination"))
                # The grammar gives a redirection the arguments that follow it.
                further = targets[1:] + self._words(node.children_by_field_name("argument"))
                self.words += targets + further
                self.loose += targets + further
                latest += further
                self.plain &= not further and not (targets and _writes(node, targets[0]))
            case "variable_assignment" | "for_statement":
                values = self._words(node.children_by_field_name("value"))
                self.words += values
                self.loose += values
                if name := node.child_by_field_name("name") or node.child_by_field_name("variable"):
                    forms = self._variables.setdefault(text_of(name), [])
                    forms += [form for value in values for form in value.forms or [value.text]]
            case "herestring_redirect":
                self.words += (given := self._words(node.named_children))
                self._inputs += [word.text for word in given]
            case "heredoc_body":
                self._inputs.append(text_of(node))
                opening = node.parent and next(each for each in node.parent.children if each.type == "heredoc_start")
                if not (opening and re.search(r"""['"\\]""", text_of(opening))):
                    self._read_substitutions(text_of(node), depth)
            case "word" | "regex" | "string_content":
                self._read_substitutions(re.sub(r"\\.", "", text_of(node)), depth)
            case "command_substitution" if (text := text_of(node)).startswith("`") and "`" in text[1:-1]:
                self._read_substitutions(text, depth)

    def _words(self, nodes: list[Node]) -> Command:
        return words_of(nodes, self._variables)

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
            words, self.indirect = [*words, Word("", (UNKNOWN,))], True
        if words and (not words[0].fixed or words[0].text in ("read", "mapfile")):
            self.indirect = True
        for start in range(min(len(words), WRAPPED if wraps else 1)):
            self.run.append(words[start:])
            self.plain &= words[start].fixed
            if program(words[start]) in EVALUATORS and (start == 0 or words[start].text != "."):
                self._evaluate(words[start:], depth)
        if words and not wraps and program(words[0]) not in programs.INERT:  # as in `uv run sh -c SCRIPT`
            for at, (word, option) in enumerate(pairwise(words[:WRAPPED])):
                if at and program(word) in SHELLS and re.fullmatch(r"-[a-z]*c[a-z]*", option.text):
                    self._evaluate(words[at:], depth)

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
            self._inputs, self.plain, self.indirect = [], False, True
        else:
            scripts = []
        for script in scripts:
            self._read(script, depth + 1)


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
