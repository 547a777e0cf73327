"""A store that is a folder of transcripts."""

import glob
import json
import os
import re
import zlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from roost.stores.reader import Bookmark, Part, Reader, Session, StoreProblem
from roost.vendor import Files, JsonFile, JsonLines, Opened, Prompted
from roost.vendor.store import Log

BATCH = 1 << 20  # bytes
LONGEST_RECORD = 64 << 20
EDGE = 256  # the bytes before the cursor that must be unchanged for it to count
SESSION = re.compile(r"\{session(?::\.\d+)?\}")
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def session_in(template: str, path: str) -> str | None:
    """The `{session}` part of a path that the glob `template` matched."""
    for shape in (UUID, "[^/]+"):  # a `*` beside a UUID would otherwise take some of it
        pieces = [re.escape(piece).replace(r"\*", "[^/]*") for piece in SESSION.split(template)]
        if found := re.fullmatch(f"({shape})".join(pieces), path):
            return found[1]
    return None


def scan(folder: Path, pattern: str) -> Iterator[tuple[str, os.stat_result]]:
    for name in glob.iglob(pattern, root_dir=folder, include_hidden=True):
        with suppress(OSError):
            yield name, (folder / name).stat()


class FilesReader(Reader):
    def __init__(self, store: Files, location: Path) -> None:
        super().__init__(location)
        self.store = store
        self._transcripts: dict[str, str] = {}  # so that the globs run once for a session

    def _parts(self, session: str, cursor: Bookmark) -> list[Part]:
        parts = []
        for log, name in self._logs(session):
            part = Part(name, dict(cursor.get(name, {})))
            with self._open(name) as file:
                if isinstance(log, JsonLines):
                    _read_lines(file, log, part)
                else:
                    _read_whole(file, log, part)
            parts.append(part)
        return parts

    def sessions(self, since: float = 0) -> list[Session]:
        found = []
        for name, stat in scan(self.location, SESSION.sub("*", self.store.transcript.path)):
            if stat.st_mtime >= since and (session := self._session_of(name)):
                self._transcripts[session] = name
                found.append(Session(session, stat.st_mtime))
        return found

    def find(self, session: str) -> Session | None:
        name = self._transcript(session)
        return Session(session, (self.location / name).stat().st_mtime) if name else None

    def records(self, session: str) -> Iterator[str]:
        if name := self._transcript(session):
            with (self.location / name).open(encoding="utf-8", errors="surrogateescape", newline="") as file:
                yield from file

    def stamp(self, session: str | None) -> Hashable:
        stamps = []
        for _, name in self._logs(session) if session else []:
            with suppress(OSError):
                stat = os.stat(f"{self.location}/{name}")
                stamps.append((stat.st_ino, stat.st_size, stat.st_mtime_ns))
        return tuple(stamps)

    def folder(self, session: str | None) -> Path | None:
        name = session and self._transcript(session)
        return (self.location / name).parent if name else None

    def _logs(self, session: str) -> list[tuple[Log, str]]:
        transcript = self._transcript(session)
        if transcript is None:
            return []
        beside = [(log, name) for log in self.store.beside for name in sorted(self._matching(log, session, transcript))]
        return [(self.store.transcript, transcript), *((log, name) for log, name in beside if name != transcript)]

    def _transcript(self, session: str) -> str | None:
        if (name := self._transcripts.get(session)) and os.path.exists(f"{self.location}/{name}"):
            return name
        if "/" in session or "\0" in session:
            return None
        for name in sorted(self._matching(self.store.transcript, session)):
            if self._session_of(name) == session:
                self._transcripts[session] = name
                return name
        return None

    def _matching(self, log: Log, session: str, transcript: str = "") -> Iterator[str]:
        pattern = log.path.format(session=glob.escape(session)).split("/")
        # Folders that a log shares with the transcript are known already.
        shared = zip(
            log.path.split("/")[:-1], self.store.transcript.path.split("/"), transcript.split("/")[:-1], strict=False
        )
        for depth, (mine, theirs, known) in enumerate(shared):
            if mine != theirs:
                break
            pattern[depth] = glob.escape(known)
        return (name for name, _ in scan(self.location, "/".join(pattern)))

    def _session_of(self, name: str) -> str | None:
        log = self.store.transcript
        if "{session}" in log.path:
            return session_in(log.path, name)
        header = Part(name, {})
        with suppress(StoreProblem, ValueError), self._open(name) as file:
            header.take(log.read, json.loads(file.readline(BATCH)), 0)
        return next((event.session for event in header.events if isinstance(event, Opened)), None)

    @contextmanager
    def _open(self, name: str) -> Iterator[BinaryIO]:
        try:
            with (self.location / name).open("rb") as file:
                yield file
        except OSError as error:
            raise StoreProblem(f"{self.location / name} is unreadable: {error.strerror}.") from None


def _read_lines(file: BinaryIO, log: JsonLines, part: Part) -> None:
    if _edge(file, part.place.get("offset", 0)) != part.place.get("edge"):  # truncated, rewritten, or never read
        part.place.clear()
    start = offset = file.seek(part.place.get("offset", 0))
    while line := file.readline(LONGEST_RECORD):
        whole, known = line.endswith(b"\n"), len(part.events)
        try:
            if line.strip():
                part.take(log.read, json.loads(line), offset)
        except (ValueError, RecursionError) as error:
            if not whole and len(line) < LONGEST_RECORD:
                break  # still being written
            part.skip(offset, ValueError(str(error)))
        if log.after_prompt and any(isinstance(event, Prompted) for event in part.events[known:]):
            following = os.pread(file.fileno(), len(log.after_prompt), offset + len(line))
            if following != log.after_prompt:
                del part.events[known:]
                if log.after_prompt.startswith(following):
                    break  # too soon to tell
        offset += len(line)
        if offset - start >= BATCH:
            part.more = True
            break
    part.place |= {"offset": offset, "edge": _edge(file, offset)}


def _edge(file: BinaryIO, offset: int) -> int:
    return zlib.crc32(os.pread(file.fileno(), min(offset, EDGE), max(0, offset - EDGE)))


def _read_whole(file: BinaryIO, log: Log, part: Part) -> None:
    content = file.read(LONGEST_RECORD)
    if (digest := zlib.crc32(content)) == part.place.get("digest"):
        return
    try:
        record = json.loads(content) if isinstance(log, JsonFile) else {"text": content.decode("utf-8-sig", "replace")}
    except (ValueError, RecursionError):
        return  # caught in the middle of a rewrite
    part.place |= {"digest": digest, "prompts": 0}
    part.take(log.read, record, 0)
