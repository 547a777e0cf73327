"""The file that holds a whole conversation for the pane that takes it over. It lasts while a prompt names it."""

import os
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from roost.catalog import registry
from roost.history import briefing, transcript
from roost.limits import queries
from roost.panes.context import Context
from roost.panes.pane import Pane
from roost.stores import open_store
from roost.stores.reader import Reader
from roost.vendor import Vendor

KEPT = 30 * 86400  # seconds for which an export stays at most


@dataclass(frozen=True)
class Source:
    """A pane's conversation."""

    name: str
    vendor: Vendor
    store: Path
    session: str
    cwd: str

    @classmethod
    def of(cls, pane: Pane) -> "Source | None":
        launch, session = pane.launch, pane.view()["session"]
        if not (launch and launch.store and session):
            return None
        return cls(pane.row.name, registry.vendor(launch.vendor), Path(launch.store), session, launch.cwd)

    def reader(self) -> closing[Reader]:
        assert self.vendor.store
        return closing(open_store(self.vendor.store, self.store))


def folder_of(context: Context) -> Path:
    return context.paths.state / "handoffs"


def write(source: Source, folder: Path) -> tuple[briefing.Gist, str]:
    folder.mkdir(exist_ok=True)
    for old in folder.iterdir():
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - KEPT:
                old.unlink()
    gist, (handle, path) = briefing.Gist(), tempfile.mkstemp(".md", f"{source.name}-", folder)
    with source.reader() as reader, os.fdopen(handle, "w", encoding="utf-8", errors="replace") as file:
        turns = gist.noting(transcript.stored_turns(reader, source.vendor.name, source.session, tools=True))
        parts = transcript.markdown(source.name, source.vendor.name, source.session, source.cwd, turns)
        file.writelines(f"{part}\n" for part in parts)
    return gist, path


def remove_if_unused(context: Context, path: str, besides: int | None = None) -> None:
    if not queries.is_mentioned(context.db, path, besides):
        with suppress(OSError):
            os.unlink(path)


def remove_with(context: Context, pane: int) -> None:
    """Those that a pane was told of, unless its prompts have moved on to another."""
    told = queries.texts_with(context.db, pane, str(folder_of(context)))
    for path in map(str, folder_of(context).glob("*.md")):
        if any(path in text for text in told):
            remove_if_unused(context, path, besides=pane)
