"""The files by which a launch's hook and the daemon talk. They are files so that either can do without the other.

In the launch's folder:

    hook           the script that the CLI runs
    policy.json    the pane's rules, and how its CLI's hook talks
    bell           a FIFO that wakes the daemon
    asks/loaded    there once the CLI has run the hook
    asks/ID.ask    a call that the CLI is asking about; removing it withdraws the question
    asks/ID.wait   a FIFO that the hook holds open for as long as it would pass an answer on
    asks/ID.reply  that answer, which becomes ID.taken once the CLI has it

Decisions wait in the state folder's `decisions/`, which outlasts the launch, until the daemon records them.
A later roost must go on reading all of these, as an upgrade finds them in running panes.
"""

import json
import os
import time
from typing import Any

from roost.policy.verdict import Policy

LENT = ("worktrees", "handoffs")  # the folders in the state folder that agents are sent to


def put(path: str, value: object) -> None:
    """A reader sees all of it or none."""
    with open(draft := f"{path}.{os.getpid()}", "w") as file:
        file.write(json.dumps(value))
    os.rename(draft, path)


def get(path: str) -> Any:
    with open(path, "rb") as file:
        return json.loads(file.read())


def discard(*paths: str) -> None:
    for path in paths:
        try:  # noqa: SIM105, as contextlib is slow to import
            os.unlink(path)
        except FileNotFoundError:
            pass


def ring(path: str, sound: bytes = b".") -> bool:
    """Wake whoever holds a FIFO open. Returns whether anyone does."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        os.write(descriptor, sound)
    except OSError:  # it is full of rings already
        pass
    finally:
        os.close(descriptor)
    return True


def listen(path: str) -> int:
    discard(path)
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


def fresh_id() -> str:
    return os.urandom(6).hex()


def config_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def policy_of(brief: dict[str, Any]) -> Policy:
    """The rules in force, given `policy.json`. The user's own follow the config file as it is edited."""
    own, text = brief["user"], config_text(brief["config"])
    if text != brief["config_text"] and (own or "policy" in text):
        import tomllib

        from roost.policy.checking import checked

        own = checked(tomllib.loads(text).get("policy", {}))
    state, root = os.path.dirname(brief["decisions"]), brief["root"]
    lent = [f"{state}/{name}" for name in LENT]
    if os.path.realpath(root).startswith(f"{os.path.realpath(state)}/"):
        lent.append(root)
    files = [brief["config"], state, *brief.get("own", ())]
    policy = Policy(root=root, home=brief["home"], own=_with_real(files), lent=_with_real(lent))
    return policy.adding(own).adding(brief["rules"])


def _with_real(paths: list[str]) -> list[str]:
    return [*paths, *map(os.path.realpath, paths)]


def report(folder: str, brief: dict[str, Any], command: str, decision: str, rule: str | None) -> None:
    """Leave a decision of the policy's for the audit."""
    os.makedirs(brief["decisions"], exist_ok=True)
    told = {"at": time.time(), "command": command, "decision": decision, "rule": rule}
    put(f"{brief['decisions']}/{fresh_id()}.json", told | {"pane": brief["pane"], "pane_id": brief["pane_id"]})
    ring(f"{folder}/bell")
