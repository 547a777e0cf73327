"""Which requests the page's listener takes.

A device shows its secret in a header, and never in a cookie. So no other site can borrow it, and it is not sent to
whatever else listens on this host's other ports, such as an agent's development server.
"""

import re
from collections.abc import Mapping

from roost.errors import Forbidden, NotFound
from roost.records.web import Site
from roost.web import address

PANE = r"/v1/panes/(?:\w[\w.+-]*:)?\w[\w.+-]*"
# The daemon's routes that a paired device may call. Only GET is open to one that is read-only.
SHARED = {
    "GET": re.compile(
        r"/v1/(panes|events/(latest|stream)|vendors|search|transcript|usage|report|landings|tasks(/[\w.+-]+)?)"
        r"|/v1/machines/\w[\w.+-]*/vendors"
        rf"|{PANE}(/(turns|prompts|allowed|screen/stream|diff|work|pr))?"
    ),
    "POST": re.compile(
        rf"/v1/panes|{PANE}/(answer|prompts|prompts/\d+/(cancel|retry)|release|interrupt|stop|resume|keys|seen"
        r"|budget|handoff|unseen|allowed/\w+/revoke"
        r"|check|drafts|comments|fix|undo|redo|land|pr|pr/unfollow)|/v1/landings/\d+/cancel"
        r"|/v1/tasks(/[\w.+-]+/(retry|drop))?|/v1/backlog/(start|pause)"
    ),
}

HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types worker"
    ),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-accel-buffering": "no",  # or nginx would hold back the streams
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}


def is_file(path: str) -> bool:
    """The page's own files, which hold nothing about panes."""
    return not path.startswith(("/v1/", "/web/"))


def check_source(site: Site, path: str, headers: Mapping[str, str]) -> None:
    host = headers.get("host", "").lower()
    name = address.name_in(host)
    known = {"localhost", address.own_name(site), address.name_in(address.url_of(site))}
    # A rebound domain can reach any address, but its requests still carry its name.
    if name not in known and not address.numeric(name):
        raise Forbidden("The page is not served under that name.", "Name a proxy with `roost web --url`.")
    foreign = headers.get("origin") not in (None, f"http://{host}", site.url)
    if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_file(path)):
        raise Forbidden("Other sites may not use this page.")


def check_shared(method: str, path: str, *, read_only: bool) -> None:
    if read_only and method != "GET":
        raise Forbidden("This device is read-only.", "Pair it again with a link from `roost web`.")
    if method not in SHARED or not SHARED[method].fullmatch(path):
        raise NotFound("The page has no such route.", "The whole API is on the listener of `roost serve`.")
