"""Rules as a profile for macOS's `sandbox-exec`. It has never been run on macOS; the proof is what guards it.

Seatbelt only allows and denies. So what is private on Linux is closed here, a copy is read-only, caches and the
temporary folder are moved by their variables, and the ports are the machine's own.

Its last matching rule counts, but only among those for one operation: a rule for `file-read-data` beats any for
`file-read*`, wherever it stands.
"""

import os

from roost.sandbox.plan import Argument
from roost.sandbox.rules import Rules

TIOCSTI = 0x80017472  # it types into a terminal. Older systems do not know its name
BASE = f"""(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
; Either of these two would show the environment of any process of the user's. `default` does not cover the second.
(deny sysctl-read (sysctl-name-regex #"procargs"))
(deny process-info-pidinfo)
(allow process-info-pidinfo (target same-sandbox))
; These change a file through a descriptor that is only for reading.
(deny system-fcntl (fcntl-command 80 110))
(allow system-socket (socket-domain AF_UNIX))
(allow file-read* (literal "/") (subpath "/dev/fd") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty")
  (literal "/dev/ptmx") (subpath "/dev/fd"))
; The terminals that it has opened itself.
(allow file-read* file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))
(deny file-ioctl (ioctl-command {TIOCSTI}))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.logd")
  (global-name "com.apple.FSEvents") (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.SystemConfiguration.configd"))"""
OPEN_NETWORK = """(allow network* (local ip) (remote ip))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.networkd"))
(allow system-socket)"""
SLOT = """(allow file-read* file-write* (subpath (param "SLOT")))
(allow network-bind network-inbound (local unix-socket (subpath (param "SLOT"))))
(allow network-outbound (remote unix-socket (subpath (param "SLOT"))))"""
PROXY = '(allow network-outbound (remote ip (param "PROXY")))'


def arguments(rules: Rules) -> list[Argument]:
    slot: list[Argument] = ["-D", ("slot", "SLOT={}")] if rules.slots else []
    return [*slot, "-D", ("proxy", "PROXY=localhost:{}"), "-p", profile(rules)]


def variables(rules: Rules) -> dict[str, Argument]:
    caches = [rule.value for rule in rules.paths if rule.access == "cache" and rule.value]
    temporary = [name for name, value in rules.variables.items() if value == "/tmp"]
    moved = ("TMPDIR", "TMPPREFIX", *temporary, *caches)  # zsh writes its here-documents at the second
    return {name: ("slot", f"{{}}/{name}") for name in moved} if rules.slots else {}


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
            # It must seem missing, as on Linux: git does nothing at all if a file of its settings is refused.
            lines += [f"(deny file-read* (with errno ENOENT) {place})", f"(deny file-write* {place})"]
    lines.append("(allow file-read-metadata)")  # the way to an open folder may lead through a closed one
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
