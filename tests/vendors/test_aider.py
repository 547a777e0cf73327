"""aider's history is unescaped Markdown, so a reply can look like anything else in it."""

import pytest

from recordings import fold
from roost.matching import Sight
from roost.stores.reader import Part
from roost.verify import replay
from roost_vendors.aider import VENDOR
from roost_vendors.aider.store import read

START = "\n# aider chat started at 2026-01-02 03:04:05\n\n> Aider v0.86.2  \n"
TOKENS = "> Tokens: 2.4k sent, 1 received.  \n"
CTRL_C = ">  \n>  \n> ^C again to exit  \n"
LIMITED = "> litellm.RateLimitError: slow down  \n> The API provider has rate limited you.  \n"
RETRY = LIMITED + "> Retrying in 0.2 seconds...  \n"


def prompt(text):
    return "\n" + "".join(f"#### {line}  \n" for line in text.split("\n"))


def reply(text):
    return f"\n{text}\n\n"


def turns(*blocks):
    part = Part("history.md", {})
    part.take(read, {"text": START + "".join(blocks)}, 0)
    stored = fold(part.events)
    return [(turn.prompt, turn.outcome, turn.reply) for turn in stored.turns.values()]


@pytest.mark.parametrize(
    "text",
    [
        "#### A heading with a hard break  \n\nand a body",
        "intro\n\n#### Looks like a prompt  \n\nmore",
        "intro\n\n> Looks like a note  \n> ^C again to exit  \n\nmore",
        "> a quotation  \nfirst",
    ],
)
def test_a_reply_is_exact_whatever_it_looks_like(text):
    assert turns(prompt("one\n\n> two"), reply(text), TOKENS) == [("one\n\n> two", "completed", text)]


@pytest.mark.parametrize(
    ("after", "outcome", "said"),
    [
        (RETRY, None, None),
        (RETRY + LIMITED, "failed", None),
        (RETRY + CTRL_C, "interrupted", None),
        (RETRY + reply("at last") + TOKENS, "completed", "at last"),
        (CTRL_C + reply("half a"), "interrupted", None),
        (reply("draft") + TOKENS + reply("mended") + TOKENS, "completed", "mended"),
        (reply("bye") + TOKENS + CTRL_C + ">  \n>  \n> ^C KeyboardInterrupt  \n", "completed", "bye"),
        (reply("<thinking-content-7b>\nhm\n</thinking-content-7b>\n\nso") + TOKENS, "completed", "so"),
    ],
)
def test_how_a_turn_ends(after, outcome, said):
    assert turns(prompt("go"), after) == [("go", outcome, said)]


def test_commands_and_standing_answers_are_no_turns():
    standing = "Add file to the chat? (Y)es/(N)o/(A)ll/(S)kip all [Yes]: all"
    history = (
        prompt("/ask why"),
        prompt("why"),
        "> main.py  \n",
        prompt(standing),
        reply("so"),
        TOKENS,
        prompt("!ls"),
        prompt("<blank>"),
    )
    assert turns(*history) == [("why", "completed", "so")]


@pytest.mark.parametrize("width", range(20, 56))
def test_an_approval_is_seen_wherever_the_pane_breaks_it(width):
    question = "Run shell command? (Y)es/(N)o/(D)on't ask again [Yes]:"
    rows = [question[at : at + width].rstrip() for at in range(0, len(question), width)]
    assert replay.shows(VENDOR, Sight(["", "touch x", *rows], rows[-1], modes=[2004]), "ask:tool")


@pytest.mark.parametrize(
    ("lines", "scene"),
    [
        (["Run shell command? (Y)es/(N)o [Yes]: y", "────", "ask>"], "ready"),
        (["────", "> a first line", ">"], "draft"),
        (["────", "multi>"], "draft"),
        (["rm x", "Run shell command? (Y)es/(N)o [Yes]: d"], "ask:question"),
    ],
)
def test_screens(lines, scene):
    assert replay.shows(VENDOR, Sight(lines, lines[-1] + " ", modes=[2004]), scene)
