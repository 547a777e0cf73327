"""The variables that stay outside: those that lead out of a sandbox, and secrets that its program does not need."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

MARK = "ROOST_SANDBOX"  # set in a sandboxed pane, and for what runs on its work
LEAD_OUT = (
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "GIT_ASKPASS",
    "GPG_AGENT_INFO",
    "DBUS_SESSION_BUS_ADDRESS",
    "DOCKER_HOST",
    "CONTAINER_HOST",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "TMUX",
    "KRB5CCNAME",
    "GIT_CONFIG_GLOBAL",
    "VSCODE_IPC_HOOK_CLI",
    "VSCODE_GIT_IPC_HANDLE",
    "ROOST_GATEWAY",
)
SECRET = re.compile(
    r"(?i)TOKEN(?!S|IZ)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(KEY|KEY_ID|PAT|PASS|AUTH|DSN|COOKIE)$"
    r"|_PWD$|_KEY_|^(OP|BW)_SESSION|WEBHOOK"
)
PASSWORD = re.compile(r"://[^/\s@:]*:[^/\s@]+@")


def dropped(env: Mapping[str, str], needed: Sequence[str], *, networked: bool) -> list[str]:
    """`needed` are patterns for names. A program that keeps the network keeps its proxy, index and database."""

    def stays_out(name: str, value: str) -> bool:
        if name.startswith("GIT_CONFIG_KEY_"):
            return False
        if not networked and (name.lower() == "all_proxy" or PASSWORD.search(value)):
            return True
        return name in LEAD_OUT or bool(SECRET.search(name))

    leaving = (name for name, value in env.items() if stays_out(name, value))
    return [name for name in leaving if not any(fnmatchcase(name, pattern) for pattern in needed)]
