"""Telling from a failed command's output what its sandbox kept from it, and the line that would let that in."""

import json
import os
import re
import sys
from collections.abc import Iterator

from roost.sandbox.rules import Rules, governing, is_within

PATH = re.compile(r"(?<![\w/.:-])~?(?:/[\w.@+-]+)+")
LOOPBACK = re.compile(r"(?:localhost|127\.0\.0\.1)\D{1,12}(\d{2,5})")
SEATBELT = "|operation not permitted|EPERM" if sys.platform == "darwin" else ""  # its words for both of these
READ_ONLY = re.compile(rf"(?i)read-only file system|EROFS{SEATBELT}")
REFUSED = re.compile(rf"(?i)refused|failed to connect{SEATBELT}")
MISSING = re.compile(r"(?i)no such file|not found|ENOENT|not exist|cannot|can't|could not|unable|nonexistent|denied")
MOST = 3


def hints(rules: Rules, output: str, home: str) -> str:
    """Nothing, if the output points at no such thing."""
    lines = list(dict.fromkeys(_wanted(rules, output, home)))[:MOST]
    if not lines:
        return ""
    return "\n".join(
        [
            *(f"roost: the sandbox {why}. The user can add `{line}` under [sandbox]." for why, line in lines),
            "roost: `roost trust --no-sandbox` runs this project's commands unconfined.",
        ]
    )


def _wanted(rules: Rules, output: str, home: str) -> Iterator[tuple[str, str]]:
    for line in output.splitlines():
        for named in PATH.findall(line) if READ_ONLY.search(line) or MISSING.search(line) else ():
            path = os.path.realpath(home + named[1:] if named.startswith("~") else named)
            if found := _kept_from(rules, path, home, writing=bool(READ_ONLY.search(line))):
                yield found
    for name in os.listdir(rules.folder) if MISSING.search(output) else ():
        links = (os.path.join(rules.folder, name), os.path.join(rules.folder, name, "bin/python"))
        for target in map(os.path.realpath, filter(os.path.islink, links)) if name in output else ():
            if found := _kept_from(rules, re.sub(r"/bin/python[\d.]*$", "", target), home, writing=False):
                yield found
    for name in rules.dropped:
        if re.search(rf"\b{re.escape(name)}\b", output):
            yield f"dropped the variable {name}", f"env = [{json.dumps(name)}]"
    if rules.network and REFUSED.search(output):
        for port in map(int, LOOPBACK.findall(output)):
            if port not in (*rules.network["ports"], *rules.network["serves"]):
                yield f"has no way to this machine's port {port}", f"ports = [{port}]"


def _kept_from(rules: Rules, path: str, home: str, *, writing: bool) -> tuple[str, str] | None:
    def line(kind: str, place: str) -> str:
        return f"{kind} = [{json.dumps('~' + place[len(home) :] if is_within(place, home) else place)}]"

    def is_there(place: str) -> bool:
        above = governing(place, rules.paths)
        shown = above is not None and above.access not in ("hidden", "private")
        return shown or any(is_within(rule.path, place) for rule in rules.paths)

    folder, rule = path if os.path.isdir(path) else os.path.dirname(path), governing(path, rules.paths)
    if is_within(path, "/proc") or is_within(path, "/dev") or (rule and rule.access in ("write", "cache")):
        return None
    if writing and not is_within(home, folder) and not is_within(path, rules.folder):
        return f"does not let it write to {folder}", line("write", folder)
    if os.path.exists(path) and not is_there(path):
        return f"hides {path}", line("read", path)
    if not os.path.exists(path) and os.path.isdir(folder) and not is_there(folder):
        return f"hides {folder}", line("write", folder)
    return None
