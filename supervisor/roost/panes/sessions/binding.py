"""Which session is this pane's? The answer needs evidence, and the newest file is none.

roost chooses the id, where the CLI takes one. Otherwise it puts a random word, the marker, in the session's name
or at the end of the first prompt, and looks for that in the store. The marker is hidden on display, and is made
harmless if another prompt quotes it.

If a person types the first prompt, or `/new`, it looks at the process: a pid file, an open file, or an id that
the CLI prints. Failing that, it takes a session whose latest prompt was stored just after this pane's Enter and
is on this screen, if exactly one session and one pane fit.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from roost import marker
from roost.host.client import HostClient, HostGone, HostSilent
from roost.panes.context import Context
from roost.panes.sessions.process_session import sessions_of
from roost.records import forks, launches, turns
from roost.records.rows import Launch, PaneRow
from roost.stores.reader import Bookmark, Reader, Session
from roost.vendor import Opened, Prompted, Vendor

SLACK = 1.5  # seconds; some stores keep whole seconds
STORED_WITHIN = 10  # seconds after an Enter
ENOUGH = 20  # letters of a wrapped prompt by which it is known


@dataclass
class Candidate:
    """A session that no pane has, as far as it has been read."""

    session: Session
    cwd: str | None
    cursor: Bookmark = field(default_factory=dict)
    markers: set[str | None] = field(default_factory=set)
    prompt: Prompted | None = None  # the latest
    is_subagent: bool = False

    def follows(self, entered_at: float) -> bool:
        at = (self.prompt.at or self.session.updated_at) if self.prompt else None
        return at is not None and entered_at - SLACK <= at <= entered_at + STORED_WITHIN

    def ends_by(self, time: float) -> bool:
        return self.prompt is not None and (self.prompt.at or 0) <= time

    def is_on(self, screen: str) -> bool:
        """Whether a whole row of `screen`, less its decoration, is how the prompt begins."""
        rows = _letters(self.prompt.text.splitlines()) if self.prompt else []
        return bool(rows) and any(
            row == rows[0] or (len(row) >= ENOUGH and rows[0].startswith(row)) for row in _letters(screen.splitlines())
        )


def _letters(rows: Iterable[str]) -> list[str]:
    return [letters for row in rows if (letters := re.sub(r"[\W_]+", "", row))]


class SessionSearch:
    """Looks for the session of one launch. Each finding is a session and how it was found.

    Once the launch's host has gone, only the marker is left to go by.
    """

    def __init__(self, context: Context, vendor: Vendor, reader: Reader, host: HostClient | None) -> None:
        self.context, self.db, self.vendor, self.reader, self.host = context, context.db, vendor, reader, host
        self.doubt: str | None = None
        self.in_vain = False  # the last look found no conversation that could be this launch's
        self._candidates: dict[str, Candidate] = {}

    async def announced(self, launch: Launch) -> tuple[str, str] | None:
        """A reply could quote the words, so the session must also be new, and never another pane's."""
        shown, since = self.host.terminal.matches.get("shown") if self.host else None, launch.started_at - SLACK
        if shown is None or launches.bound_since(self.db, launch.store, shown.text, since):
            return None
        session = await self.context.off_loop(self.reader.find, shown.text)
        if session is None or (session.created_at or session.updated_at) < since:
            return None
        return session.id, "the CLI announced it"

    async def find(self, launch: Launch, since: float) -> tuple[str, str] | None:
        """Among the sessions written to `since` then."""
        if named := await self.context.off_loop(self._named_by_process, launch):
            return named, "its process names it"
        written = await self.context.off_loop(self.reader.sessions, since - SLACK)
        free = [session for session in written if not launches.holder(self.db, launch.store, session.id)]
        self._candidates = {session.id: await self.context.off_loop(self._read, session) for session in free}
        candidates = [candidate for candidate in self._candidates.values() if not candidate.is_subagent]
        for mark, until in forks.made_from(self.db, launch):  # a fork's copy looks like this pane's own
            candidates = [each for each in candidates if mark not in each.markers and not each.ends_by(until)]
        # Where a marker has been copied, as by a fork, it proves nothing.
        marked = [candidate.session.id for candidate in candidates if launch.marker in candidate.markers]
        if len(marked) == 1 and not launches.has_had(self.db, launch, marked[0]):
            return marked[0], "it carries the kickoff marker"
        return await self._typed_here(launch, candidates)

    async def begun(self, launch: Launch) -> str | None:
        """A session that the process has gone on to. Until it has a prompt, it could be a subagent's."""
        named = await self.context.off_loop(self._named_by_process, launch)
        if named is None or launches.has_had(self.db, launch, named):
            return None
        if (session := await self.context.off_loop(self.reader.find, named)) is None:
            return None
        candidate = await self.context.off_loop(self._read, session)
        return named if candidate.prompt and not candidate.is_subagent else None

    def _named_by_process(self, launch: Launch) -> str | None:
        named = sessions_of(launch.pid, self.vendor.clues, self.reader.location, launch.started_at)
        return next((session for session in named if self.reader.header(session).parent is None), None)

    async def _typed_here(self, launch: Launch, candidates: list[Candidate]) -> tuple[str, str] | None:
        others = launches.sharing_store(self.db, launch)
        forked = self.db.get(PaneRow, launch.pane).fork_of  # it then has the markers of earlier launches too
        marks = [other.marker for other in others if not forked or other.id > launch.id]
        nearby = [
            candidate
            for candidate in candidates
            if candidate.markers.isdisjoint(marks)
            and (candidate.cwd is None or os.path.realpath(candidate.cwd) == os.path.realpath(launch.cwd))
        ]
        self.in_vain = not any(candidate.prompt for candidate in nearby)
        fitting = await _fitting(self.host, nearby) if self.host else []
        if not fitting:
            return None
        rivals = [other.pane for other in others if other.cwd == launch.cwd]
        if len(fitting) > 1 or any([await self._may_have(rival, fitting) for rival in rivals]):
            sessions = " or ".join(each.session.id for each in fitting)
            self.doubt = f"The same prompt was typed elsewhere too, so its session may be {sessions}."
            return None
        return fitting[0].session.id, "it holds the prompt that was typed here"

    async def _may_have(self, pane: int, candidates: list[Candidate]) -> bool:
        """Whether another pane's last Enter led to no turn of its own, and fits too. One not yet reached may."""
        if (rival := self.context.presences.get(pane)) is None:
            return False
        if rival.host is None or rival.phase in ("starting", "unreachable"):
            return rival.phase != "exited"
        unexplained = turns.last_start(self.db, pane) < rival.host.terminal.entered_at - SLACK
        return unexplained and bool(await _fitting(rival.host, candidates))

    def _read(self, session: Session) -> Candidate:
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
        return candidate


async def _fitting(host: HostClient, candidates: list[Candidate]) -> list[Candidate]:
    """Those whose latest prompt came after this terminal's last Enter, and shows on it."""
    timely = [candidate for candidate in candidates if candidate.follows(host.terminal.entered_at)]
    try:
        screen = await host.screen(history=500) if timely else ""
    except (HostGone, HostSilent):
        return []
    return [candidate for candidate in timely if candidate.is_on(screen)]
