"""A store that is a folder of transcripts."""

import glob
import os
import re
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import BinaryIO

from roost.stores.logs import Only, first_events, read_log
from roost.stores.reader import Bookmark, Part, Reader, Session, StoreProblem
from roost.vendor import Files, Opened, TextFile
from roost.vendor.store import Log

Found = tuple[Log, str]  # a file's kind, and its name under the store
BUFFER = 1 << 16  # bytes; records are often longer than the usual size
FRESH = 0.25  # seconds for which a search of the whole store is good
THRIFT = 50  # or this many times as long as it took
SPOKEN = re.compile(rb'"(?:role|type)": ?"(?:assistant|model)"|(?:input|output)_?[tT]okens": ?[1-9]')  # a model's reply
SESSION = re.compile(r"\{session(?::\.\d+)?\}")
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def session_in(template: str, path: str) -> str | None:
    """The `{session}` part of a path that the glob `template` matched."""
    return next((found[1] for pattern in _patterns(template) if (found := pattern.fullmatch(path))), None)


@cache
def _patterns(template: str) -> list[re.Pattern[str]]:
    pieces = [re.escape(piece).replace(r"\*", "[^/]*") for piece in SESSION.split(template)]
    # A `*` beside a UUID would otherwise take some of it.
    return [re.compile(f"({shape})".join(pieces)) for shape in (UUID, "[^/]+")]


def scan(folder: Path, pattern: str) -> Iterator[tuple[str, os.stat_result]]:
    for name in glob.iglob(pattern, root_dir=folder, include_hidden=True, recursive=True):
        with suppress(OSError):
            yield name, os.stat(f"{folder}/{name}")


class FilesReader(Reader):
    def __init__(self, store: Files, location: Path, *, only: Only | None = None) -> None:
        super().__init__(location)
        self.store, self.only = store, only
        self._known: dict[str, list[str]] = {}  # each session's transcripts, so that the globs run once for it
        self._children: dict[str, list[str]] = {}  # the transcripts of its subagents, as of the last read
        self._headers: dict[str, str] = {}  # the session in each file whose name has only part of it
        self._others: dict[str, list[Found]] = {}  # by what their names have of the session
        self._others_expire = 0.0

    def _parts(self, session: str, cursor: Bookmark) -> list[Part]:
        parts, logs = [], self._logs(session)
        own, met, named_at = len(logs), {session}, dict[str, float]()
        for log, name in logs:  # it grows, as a part names subagents
            parts.append(part := Part(name, dict(cursor.get(name, {})), after=named_at.get(name, 0)))
            with self._open(name) as file:
                read_log(file, log, part, only=self.only)
            if part.more:
                break
            for child, at in part.children.items():
                if self.store.child and child not in met:
                    met.add(child)
                    for kind, transcript in self._transcripts(child):
                        logs.append((replace(kind, read=self.store.child), transcript))
                        named_at[transcript] = at
        self._children[session] = [name for _, name in logs[own:]]
        return parts

    def sessions(self, since: float = 0) -> list[Session]:
        known, written = defaultdict[str, list[str]](list), dict[str, float]()
        logs = (self.store.transcript, *self.store.others)  # a name that fits two is the later one's
        files = {name: (log, stat) for log in logs for name, stat in scan(self.location, SESSION.sub("*", log.path))}
        for name, (log, stat) in files.items():
            if stat.st_mtime >= since and (session := self._session_of(log, name)):
                written[session] = max(stat.st_mtime, written.get(session, 0))
                known[session] += [name] if log is self.store.transcript else []
        self._known |= {session: sorted(names) for session, names in known.items() if names or not since}
        self._others_expire = 0
        return [Session(*each) for each in written.items()]

    def find(self, session: str) -> Session | None:
        times = [(self.location / name).stat().st_mtime for _, name in self._transcripts(session)]
        return Session(session, max(times)) if times else None

    def records(self, session: str) -> Iterator[str]:
        for _, name in self._transcripts(session):
            with (self.location / name).open(encoding="utf-8", errors="surrogateescape", newline="") as file:
                yield from file

    def puzzle(self, session: str, *, recognised: bool) -> Path | None:
        for log, name in self._transcripts(session):
            with self._open(name) as file:
                start = b"" if isinstance(log, TextFile) else file.read(BUFFER * 16)
            if SPOKEN.search(start) if recognised else b"\n" in start.lstrip():
                return self.location / name
        return None

    def stamp(self, session: str | None) -> Hashable:
        stamps = []
        for name in [name for _, name in self._logs(session)] + self._children.get(session, []) if session else []:
            with suppress(OSError):
                stat = os.stat(f"{self.location}/{name}")
                stamps.append((stat.st_ino, stat.st_size, stat.st_mtime_ns))
        return tuple(stamps)

    def folder(self, session: str | None) -> Path | None:
        transcripts = self._transcripts(session) if session else []
        return (self.location / transcripts[-1][1]).parent if transcripts else None

    def _logs(self, session: str) -> list[Found]:
        transcripts = self._transcripts(session)
        logs = {name: log for log, name in transcripts}
        for _, transcript in transcripts:
            for log in self.store.beside:
                logs |= {name: log for name in self._matching(log, session, transcript) if name not in logs}
        return [(log, name) for name, log in logs.items()]

    def _transcripts(self, session: str) -> list[Found]:
        """Oldest first, where their names have dates."""
        if "/" in session or "\0" in session:
            return []
        main, others = self.store.transcript, self._others_of(session)
        names = [name for name in self._known.get(session, ()) if os.path.exists(f"{self.location}/{name}")]
        if not names and not (others and self._known.get(session) == []):  # or it is known to have only others
            names = [name for name in self._matching(main, session) if self._session_of(main, name) == session]
        if names or others:
            self._known[session] = names
        return sorted([(main, name) for name in names] + others, key=lambda found: os.path.basename(found[1]))

    def _others_of(self, session: str) -> list[Found]:
        """These can appear in any folder at any time, so one search serves all sessions for a while."""
        if (began := time.monotonic()) > self._others_expire:
            others = defaultdict(list)
            for log in self.store.others:
                for name, _ in scan(self.location, SESSION.sub("*", log.path)):
                    others[session_in(log.path, name) or ""].append((log, name))
            took = time.monotonic() - began
            self._others, self._others_expire = others, began + max(FRESH, THRIFT * took)
        names = {found[0].format(session=session) for log in self.store.others if (found := SESSION.search(log.path))}
        named = (found for name in names for found in self._others.get(name, ()))
        present = ((log, name) for log, name in named if os.path.exists(f"{self.location}/{name}"))
        return [(log, name) for log, name in present if self._session_of(log, name) == session]

    def _matching(self, log: Log, session: str, transcript: str = "") -> list[str]:
        pattern = log.path.format(session=glob.escape(session)).split("/")
        # Folders that a log shares with the transcript are known already.
        shared = zip(
            log.path.split("/")[:-1], self.store.transcript.path.split("/"), transcript.split("/")[:-1], strict=False
        )
        for depth, (mine, theirs, known) in enumerate(shared):
            if mine != theirs:
                break
            pattern[depth] = glob.escape(known)
        return sorted(name for name, _ in scan(self.location, "/".join(pattern)))

    def _session_of(self, log: Log, name: str) -> str | None:
        if "{session}" in log.path:
            return session_in(log.path, name)
        if name not in self._headers:
            with suppress(StoreProblem), self._open(name) as file:
                for event in first_events(file, log):
                    if isinstance(event, Opened) and event.session:
                        self._headers[name] = event.session
        return self._headers.get(name)

    @contextmanager
    def _open(self, name: str) -> Iterator[BinaryIO]:
        try:
            with (self.location / name).open("rb", buffering=BUFFER) as file:
                yield file
        except OSError as error:
            raise StoreProblem(f"{self.location / name} is unreadable: {error.strerror}.") from None
