"""Reading vendors' stores, and never writing to them."""

from pathlib import Path

from roost.stores.database import DatabaseReader
from roost.stores.files import FilesReader
from roost.stores.reader import Reader
from roost.vendor import Database
from roost.vendor.store import Store


def open_store(store: Store, location: Path, *, skims: bool = False) -> Reader:
    """A reader that `skims` promises only each session's header, first prompt and calls."""
    return DatabaseReader(store, location) if isinstance(store, Database) else FilesReader(store, location, skims=skims)
