"""Where aider keeps its sessions, and what their records mean."""

import re
from collections.abc import Iterator

from roost.vendor import (
    Continued,
    Event,
    Files,
    JsonLines,
    Prompted,
    Record,
    TextFile,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
)

# The history is Markdown. aider's own lines end in two spaces; a reply is not escaped, so only what follows it ends it.
START = r"\n# aider chat started at .*\n\n"
PROMPT = r"\n(?P<prompt>(?:#### .*  \n)+)"
NOTE = r">(?P<note>[\s\S]*?)  \n"
REPLY = (
    r"\n(?P<reply>\S[\s\S]*?)\n\n"
    rf"(?=> (?:Tokens: \d|litellm\.|Traceback )|>  \n>  \n> \^C|\n#### .*  \n|{START}|\Z)"
)
ANY = re.compile("|".join((START, PROMPT, NOTE, REPLY, r".*\n")))
AFTER_PROMPT = re.compile("|".join((START, REPLY, PROMPT, NOTE, r".*\n")))  # a reply may open with a heading
NO_PROMPT = re.compile(r"[/!]|<blank>$|.* \(Y\)es/\(N\)o/.*\]: \w+$")  # a command, nothing, or a standing answer
ANSWERED = re.compile(r"(?:(?P<shell>Run shell command)|Create new file|Allow edits to file).*\]: (?P<answer>\w+)")
THINKING = re.compile(r"\A<(thinking-content-\w+)>.*?</\1>\s*", re.DOTALL)


def read(record: Record) -> Iterator[Event]:
    history, position, expected, reply = record["text"], 0, ANY, ""
    before, allowed, running = "", False, None  # the last note; whether commands were approved; the key of one
    while block := expected.match(history, position):
        position, expected, key = block.end(), ANY, str(block.start())
        if running:  # it stores nothing while a command runs, and never how that went
            yield ToolReturned("", key=running)
            running = None
        if block["prompt"]:
            prompt = "\n".join(line[5:] for line in block["prompt"].split("  \n")[:-1])
            if not NO_PROMPT.match(prompt):
                expected, reply, allowed = AFTER_PROMPT, "", False
                yield Prompted(prompt)
        elif block["reply"]:
            reply = THINKING.sub("", block["reply"])
        elif note := (block["note"] or "").strip():
            if note.startswith("Tokens: "):  # questions, edits and further calls may follow
                yield TurnEnded("completed", reply=reply, sure=False)
            elif note.startswith("litellm."):
                yield TurnEnded("failed", said=note, sure=False)
            elif note.startswith("Retrying in "):
                yield Continued()
            elif note == "^C again to exit" and not history.startswith(">  \n>  \n> ^C Keyboard", position):
                yield TurnEnded("interrupted", sure=False)
            elif note.startswith("Applied edit to "):
                yield ToolCalled("edit", {"path": note.removeprefix("Applied edit to ")}, key=key)
                yield ToolReturned("", key=key)
            elif allowed and note.startswith("Running "):
                yield ToolCalled("shell", {"command": note.removeprefix("Running ")}, key=key)
                running = key
            elif answered := ANSWERED.fullmatch(note):
                allowed = answered["answer"][0] in "ya"
                if not allowed:
                    name, argument = ("shell", "command") if answered["shell"] else ("edit", "path")
                    yield ToolCalled(name, {argument: before}, key=key)
                    yield ToolReturned("", key=key, failed=True, denied=True)
            before = note


def read_tokens(record: Record) -> Iterator[Event]:
    """The history rounds its counts; the analytics log, which stays on this machine, does not."""
    match record:
        case {"event": "message_send", "properties": sent}:
            yield Usage(
                model=sent.get("main_model"),
                input=sent["prompt_tokens"],
                output=sent["completion_tokens"],
                cost=sent["cost"] or None,
                at=record["time"],
            )


STORE = Files(
    where=("$ROOST_STORES/aider",),
    transcript=TextFile("{session}.md", read),
    beside=(JsonLines("{session}.jsonl", read_tokens),),
)
