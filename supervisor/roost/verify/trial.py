"""One vendor on a stage, and the moves that the contract's checks are made of."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import TypeVar, Unpack

from roost import shapes
from roost.errors import RoostError
from roost.host.client import HostClient, HostGone
from roost.matching import Sight
from roost.stores.location import locate
from roost.vendor import Rehearsal, Setup, Vendor
from roost.verify import replay
from roost.verify.model import ServedCall, say
from roost.verify.model.protocols import Tokens, total
from roost.verify.stage import Stage

T = TypeVar("T")

PATIENCE = 180.0  # seconds for any one thing to happen; some CLIs take a minute to start on a busy machine
WATCH = 1.5  # seconds for which to see that something does not happen
SIZE = [100, 32]
RECENT = 10  # how many of the latest side calls may count in a turn
# One CLI refuses a short summary, and another takes a repeated sentence for a model that is stuck.
FILLER = " ".join(f"Nothing much happened in part {part}." for part in range(25))


class Breach(RoostError):
    """The CLI, as roost sees it, did not do what the contract says."""


class Inapplicable(Exception):
    """The check is about something that this CLI does not have."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Breach(f"{what} is {found!r}, not {wanted!r}.")


def needs(feature: T | None, lack: str) -> T:
    if not feature:
        raise Inapplicable(lack)
    return feature


def usage_of(calls: Iterable[Tokens]) -> shapes.Usage:
    tokens = total(calls)
    return {"input": tokens.input, "cached": tokens.cached, "output": tokens.output}


def subsets(calls: Sequence[ServedCall]) -> Iterator[tuple[ServedCall, ...]]:
    return (some for size in range(len(calls) + 1) for some in itertools.combinations(calls, size))


@dataclass(frozen=True)
class Scene:
    name: str
    shows: str  # as `replay.shows` takes it
    sight: Sight


class Trial:
    """Checks share a `pane`, as starting a CLI is slow."""

    def __init__(self, vendor: Vendor, rehearsal: Rehearsal, stage: Stage, patience: float = PATIENCE) -> None:
        self.vendor, self.rehearsal, self.stage, self.patience = vendor, rehearsal, stage, patience
        self.client, self.model = stage.client, stage.model
        self.model.unscripted = FILLER
        self.args = [stage.fill(arg) for arg in rehearsal.args]
        self.options: shapes.PaneOptions = {}  # for every pane that it starts
        self.version: str | None = None
        self.scenes: dict[str, Scene] = {}
        self.turns: dict[str, list[replay.Expected]] = {}  # by session, for the panes that are gone
        self._pane: str | None = None
        self._serials = itertools.count(1)

    @property
    def pane(self) -> str:
        if self._pane is None:
            self._pane = self.start()
            self._decline_offers(self._pane)
        return self._pane

    @property
    def store(self) -> Path:
        store = needs(self.vendor.store, "It has no store.")
        return locate(store, self.stage.env, str(self.stage.project), self.stage.paths)

    def start(self, **options: Unpack[shapes.PaneOptions]) -> str:
        given: shapes.PaneOptions = {"cwd": str(self.stage.project), "size": SIZE, "args": self.args}
        given.update(self.options)
        given.update(options)
        given["name"] = f"pane{next(self._serials)}"
        return self.client.create(self.vendor.name, **given)["name"]

    @contextmanager
    def on_stock_settings(self) -> Iterator[None]:
        tuned, self.args = self.args, self.args if self.vendor.program.own else []  # which name the agent to run
        with self.stage.changed(self.rehearsal.stock or Setup()):
            yield
            self.remove_panes()
        self.args = tuned

    def remove_panes(self) -> None:
        self._pane = None
        for pane in self.client.panes():
            for turn in self.client.turns(pane["name"]):
                self.keep(turn["session"], turn["prompt"], turn["outcome"], turn["reply"])
            self.client.remove(pane["name"])

    def keep(self, session: str, prompt: str, outcome: str | None, reply: str | None) -> None:
        self.turns.setdefault(session, []).append({"prompt": prompt.strip(), "outcome": outcome, "reply": reply})

    def word(self, stem: str) -> str:
        """A word that no other prompt or reply holds."""
        return f"{stem}{next(self._serials):03}"

    def tool_prompt(self, stem: str = "made", then: str | None = None) -> tuple[str, Path]:
        """A prompt whose tool needs approval, and the file that the tool would make before it runs `then`."""
        needs(any(ask.kind == "tool" for ask in self.vendor.asks), "It never asks before it runs a tool.")
        file = self.stage.project / self.word(stem)
        rest = f"{file.name} && {then}" if then else file.name
        return Template(self.rehearsal.tool_prompt).substitute(FILE=rest, REPLY=self.word("done")), file

    # Waiting

    def until(self, what: str, condition: Callable[[], T | None]) -> T:
        deadline = time.monotonic() + self.patience
        while not (found := condition()):
            if time.monotonic() > deadline:
                raise Breach(f"Waited {self.patience:.0f} s for {what}.")
            time.sleep(0.05)
        return found

    def reach(self, pane: str, *states: shapes.State) -> shapes.Pane:
        return self.client.wait(pane, *states, timeout=self.patience)

    def _decline_offers(self, pane: str) -> None:
        """Wait for its prompt. A first start may offer something, such as the release notes."""
        while (ask := self.reach(pane, "idle", "awaiting_input")["ask"]) and ask["kind"] == "question":
            self.client.deny(pane, ask["id"])
        self.reach(pane, "idle")

    def approving(self, what: str, condition: Callable[[shapes.Pane], bool]) -> None:
        """Wait until the shared pane meets a condition, and approve whatever it asks meanwhile."""

        def met() -> bool:
            if ask := (pane := self.client.pane(self.pane))["ask"]:
                self.client.approve(self.pane, ask["id"])
            return not ask and condition(pane)

        self.until(what, met)

    def heard(self, prompt: str) -> None:
        self.until("the prompt to reach the model", lambda: any(prompt in heard for heard in self.model.prompts))

    def ending(self, prompt: shapes.Prompt, outcome: shapes.Outcome = "completed") -> shapes.Turn:
        turn = self.client.turn_of(prompt["id"], timeout=self.patience)
        if turn is None:
            raise Breach("The prompt made no turn.")
        expect("The turn's prompt", turn["prompt"].strip(), prompt["text"])
        expect(f"The outcome ({turn['error']})" if turn["error"] else "The outcome", turn["outcome"], outcome)
        return turn

    def reply_to(self, prompt: shapes.Prompt) -> str | None:
        """The reply of a prompt whose text the CLI may alter."""
        turn = self.client.turn_of(prompt["id"], timeout=self.patience)
        if turn is None or turn["outcome"] != "completed":
            raise Breach(f"{prompt['text'][:40]!r} made no turn that completed.")
        return turn["reply"]

    def converse(self, pane: str, reply: str | None = None) -> shapes.Turn:
        """One plain turn, whose reply must be exact."""
        reply = reply or self.word("hello")
        turn = self.ending(self.client.send(pane, say(reply)))
        expect("The reply", turn["reply"], reply)
        return turn

    def asked(self, pane: str) -> shapes.Ask:
        ask = self.reach(pane, "awaiting_input")["ask"]
        if ask is None or ask["kind"] != "tool":
            raise Breach(f"The ask is {ask}, not one about a tool.")
        return ask

    def held(self, pane: str) -> shapes.Prompt:
        """Send a prompt that must not be typed yet."""
        state = self.client.pane(pane)["state"]
        prompt = self.client.send(pane, say(self.word("held")))
        time.sleep(WATCH)
        expect("The held prompt", [held["state"] for held in self.client.queue(pane)][-1:], ["queued"])
        expect("The state", self.client.pane(pane)["state"], state)
        return prompt

    def command(self, pane: str, command: str) -> None:
        """Run a slash command to its end, agreeing if it asks whether to."""

        def taken() -> bool:
            if (now := self.client.pane(pane))["ask"]:
                self.client.approve(pane)
                return False
            return now["state"] == "idle" and not now["queued"] and replay.shows(self.vendor, self.sight(pane), "ready")

        self.client.send(pane, command)
        self.until(f"{command} to finish", taken)

    # Evidence

    def served(self, since: int = 0, *, aside: bool = False) -> list[ServedCall]:
        """The finished calls; either those that the plugin knows for side calls, or all the others."""
        words = self.rehearsal.side_calls
        finished = (call for call in self.model.calls[since:] if call.status == 200)
        return [call for call in finished if any(word in call.prompt for word in words) == aside]

    def calls(self, prompt: str) -> list[ServedCall]:
        """A prompt's finished calls, less the side calls. Most of those, as for a title, are offered fewer tools."""
        calls = [call for call in self.served() if prompt in call.prompt]
        most = max((len(call.offered) for call in calls), default=0)
        return [call for call in calls if len(call.offered) == most]

    def was_sent(self, *texts: str) -> bool:
        """Whether one of the latest requests held any of these, anywhere."""
        return any(text.encode() in body for body in list(self.model.bodies) for text in texts)

    def expect_tokens(self, turn: shapes.Turn) -> None:
        if self.vendor.estimates:
            expect("Whether the turn has an estimate of its input", turn["usage"]["input"] > 0, True)
        else:
            self.expect_usage("The turn's usage", turn["usage"], self.calls(turn["prompt"].strip()))

    def expect_usage(self, what: str, found: shapes.Usage, calls: list[ServedCall]) -> list[ServedCall]:
        """It is that of `calls`, and of whichever side calls the CLI has stored by now. Returns all of these."""
        for some in subsets(self.served(aside=True)[-RECENT:]):
            if found == usage_of(counted := [*calls, *some]):
                return counted
        raise Breach(f"{what} is {found}, not {usage_of(calls)}.")

    def sight(self, pane: str) -> Sight:
        launch = self.client.pane(pane)["launch"] or ""
        if host := HostClient.connect(self.stage.paths.launch(launch)):
            with closing(host), suppress(HostGone):
                return host.sight().wait()
        raise Breach("The CLI has exited.")

    def see(self, pane: str, name: str, shows: str) -> None:
        """Wait until the vendor's rules read the screen that way, and keep it as a scene."""

        def look() -> Sight | None:
            return sight if replay.shows(self.vendor, sight := self.sight(pane), shows) else None

        self.scenes[name] = Scene(name, shows, self.until(f"the screen to read as {shows}", look))

    def screens(self) -> str:
        """What each pane shows, and what roost makes of it."""
        shown = []
        with suppress(RoostError):
            for name in (pane["name"] for pane in self.client.panes()):
                why = self.client.explain(name)
                shown += [f"── {name} is {why['state']}: {why['decided_by']['says']}", *why["problems"]]
                shown += [f"{prompt['state']} prompt: {prompt['why']}" for prompt in self.client.queue(name)]
                shown.append(self.client.screen(name)["text"])
        return "\n".join(shown)
