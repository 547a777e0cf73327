"""Files in a folder that a sandbox can write to. No link is followed there, and no FIFO is waited on."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

LARGEST = 64 << 20


@contextmanager
def _parent(top: str, name: str, *, make: bool = False) -> Iterator[tuple[int, str]]:
    *folders, last = name.split("/")
    at = os.open(top, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for folder in folders:
            if make:
                _make(folder, at)
            below = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=at)
            os.close(at)
            at = below
        yield at, last
    finally:
        os.close(at)


def _make(folder: str, at: int) -> None:
    with suppress(OSError):
        os.unlink(folder, dir_fd=at)  # if it is anything but a folder
    with suppress(FileExistsError):
        os.mkdir(folder, dir_fd=at)


def make_folder(top: str, name: str) -> None:
    with _parent(top, name, make=True) as (at, last):
        _make(last, at)


def read(top: str, name: str) -> str:
    """Empty if it is not a plain file."""
    with suppress(OSError), _parent(top, name) as (at, last):
        descriptor = os.open(last, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=at)
        try:
            if stat.S_ISREG((found := os.fstat(descriptor)).st_mode):
                return os.fsdecode(os.read(descriptor, min(found.st_size, LARGEST)))
        finally:
            os.close(descriptor)
    return ""


def write(top: str, name: str, content: bytes, modified_ns: int | None = None) -> None:
    with _parent(top, name, make=True) as (at, last):
        draft = f"{last}.{os.urandom(4).hex()}.lock"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=at), "wb") as file:
            file.write(content)
            file.flush()
            if modified_ns:
                os.utime(file.fileno(), ns=(modified_ns, modified_ns))
        os.rename(draft, last, src_dir_fd=at, dst_dir_fd=at)


def remove(top: str, name: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError), _parent(top, name) as (at, last):
        os.unlink(last, dir_fd=at)
