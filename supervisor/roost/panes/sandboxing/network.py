"""A sandbox's questions about hosts that are not listed. `sandbox/outside/admission.py` has the files that they use."""

import time
from contextlib import suppress
from pathlib import Path

from roost import shapes
from roost.checkouts import confining
from roost.errors import Conflict, RoostError, Unavailable
from roost.panes.bell import Bell
from roost.panes.pane_state import PaneState
from roost.panes.questions import answered
from roost.policy import post
from roost.records import audit, turn_answers
from roost.sandbox import grants
from roost.sandbox.outside.admission import is_listed, not_listed
from roost.vendor import Given


class HostQuestions:
    def __init__(self, pane: PaneState, folder: Path, project: str) -> None:
        self.pane, self.folder, self.project = pane, folder, project
        self._waiting: dict[str, tuple[str, int]] = {}  # the host and port of each, oldest first
        self._refused: set[str] = set()  # with nobody asked; the audit has each once
        self._unread = True
        self._bell = Bell(folder, self._hear)  # if it does not work, the sandbox refuses

    def close(self) -> None:
        self._bell.close()

    def _hear(self) -> None:
        self._unread = True
        self.pane.woken.set()

    def step(self, *, at_work: bool) -> None:
        """What a CLI calls between turns is its own business, such as an update, and is not worth a person's time."""
        if not self._unread:
            return
        known, self._waiting, row = self._waiting, self._read(), self.pane.row
        for ask_id, (host, port) in list(self._waiting.items()):
            if is_listed(host, port, self._listed()):
                self._reply(ask_id, "")
            elif row.on_ask != "wait" or row.unattended:
                self._refuse(ask_id, "on-ask", "there is nobody to ask")
            elif ask_id not in known and not at_work:
                self._refuse(ask_id, "policy", "no turn is running")
        self._unread = False

    def asked(self) -> shapes.Ask | None:
        for ask_id, (host, port) in self._waiting.items():
            return shapes.Ask(
                id=ask_id,
                kind="network",
                text=f"Let it connect to {host}, port {port}?",
                tool=None,
                command=None,
                detail=None,
                options=[],
                whole=True,
                takes=["approve", "always", "deny", "reason"],
            )
        return None

    def answer(self, *, approve: bool, always: bool, reason: str | None, device: str | None) -> None:
        """A person's, to the question that is `asked`. An approval lasts as long as the launch."""
        ask = self.asked()
        if ask is None or not (self.folder / f"{ask['id']}.ask").exists():
            raise Conflict(f"{self.pane.row.name} has given up on that connection.")
        host, _ = self._waiting[ask["id"]]
        if always:
            grants.remember(self.pane.context.paths, self.project, host)
        self._record(ask["id"], "allow" if approve else "deny", "person", host if always else None)
        said = f' and said "{reason}"' if reason else ""
        self._reply(ask["id"], "" if approve else f"roost's sandbox refused {host}: the user denied it{said}.")
        allowed = answered.allowed_id("host", host) if always else None
        answered.record(self.pane, ask, Given(approve, reason), answered.Answerer("person", device), allowed)
        with suppress(Unavailable):
            turn_answers.add(self.pane.db, self.pane.row, ask, Given(approve, reason), "person")

    def _read(self) -> dict[str, tuple[str, int]]:
        found = {}
        for path in self.folder.glob("*.ask"):
            with suppress(FileNotFoundError):
                if not path.with_suffix(".reply").exists():
                    found[path.stem] = post.get(str(path))
        return {
            key: (found[key]["host"], found[key]["port"]) for key in sorted(found, key=lambda key: found[key]["at"])
        }

    def _listed(self) -> tuple[str, ...]:
        """Read anew, so that a host that is added or remembered counts in running panes too."""
        with suppress(RoostError):
            return confining.granted(self.pane.context.paths, self.project).hosts
        return ()

    def _refuse(self, ask_id: str, by: shapes.Decider, why: str) -> None:
        host, _ = self._waiting[ask_id]
        if host not in self._refused:
            self._refused.add(host)
            self._record(ask_id, "deny", by, None)
        self._reply(ask_id, not_listed(host, f"it is not a listed host, and {why}"))

    def _record(self, ask_id: str, decision: str, by: shapes.Decider, rule: str | None) -> None:
        (host, port), pane, key = self._waiting[ask_id], self.pane, f"network.{ask_id}"
        call = {"at": time.time(), "pane": pane.row.name, "command": f"connect to {host}:{port}"}
        with suppress(Unavailable):  # a full disk does not keep a question from being answered
            audit.add(pane.db, pane.id, key, call | {"decision": decision, "by": by, "rule": rule})
            audit.announce(pane.db, key)

    def _reply(self, ask_id: str, refusal: str) -> None:
        post.put(f"{self.folder}/{ask_id}.reply", refusal)
        del self._waiting[ask_id]
