"""An agent's Markdown as a tree of elements, so that the page never parses HTML.

A node is text, or `[tag, attributes, *children]`. Raw HTML stays text, an image becomes a link to it, and a link that
does not lead to the web or to mail is only its words. A bare URL is a link.
"""

import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

LONGEST = 100_000  # characters; a longer text is shown as it is
SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
PARSER.disable("reference")  # a definition would vanish, and a plan must be shown whole

SCHEME = re.compile(r"(?<![a-z])https?\Z", re.IGNORECASE)
# It may hold brackets in pairs, and does not end in the punctuation or emphasis around it.
AFTER_SCHEME = re.compile(r"""://(?:[^\s<>()\[\]`"“”（），。]|\([^\s<>()]*\)|\[[^\s<>\[\]]*\])+(?<![.,;:!?'’*_~])""")

Node = str | list[Any]


def _bare_url(state: StateInline, silent: bool) -> bool:
    """The parser stops at each colon, with the scheme still among the text that it has passed."""
    scheme = not silent and not state.linkLevel and SCHEME.search(state.pending[-6:])
    if not scheme or not (rest := AFTER_SCHEME.match(state.src, state.pos, state.posMax)):
        return False
    url, state.pending, state.pos = scheme[0] + rest[0], state.pending.removesuffix(scheme[0]), rest.end()
    state.push("link_open", "a", 1).attrs = {"href": url}
    state.push("text", "", 0).content = url
    state.push("link_close", "a", -1)
    return True


PARSER.inline.ruler.after("text", "bare_url", _bare_url)


def tree(text: str) -> list[Node]:
    if len(text) <= LONGEST:
        try:
            tokens = PARSER.parse(text)
            if all(token.level < PARSER.options.maxNesting - 1 for token in tokens):  # the parser drops what is deeper
                return _nodes(SyntaxTreeNode(tokens))
        except RecursionError:
            pass
    return [["pre", {}, text]]


def _nodes(node: SyntaxTreeNode, depth: int = 0) -> list[Node]:
    if depth > 2 * PARSER.options.maxNesting:  # emphasis nests without limit
        raise RecursionError
    inside = [each for child in node.children for each in _nodes(child, depth + 1)]
    match node.type:
        case "text":
            return [node.content] if node.content else []
        case "softbreak" | "hardbreak":
            return [["br", {}]]
        case "code_inline":
            return [["code", {}, node.content]]
        case "fence" | "code_block":
            return [["pre", {}, node.content.removesuffix("\n")]]
        case "link" | "image":
            target = str(node.attrs.get("href") or node.attrs.get("src") or "")
            return [["a", {"href": target}, *(inside or [target])]] if SAFE_LINK.match(target) else inside
        case "root" | "inline":
            return inside
    if node.hidden:  # the paragraphs of a tight list
        return inside
    return [[node.tag, {"start": node.attrs["start"]} if "start" in node.attrs else {}, *inside]]
