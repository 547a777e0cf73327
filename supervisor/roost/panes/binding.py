"""Which session is this pane's? The answer needs evidence, and the newest file is none."""

import asyncio
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from roost import marker
from roost.panes import clues
from roost.panes.context import Context
from roost.panes.hosts import HostGone, HostLink
from roost.records.database import Database
from roost.records.rows import Launch
from roost.stores.reader import Cursor, Reader, Session
from roost.vendor import Opened, Prompted, Vendor

SLACK = 1.5  # seconds; some stores keep whole seconds
STORED_WITHIN = 10  # seconds after an Enter
ENOUGH = 20  # letters of a wrapped prompt by which it is known


@dataclass
class Candidate:
    """A session that no pane has, as far as it has been read."""

    session: Session
    cwd: str | None
    cursor: Cursor = field(default_factory=dict)
    markers: set[str | None] = field(default_factory=set)
    prompt: Prompted | None = None  # the latest
    is_subagent: bool = False

    def follows(self, entered_at: float) -> bool:
        at = (self.prompt.at or self.session.updated_at) if self.prompt else None
        return at is not None and entered_at - SLACK <= at <= entered_at + STORED_WITHIN

    def is_on(self, screen: str) -> bool:
        """Whether a whole row of `screen`, less its decoration, is how the prompt begins."""
        rows = _letters(self.prompt.text.splitlines()) if self.prompt else []
        return bool(rows) and any(
            row == rows[0] or (len(row) >= ENOUGH and rows[0].startswith(row)) for row in _letters(screen.splitlines())
        )


def _letters(rows: Iterable[str]) -> list[str]:
    return [letters for row in rows if (letters := re.sub(r"[\W_]+", "", row))]


def holder(db: Database, store: str | None, session: str) -> str | None:
    """The name of the running pane that has a session."""
    query = """
        SELECT name FROM bindings JOIN launches ON launch = launches.id JOIN panes ON pane = panes.id
        WHERE session = ? AND store = ? AND bindings.ended_at IS NULL AND launches.ended_at IS NULL"""
    return db.value(query, session, store) or None


class Search:
    """Looks for the session of one launch. Each finding is a session and how it was found."""

    def __init__(self, context: Context, vendor: Vendor, reader: Reader, link: HostLink) -> None:
        self.context, self.vendor, self.reader, self.link = context, vendor, reader, link
        self.doubt: str | None = None
        self._candidates: dict[str, Candidate] = {}

    def announced(self, launch: Launch) -> tuple[str, str] | None:
        """A reply could quote the words, so the session must also be new, and never another pane's."""
        shown = self.link.facts.matches.get("shown")
        if shown is None:
            return None
        session = self.reader.find(shown.text)
        if session is None or (session.created_at or session.updated_at) < launch.started_at - SLACK:
            return None
        known = """
            SELECT 1 FROM bindings JOIN launches ON launch = launches.id
            WHERE session = ? AND store = ? AND bindings.started_at > ?"""
        if self.context.db.value(known, session.id, launch.store, launch.started_at - SLACK):
            return None
        return session.id, "the CLI announced it"

    async def find(self, launch: Launch, since: float) -> tuple[str, str] | None:
        """Among the sessions written to `since` then."""
        for named in clues.sessions_of(launch.pid, self.vendor.clues, self.reader.location, launch.started_at):
            if self.reader.header(named).parent is None:
                return named, "its process names it"
        candidates = [
            await self._read(session)
            for session in self.reader.sessions(since - SLACK)
            if not holder(self.context.db, launch.store, session.id)
        ]
        self._candidates = {candidate.session.id: candidate for candidate in candidates}
        candidates = [candidate for candidate in candidates if not candidate.is_subagent]
        # Where a marker has been copied, as by a fork, it proves nothing.
        if len(marked := [candidate for candidate in candidates if launch.marker in candidate.markers]) == 1:
            claimed = "SELECT 1 FROM bindings WHERE launch = ? AND session = ?"
            if not self.context.db.value(claimed, launch.id, marked[0].session.id):
                return marked[0].session.id, "it carries the kickoff marker"
        return await self._typed_here(launch, candidates)

    async def _typed_here(self, launch: Launch, candidates: list[Candidate]) -> tuple[str, str] | None:
        where = "store = ? AND ended_at IS NULL AND id != ?"
        others = self.context.db.select(Launch, where, launch.store, launch.id)
        nearby = [
            candidate
            for candidate in candidates
            if not any(other.marker in candidate.markers for other in others)
            and (candidate.cwd is None or os.path.realpath(candidate.cwd) == os.path.realpath(launch.cwd))
        ]
        fitting = await _fitting(self.link, nearby)
        if not fitting:
            return None
        rivals = [link for other in others if other.cwd == launch.cwd and (link := self._unexplained(other))]
        if len(fitting) > 1 or any([await _fitting(link, fitting) for link in rivals]):
            sessions = " or ".join(each.session.id for each in fitting)
            self.doubt = f"The same prompt was typed elsewhere too, so its session may be {sessions}."
            return None
        return fitting[0].session.id, "it holds the prompt that was typed here"

    def _unexplained(self, other: Launch) -> HostLink | None:
        """The link of a pane whose last Enter led to no turn of its own."""
        link = self.context.links.get(other.pane)
        began = self.context.db.value("SELECT started_at FROM turns WHERE pane = ? ORDER BY id DESC", other.pane)
        return link if link and (began or 0) < link.facts.entered_at - SLACK else None

    async def _read(self, session: Session) -> Candidate:
        candidate = self._candidates.get(session.id) or Candidate(session, session.cwd)
        candidate.session = session
        candidate.markers.add(marker.trailing(session.name or ""))
        for batch in self.reader.batches(session.id, candidate.cursor):
            candidate.cursor = batch.cursor
            for event in batch.events:
                if isinstance(event, Opened):
                    candidate.cwd = candidate.cwd or event.cwd
                    candidate.is_subagent |= event.parent is not None
                elif isinstance(event, Prompted):
                    candidate.prompt = event
                    candidate.markers.add(marker.trailing(event.text))
            await asyncio.sleep(0)
        return candidate


async def _fitting(link: HostLink, candidates: list[Candidate]) -> list[Candidate]:
    """Those whose latest prompt came after this terminal's last Enter, and shows on it."""
    timely = [candidate for candidate in candidates if candidate.follows(link.facts.entered_at)]
    try:
        screen = (await link.ask("screen", ansi=False, history=500))["text"] if timely else ""
    except HostGone:
        return []
    return [candidate for candidate in timely if candidate.is_on(screen)]
