"""The search index: what was said in each session, in compressed pieces, and FTS5's word lists for those.

FTS5 keeps no text of its own here, so a piece leaves it by giving it that text again.
"""

import json
import sqlite3
import zlib
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from roost.records import index
from roost.records.scanned import storable
from roost.stores.reader import Session
from roost.system.paths import Paths

SCHEMA = """
    CREATE TABLE sessions (
        id INTEGER PRIMARY KEY, vendor TEXT NOT NULL, location TEXT NOT NULL, session TEXT NOT NULL, created_at REAL,
        stamp TEXT, cwd TEXT, twin TEXT, is_child INTEGER, turn TEXT, cursor TEXT, seen BLOB,
        UNIQUE (vendor, location, session)
    );
    CREATE TABLE pieces (id INTEGER PRIMARY KEY, session INTEGER NOT NULL, at REAL NOT NULL);
    CREATE INDEX pieces_by_session ON pieces (session);
    CREATE TABLE contents (id INTEGER PRIMARY KEY, messages BLOB NOT NULL);
    CREATE VIRTUAL TABLE words USING fts5(
        text, content='', tokenize="unicode61 remove_diacritics 0 categories 'L* N* M*'"
    );
    INSERT INTO words (words, rank) VALUES ('hashsize', 4000000);  -- bytes of word lists that are written at once
    INSERT INTO words (words, rank) VALUES ('automerge', 8);
"""
COMMIT = 4_000_000  # characters; each commit writes word lists of its own, which FTS5 must later merge
Message = tuple[float, str]  # when, and what
Indexed = Callable[[str], str]  # gives the text in which FTS5 is to find the words


@dataclass
class Followed:
    """A session, and how far it has been read."""

    stamp: str | None = None
    cwd: str | None = None
    twin: str | None = None  # the id under which another vendor's store may have it too
    is_child: bool = False
    turn: str = ""  # the key of the latest prompt
    cursor: dict[str, Any] = field(default_factory=dict)
    seen: set[int] = field(default_factory=set)  # a digest of each message, as stores repeat them


class Piece(NamedTuple):
    at: float  # of its latest message
    packed: bytes
    text: str  # for FTS5


@dataclass
class Stretch:
    """Some pieces of a session, and how far that leaves it read."""

    session: Session
    followed: Followed
    pieces: list[Piece] = field(default_factory=list)
    more: bool = False


class Match(NamedTuple):
    session: int
    piece: int
    at: float
    score: float


class Where(NamedTuple):
    vendor: str
    location: str
    session: str
    cwd: str | None


def pack(messages: Sequence[Message], indexed: Indexed) -> Piece:
    packed = zlib.compress(json.dumps(messages, ensure_ascii=False).encode(), 4)  # 6 saves only a hundredth
    return Piece(max(at for at, _ in messages), packed, _text(messages, indexed))


def _text(messages: Iterable[Message], indexed: Indexed) -> str:
    return "\n".join(indexed(text) for _, text in messages)


class Texts:
    def __init__(self, connection: sqlite3.Connection, indexed: Indexed) -> None:
        self.db, self._indexed = connection, indexed

    @staticmethod
    def file(paths: Paths) -> AbstractContextManager[sqlite3.Connection]:
        return index.opened(paths, "search", SCHEMA)

    def known(self, vendor: str, location: str) -> dict[tuple[str, float | None], tuple[int, str | None]]:
        """By a session's id and birth: its row and its stamp."""
        query = "SELECT session, created_at, id, stamp FROM sessions WHERE vendor = ? AND location = ?"
        return {row[:2]: row[2:] for row in self.db.execute(query, (vendor, storable(location)))}

    def followed(self, vendor: str, location: str, session: str, stamp: str | None) -> Followed:
        """How far it has been read, with the stamp that it is to have once it is read to its end."""
        query = """
            SELECT cwd, twin, is_child, turn, cursor, seen FROM sessions
            WHERE (vendor, location, session) = (?, ?, ?)"""
        if found := self.db.execute(query, (vendor, storable(location), storable(session))).fetchone():
            cwd, twin, is_child, turn, cursor, seen = found
            return Followed(stamp, cwd, twin, is_child, turn, json.loads(cursor), set(array("I", seen)))
        return Followed(stamp)

    def add(self, vendor: str, location: str, stretches: Iterable[Stretch]) -> None:
        """Record each one's pieces together with the cursor that follows them."""
        size = 0
        with self.db:
            for stretch in stretches:
                self._add(vendor, location, stretch)
                if (size := size + sum(len(piece.text) for piece in stretch.pieces)) >= COMMIT:
                    self.db.commit()
                    size = 0

    def _add(self, vendor: str, location: str, stretch: Stretch) -> None:
        name, read = (vendor, storable(location), storable(stretch.session.id)), stretch.followed
        added = "INSERT OR IGNORE INTO sessions (vendor, location, session, created_at) VALUES (?, ?, ?, ?)"
        self.db.execute(added, (*name, stretch.session.created_at))
        (row,) = self.db.execute("SELECT id FROM sessions WHERE (vendor, location, session) = (?,?,?)", name).fetchone()
        for at, packed, text in stretch.pieces:
            piece = self.db.execute("INSERT INTO pieces VALUES (NULL, ?, ?)", (row, at)).lastrowid
            self.db.execute("INSERT INTO contents VALUES (?, ?)", (piece, packed))
            self.db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (piece, text))
        self.db.execute(
            "UPDATE sessions SET (stamp, cwd, twin, is_child, turn, cursor, seen) = (?,?,?,?,?,?,?) WHERE id = ?",
            (
                *(None if stretch.more else read.stamp, storable(read.cwd), storable(read.twin), read.is_child),
                *(storable(read.turn), json.dumps(read.cursor), array("I", read.seen), row),
            ),
        )

    def forget(self, sessions: Collection[int]) -> None:
        with self.db:
            for session in sessions:
                for (piece,) in self.db.execute("SELECT id FROM pieces WHERE session = ?", (session,)).fetchall():
                    text = _text(self.messages(piece), self._indexed)
                    self.db.execute("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", (piece, text))
                    self.db.execute("DELETE FROM contents WHERE id = ?", (piece,))
                self.db.execute("DELETE FROM pieces WHERE session = ?", (session,))
                self.db.execute("DELETE FROM sessions WHERE id = ?", (session,))

    def matches(self, phrase: str, *, prefix: bool, since: float) -> Iterator[Match]:
        """`phrase` is words with no punctuation."""
        query = """
            SELECT session, id, at, -bm25(words) FROM words CROSS JOIN pieces ON id = words.rowid
            WHERE words MATCH ? AND at >= ?"""
        return map(Match._make, self.db.execute(query, (f'"{phrase}"*' if prefix else f'"{phrase}"', since)))

    def messages(self, piece: int) -> list[Message]:
        (packed,) = self.db.execute("SELECT messages FROM contents WHERE id = ?", (piece,)).fetchone()
        return [(at, text) for at, text in json.loads(zlib.decompress(packed))]

    def listed(self) -> dict[int, Where]:
        """Not subagents; and of a session that two vendors store, the one that resumes it as it ran."""
        query = """
            SELECT id, vendor, location, session, cwd FROM sessions WHERE NOT is_child
            AND (session, ifnull(cwd, '')) NOT IN (SELECT twin, ifnull(cwd, '') FROM sessions WHERE twin NOT NULL)"""
        return {row[0]: Where(*row[1:]) for row in self.db.execute(query)}
