"""One conversation, for export."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from roost import marker, shapes
from roost.catalog import registry
from roost.errors import NotFound
from roost.history import panes
from roost.history.reports import locations
from roost.shapes import Exchange, Transcript
from roost.stores import open_store
from roost.stores.reader import Reader
from roost.system.paths import Paths
from roost.text import failure
from roost.vendor import Continued, Event, Prompted, Replied, TurnEnded, Usage, Vendor
from roost.vendor.failures import explain


@contextmanager
def reading(paths: Paths, env: Mapping[str, str], name: str, session: str, pane: str | None = None) -> Iterator[Reader]:
    """The store that has a session. A pane's is the one that it was launched with."""
    vendor = registry.vendor(name)
    own = [Path(each.store) for each in panes.tenures(paths) if (each.pane, each.session) == (pane, session)]
    for location in own or locations(vendor, paths, env):
        if vendor.store and location.exists():
            with closing(open_store(vendor.store, location)) as reader:
                if reader.find(session):
                    yield reader
                    return
    raise NotFound(f"{name} has stored no session {session!r}.", "`roost sessions` lists them.")


def stored_turns(reader: Reader, vendor: str, session: str) -> list[Exchange]:
    events = (event for batch in reader.batches(session, {}) for event in batch.events)
    return _fold(events, registry.vendor(vendor), session)


def before(stored: Iterable[Exchange], first: shapes.Turn | None) -> list[Exchange]:
    """The stored turns ahead of a pane's first. A store's times may be whole seconds, so the prompt decides."""

    def is_earlier(turn: Exchange) -> bool:
        if first is None:
            return True
        ahead = first["started_at"] - (turn["started_at"] or first["started_at"])
        return ahead > 2 or (ahead >= 0 and turn["prompt"] != first["prompt"])

    return list(takewhile(is_earlier, stored))


def _fold(events: Iterable[Event], vendor: Vendor, session: str) -> list[Exchange]:
    turns: dict[str | None, Exchange] = {}
    calls: dict[str | None, tuple[str | None, Usage]] = {}
    latest: str | None = None
    step: str | None = None
    for event in events:
        if isinstance(event, Prompted):
            # What follows a prompt that is met again, as after compaction, is a replay too.
            latest = None if event.key in turns and event.key != latest else event.key
            turns.setdefault(event.key, _begun(event, session))
        key = getattr(event, "turn", None) or latest
        if (turn := turns.get(key)) is None:
            continue
        match event:
            case Usage() if event.input or event.output:
                calls[event.key] = calls.get(event.key, (key,))[0], event
            case Replied():
                so_far = turn["reply"] if event.step is not None and event.step == step else None
                turn["reply"], step = (so_far or "") + event.text, event.step
            case Continued():
                turn["outcome"] = turn["reply"] = turn["error"] = None
            case TurnEnded():
                turn["outcome"], turn["ended_at"] = event.outcome, event.at
                turn["reply"] = turn["reply"] if event.reply is None else event.reply
                turn["error"] = (turn["error"] or explain(vendor.failures, event.said)) if event.said else None
    for key, call in calls.values():
        used = turns[key]["usage"]
        used["input"] += call.input
        used["cached"] += call.cached
        used["output"] += call.output
    return list(turns.values())


def _begun(prompt: Prompted, session: str) -> Exchange:
    return Exchange(
        session=session,
        prompt=marker.hidden(prompt.text),
        outcome=None,
        reply=None,
        error=None,
        usage=shapes.Usage(input=0, cached=0, output=0),
        started_at=prompt.at,
        ended_at=None,
    )


def markdown(transcript: Transcript) -> str:
    named = {"Vendor": transcript["vendor"], "Session": transcript["session"], "Folder": transcript["cwd"]}
    facts = (f"- {name}: {_code(value)}" for name, value in named.items() if value)
    parts = [f"# {_code(transcript['pane'] or transcript['session'] or '')}", "\n".join(facts)]
    for number, turn in enumerate(transcript["turns"], 1):
        used, at = turn["usage"], turn["started_at"]
        when = f", {datetime.fromtimestamp(at):%Y-%m-%d %H:%M}" if at else ""
        parts += [
            f"## Turn {number}{when}",
            _quoted(turn["prompt"]),
            _closed(turn["reply"] or ""),
            _closed(failure(turn["error"], transcript["vendor"])) if turn["error"] else "",
            f"*{(turn['outcome'] or 'not ended').capitalize()}. {used['input']:,} tokens in, {used['output']:,} out.*",
        ]
    return "\n\n".join(filter(None, parts))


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
