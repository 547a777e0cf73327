"""Reading vendors' stores, and never writing to them."""

from pathlib import Path

from roost.stores.database import DatabaseReader
from roost.stores.files import FilesReader
from roost.stores.logs import Only
from roost.stores.reader import Reader
from roost.vendor import Database
from roost.vendor.store import Store


def open_store(store: Store, location: Path, *, only: Only | None = None) -> Reader:
    return DatabaseReader(store, location) if isinstance(store, Database) else FilesReader(store, location, only=only)
