"""Rules as a profile for macOS's `sandbox-exec`. It has never been run on macOS; the proof is what guards it.

Seatbelt only allows and denies, and its last matching rule counts. So what is private on Linux is closed here, a copy
is read-only, caches and the temporary folder are moved by their variables, and the ports are the machine's own.
"""

import os

from roost.sandbox.plan import Argument
from roost.sandbox.rules import Rules

BASE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow file-read-metadata)
(allow file-read* (literal "/") (subpath "/dev/fd") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty")
  (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.logd")
  (global-name "com.apple.FSEvents"))"""
OPEN_NETWORK = """(allow network* (local ip) (remote ip))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow system-socket)"""
SLOT = '(allow file-read* file-write* (subpath (param "SLOT")))'
PROXY = '(allow network-outbound (remote ip (param "PROXY")))'


def arguments(rules: Rules) -> list[Argument]:
    slot: list[Argument] = ["-D", ("slot", "SLOT={}")] if rules.slots else []
    return [*slot, "-D", ("proxy", "PROXY=localhost:{}"), "-p", profile(rules)]


def variables(rules: Rules) -> dict[str, Argument]:
    caches = [rule.value for rule in rules.paths if rule.access == "cache" and rule.value]
    return {name: ("slot", f"{{}}/{name}") for name in ("TMPDIR", *caches)} if rules.slots else {}


def profile(rules: Rules) -> str:
    lines = [BASE]
    for rule in rules.paths:
        place = f"(subpath {_quoted(rule.path)})"
        if rule.access == "write":
            lines.append(f"(allow file-read* file-write* {place})")
            if os.path.isdir(rule.path):
                lines.append(f"(deny file-write-unlink (literal {_quoted(rule.path)}))")  # as a mount cannot be moved
        elif rule.access in ("read", "copy"):
            lines += [f"(allow file-read* {place})", f"(deny file-write* {place})"]
        elif rule.access != "link":
            lines.append(f"(deny file-read-data file-read-xattr file-write* {place})")
    lines += [SLOT] if rules.slots else []
    if rules.socket:
        lines.append(f"(allow network-outbound (remote unix-socket (path-literal {_quoted(rules.socket)})))")
    if (network := rules.network) is None:
        return "\n".join([*lines, OPEN_NETWORK])
    reached = (*network["ports"], *network["serves"])
    lines += [PROXY, *(f'(allow network-outbound (remote ip "localhost:{port}"))' for port in reached)]
    lines += [f'(allow network-bind network-inbound (local ip "localhost:{port}"))' for port in network["serves"]]
    return "\n".join(lines)


def _quoted(path: str) -> str:
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"'
