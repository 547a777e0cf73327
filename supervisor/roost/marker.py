"""The kickoff marker: a single-use word by which a launch finds its session in the CLI's store."""

import os
import re

MARKER = re.compile(r" ?(\[roost:[0-9a-f]{12}\])")


def mint() -> str:
    return f"[roost:{os.urandom(6).hex()}]"


def trailing(text: str) -> str | None:
    """The marker that ends a prompt or a session's name. Anywhere else it is only text."""
    found = MARKER.search(text.rstrip()[-len(mint()) :])
    return found[1] if found else None


def hidden(text: str) -> str:
    return MARKER.sub("", text)


def escaped(text: str) -> str:
    """`text` with any marker that it quotes made harmless."""
    return MARKER.sub(lambda found: found[0].replace(":", r"\:"), text)
