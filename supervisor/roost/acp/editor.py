"""From a terminal's input to keys, and from keys to a line."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[\r\x7f]|[^\x00-\x1f\x7f]+|.", re.DOTALL)
UNFINISHED = re.compile(r"\x1b(?:\[[0-?]{0,16}|O)?\Z")
ENTER, INTERRUPT, END = "\r", "\x03", "\x04"


@dataclass(frozen=True)
class Pasted:
    text: str


class Keys:
    """Splits input into keys, runs of text and pastes, however reads divide it."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""

    def feed(self, data: bytes) -> Iterator[str | Pasted]:
        text, at = self._held + self._decoder.decode(data), 0
        while not UNFINISHED.match(text, at) and (key := KEY.match(text, at)):
            if key[0] != PASTE_START:
                yield key[0]
                at = key.end()
            elif (end := text.find(PASTE_END, at)) >= 0:
                yield Pasted(re.sub(r"\r\n?", "\n", text[key.end() : end]))
                at = end + len(PASTE_END)
            else:
                break
        self._held = text[at:]


def edited(draft: str, key: str | Pasted) -> str:
    match key:
        case Pasted(text):
            return draft + text
        case "\x7f" | "\b":
            return draft[:-1]
        case "\x17" | "\x1b\x7f":
            return draft.rstrip()[: -len(draft.split()[-1])] if draft.strip() else ""
        case "\x15" | "\x03":
            return ""
        case "\n" | "\x1b\r":
            return draft + "\n"
        case str():
            return draft + key if key >= " " else draft
