"""The part of the machine that every sandbox can read."""

import os
import stat
import sys
from collections.abc import Iterator

from roost.sandbox.rules import PathRule

LINUX = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/snap", "/nix/store")
LINKED = ("/etc/resolv.conf", "/run/current-system/sw", "/var/cache/fontconfig", "/gnu/store")
MACOS = ("/usr", "/bin", "/sbin", "/etc", "/opt", "/System/Library", "/System/Cryptexes", "/Library", "/nix/store")
DEVELOPER = ("/System/Volumes/Preboot/Cryptexes", "/Applications/Xcode.app", "/var/db/timezone", "/var/select")


def folders() -> tuple[str, ...]:
    return (*MACOS, *DEVELOPER) if sys.platform == "darwin" else (*LINUX, *LINKED)


def paths() -> list[PathRule]:
    rules = [
        *(PathRule(path, "read") for path in folders()),
        PathRule("/tmp", "private"),
        PathRule("/var/tmp", "private"),
    ]
    return [*rules, *_secrets("/etc")] if os.geteuid() == 0 else rules


def _secrets(folder: str) -> Iterator[PathRule]:
    """root has no privileges inside, but it still owns what other users cannot read."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            if not entry.stat().st_mode & stat.S_IROTH:
                yield PathRule(entry.path, "hidden")
            elif entry.is_dir():
                yield from _secrets(entry.path)
