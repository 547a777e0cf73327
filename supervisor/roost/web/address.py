"""Where the page is reached."""

import ipaddress
import re
import socket

from roost.errors import Invalid
from roost.records.web import Site
from roost.text import excerpt

AUTHORITY = re.compile(r"(?P<name>[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::(?P<port>\d{1,5}))?")
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def origin(url: str) -> str:
    """A proxy's URL, as a browser writes it in `Origin`."""
    scheme, _, authority = url.lower().removesuffix("/").partition("://")
    found = AUTHORITY.fullmatch(authority)
    if scheme not in DEFAULT_PORTS or not found or int(found["port"] or 0) > 65535:
        fix = "Give a scheme and a host with no path, as in https://desk.example.ts.net."
        raise Invalid(f"'{excerpt(url, 80)}' cannot be the page's URL.", fix)
    return f"{scheme}://{authority.removesuffix(DEFAULT_PORTS[scheme])}"


def name_in(authority: str) -> str:
    found = AUTHORITY.fullmatch(authority.lower().rpartition("://")[2])
    return found["name"].strip("[]") if found else ""


def numeric(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    return address.is_loopback if (address := numeric(name)) else name == "localhost"


def own_name(site: Site) -> str:
    """What to call this machine, where the page listens on all of its addresses."""
    return socket.gethostname().lower() if (address := numeric(site.host)) and address.is_unspecified else site.host


def url_of(site: Site) -> str:
    name = own_name(site)
    return site.url or f"http://{f'[{name}]' if ':' in name else name}:{site.port}"


def warning(site: Site) -> str | None:
    url = url_of(site)
    if url.startswith("https:") or (is_loopback(site.host) and is_loopback(name_in(url))):
        return None
    return (
        "The page is open to the network without HTTPS. Anyone who can watch that network can read it, "
        "take a device's secret, and run commands as you. Put an HTTPS proxy in front, and name it with --url."
    )
