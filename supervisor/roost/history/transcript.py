"""One conversation, for export."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from roost import shapes
from roost.catalog import registry
from roost.errors import NotFound
from roost.history.places import places
from roost.records import pane_sessions
from roost.records.replay import replayed
from roost.shapes import Exchange, ToolCall
from roost.stores import open_store
from roost.stores.reader import Batch, Reader
from roost.system.paths import Paths
from roost.text import failure
from roost.vendor import Prompted


@contextmanager
def reading(paths: Paths, env: Mapping[str, str], name: str, session: str, pane: str | None = None) -> Iterator[Reader]:
    """The store that has a session. A pane's is the one that it was launched with."""
    vendor = registry.vendor(name)
    own = [Path(each.store) for each in pane_sessions.every(paths) if (each.pane, each.session) == (pane, session)]
    for location in own or [place.location for place in places(paths, env, name)]:
        if vendor.store and location.exists():
            with closing(open_store(vendor.store, location)) as reader:
                if reader.find(session):
                    yield reader
                    return
    raise NotFound(f"{name} has stored no session {session!r}.", "`roost sessions` lists them.")


def stored(paths: Paths, env: Mapping[str, str], vendor: str, session: str) -> shapes.Transcript:
    with reading(paths, env, vendor, session) as reader:
        turns = list(stored_turns(reader, vendor, session))
        return shapes.Transcript(pane=None, vendor=vendor, session=session, cwd=reader.cwd_of(session), turns=turns)


def stored_turns(
    reader: Reader, vendor: str, session: str, first: shapes.Turn | None = None, *, tools: bool = False
) -> Iterator[Exchange]:
    """A session's turns, or those ahead of a pane's `first`. Times may be whole seconds, so the prompt decides."""

    def is_earlier(turn: Exchange) -> bool:
        if first is None:
            return True
        ahead = first["started_at"] - (turn["started_at"] or first["started_at"])
        return ahead > 2 or (ahead >= 0 and turn["prompt"] != first["prompt"])

    def batches() -> Iterator[Batch]:
        for batch in reader.batches(session, {}):
            yield batch
            prompts = (event for event in batch.events if isinstance(event, Prompted))
            if first and any((prompt.at or math.inf) >= first["started_at"] for prompt in prompts):
                return

    with replayed(session, batches(), registry.vendor(vendor).failures, tools=tools) as replay:
        yield from takewhile(is_earlier, replay.exchanges())


def markdown(pane: str | None, vendor: str, session: str, cwd: str | None, turns: Iterable[Exchange]) -> Iterator[str]:
    """The heading, and then each turn."""
    named = {"Vendor": vendor, "Session": session, "Folder": cwd}
    facts = "\n".join(f"- {name}: {_code(value)}" for name, value in named.items() if value)
    yield f"# {_code(pane or session)}\n\n{facts}"
    for number, turn in enumerate(turns, 1):
        used, at = turn["usage"], turn["started_at"]
        when = f", {datetime.fromtimestamp(at):%Y-%m-%d %H:%M}" if at else ""
        parts = [
            f"\n## Turn {number}{when}",
            _quoted(turn["prompt"]),
            *map(_tool, turn.get("tools", ())),
            _closed(turn["reply"] or ""),
            _closed(failure(turn["error"], vendor)) if turn["error"] else "",
            f"*{(turn['outcome'] or 'not ended').capitalize()}. {used['input']:,} tokens in, {used['output']:,} out.*",
        ]
        yield "\n\n".join(filter(None, parts))


def _tool(call: ToolCall) -> str:
    given = (
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in call["arguments"].items()
    )
    blocks = [_fenced(text) for text in ("\n".join(given), call["result"]) if text]
    return "\n\n".join([f"Called {_code(call['name'])}{', which failed' if call['failed'] else ''}:", *blocks])


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _closed(text: str) -> str:
    """A reply that was cut short inside a code block would swallow the turns after it."""
    fence = ""
    for mark, rest in re.findall(r"^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)", text, re.MULTILINE):
        fence = mark if not fence else "" if mark.startswith(fence) and not rest.strip() else fence
    return f"{text}\n{fence}" if fence else text
