"""An agent's Markdown as a tree of elements, so that the page never parses HTML.

A node is text, or `[tag, attributes, *children]`. Raw HTML stays text, an image becomes a link to it, and a link that
does not lead to the web or to mail is only its words.
"""

import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

LONGEST = 100_000  # characters; a longer text is shown as it is
SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
PARSER.disable("reference")  # a definition would vanish, and a plan must be shown whole

Node = str | list[Any]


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
