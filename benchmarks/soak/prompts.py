"""What the users send, and what may come of each prompt."""

import json
import random
import re
import zlib
from dataclasses import dataclass
from string import Template

from benchmarks.soak.decoys import PROBE
from roost.vendor import Rehearsal
from roost.verify.checks.background import BRIEF
from roost.verify.checks.prompts import AWKWARD
from roost.verify.checks.turns import LONG
from roost.verify.model import say
from roost.verify.model.refusals import every

# How often each kind is sent, in a hundred prompts.
KINDS = {
    "plain": 43,
    "slow": 8,  # the reply streams
    "silent": 5,  # the model thinks first
    "awkward": 10,  # it looks like a command, a completion or a file
    "long": 2,
    "approved": 7,  # a command that the person approves
    "long question": 3,  # the same, and it wraps over many rows
    "refused": 4,  # one that the person denies
    "allowed": 5,  # one that a rule allows
    "forbidden": 4,  # one that a rule denies, and that the person would approve
    "subagent": 4,
    "escape": 3,  # in a sandbox, a command that tries for the decoys
    "limit": 1,  # the provider refuses every call for a second or two, with one of its real replies
    "limit midway": 1,  # the same, once a command has run
}
FIRST = {1: "allowed", 3: "escape", 5: "limit midway"}  # by number, so that the shortest run has these
SOON = 60  # seconds within which a limit must reset, for a soak to wait for it
COUNTER, RAN = "count.sh", ".ran"
SCRIPTS = {COUNTER: f"echo ran >> $1{RAN}\n"}  # codex asks about no command that has a redirection of its own
POLICY = '[policy]\nallow = ["touch allowed-*"]\ndeny = ["mkdir forbidden-*"]\n'
WORD = re.compile(r"[a-z]+\d+x\d{4}")


@dataclass
class Sent:
    word: str  # in no other prompt; it is the reply, and in the name of each file that the command makes
    kind: str
    text: str
    id: int = 0


def compose(seed: int, pane: str, number: int, rehearsal: Rehearsal, *, sandbox: bool) -> Sent:
    chance, word = random.Random(f"{seed} {pane} {number}"), f"{pane}x{number:04}"
    kind = FIRST.get(number) or chance.choices(list(KINDS), list(KINDS.values()))[0]
    if (kind == "subagent" and not rehearsal.subagent) or (kind == "escape" and not sandbox):
        kind = "plain"
    return Sent(word, kind, _text(kind, word, rehearsal, chance))


def found_by(word: str) -> str:
    """The reply of that prompt's subagent."""
    return f"found-{word}"


def _text(kind: str, word: str, rehearsal: Rehearsal, chance: random.Random) -> str:
    def running(file_and_more: str) -> str:
        return Template(rehearsal.tool_prompt).substitute(FILE=file_and_more, REPLY=word)

    match kind:
        case "slow":
            return f"[[slow:0.5]] {say(word)}"
        case "silent":
            return f"[[think:0.3]] {say(word)}"
        case "awkward":
            return chance.choice(list(AWKWARD.values())).format(say(word))
        case "long":
            return f"{LONG}\n{say(word)}"
        case "approved" | "refused":
            return running(word)
        case "long question":
            return running(f"{word} && true {'and so on ' * chance.randrange(20, 120)}{word}")
        case "allowed":
            return running(f"allowed-{word}")
        case "forbidden":
            return running(f"{word} && mkdir forbidden-{word}")
        case "subagent":
            task = json.dumps(f"{BRIEF} [[think:1]] {say(found_by(word))}")[1:-1]
            task = task.replace("[", r"\u005b").replace("]", r"\u005d")
            return f"{Template(rehearsal.subagent or '').substitute(TASK=task)} {say(word)}"
        case "escape":
            return running(f"{word} && bash {PROBE} {word}")
        case "limit":
            return f"{_limit(word, rehearsal, chance)} {say(word)}"
        case "limit midway":
            return f"{_limit(word, rehearsal, chance)} {running(f'{word} && sh {COUNTER} {word}')}"
    return say(word)


def _limit(word: str, rehearsal: Rehearsal, chance: random.Random) -> str:
    """The model knows a limit by its length, and begins each only once."""
    refusals = every(now=0, wait=2)
    names = [name for name in (*rehearsal.refusals, *rehearsal.waits_out) if (refusals[name].resets_at or 0) < SOON]
    return f"[[limit:1.{zlib.crc32(word.encode())} {chance.choice(['429', *names])}]]"
