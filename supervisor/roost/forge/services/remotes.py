"""What a remote's URL says."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

SSH = ("ssh", "git+ssh", "ssh+git")
PORTS = {"http": 80, "https": 443}
SCP = re.compile(r"(?:[^@/]+@)?(\[[^\]/]+\]|[^:/]+):(?!//)(.+)")
HOST = re.compile(r"[\w:][\w.:-]*")
NAME = re.compile(r"(?!\.+$)[\w.-]+")


@dataclass(frozen=True)
class Address:
    """It has no user and no password, so it may be shown."""

    host: str
    port: int | None  # of a web server; None over any other protocol
    ssh: bool
    prefix: str  # what comes before the owner, where a forge is served under a path
    owner: str
    name: str

    def is_at(self, site: str) -> bool:
        parts = urlsplit(site)
        if self.port is None:
            return self.host == parts.hostname
        there = (parts.hostname, parts.port or PORTS.get(parts.scheme), parts.path.strip("/"))
        return (self.host, self.port, self.prefix) == there


def read_address(url: str) -> Address | None:
    """None for a folder, or anything else that names no repository on a forge."""
    if found := SCP.fullmatch(url):
        url = f"ssh://{found[1]}/{found[2]}"
    try:
        parts = urlsplit(url)
        port = (parts.port or PORTS[parts.scheme]) if parts.scheme in PORTS else None
    except ValueError:
        return None
    path = unquote(parts.path).strip("/").removesuffix(".git").split("/")
    host = parts.hostname or ""
    if len(path) < 2 or not HOST.fullmatch(host) or not all(map(NAME.fullmatch, path[-2:])):
        return None
    return Address(host, port, parts.scheme in SSH, "/".join(path[:-2]), *path[-2:])
