"""The decisions, the queue and the fold, under any order of events. Only the CLI, its host and the clock are models."""

from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from roost.host.messages import Match, Terminal
from roost.matching import Sight
from roost.panes import turns
from roost.panes.queue import delivery
from roost.panes.snapshot import PaneSnapshot
from roost.records.conversation import Conversation
from roost.records.database import Database
from roost.records.queue import Queue
from roost.records.rows import Binding, Launch, PaneRow, Prompt
from roost.stores.reader import Batch
from roost.vendor import Ask, Program, Prompted, Screen, TurnEnded, Vendor
from roost.verify.replay import terminal_of

# Its composer stays on the screen under a question, so only the core's rules keep a prompt out of one.
VENDOR = Vendor(
    name="model",
    program=Program("model", version="", install=""),
    ready=Screen("^>$", last=1),
    idle=Screen("^>", last=1),
    asks=(Ask("tool", Screen("^Allow", last=2)),),
)
SCREENS = {"ready": [">"], "draft": ["> half"], "working": ["..."], "asking": ["Allow?", ">"]}


class Pane(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.db = Database(":memory:")
        self.db.insert(PaneRow(name="p", vendor="model", cwd="/", since=0))
        self.db.insert(Launch(pane=1, token="t", vendor="model", cwd="/", marker="", started_at=0))
        self.binding = self.db.insert(Binding(launch=1, session="s", how="", started_at=0))
        self.queue, self.conversation = Queue(self.db, 1), Conversation(self.db, 1, ())
        self.now = self.entered_at = 1000.0
        self.show("ready")
        self.told = self.terminal()  # what the daemon last heard, which may be out of date
        self.unwritten, self.store = [], []  # a CLI writes its records late
        self.tickets, self.typed, self.made = set(), [], 0

    def show(self, screen):
        self.screen, self.since = screen, self.now

    def terminal(self):
        holding = terminal_of(VENDOR, Sight(SCREENS[self.screen])).matches
        return Terminal({name: Match("", self.since) for name in holding}, entered_at=self.entered_at)

    def enter(self, text):
        self.made += 1
        self.unwritten.append(Prompted(text, key=str(self.made), at=self.now))
        self.entered_at = self.now
        self.show("working")

    def submit(self, prompt):
        """As a host does: a ticket once, and only while the rule `ready` holds."""
        if prompt.ticket not in self.tickets and "ready" in self.terminal().matches:
            self.tickets.add(prompt.ticket)
            self.typed.append((prompt.id, self.screen))
            self.enter(prompt.text)
        return prompt.ticket in self.tickets

    # People

    @rule(text=st.sampled_from(["go on", "go on", "other"]), urgent=st.booleans())
    def send(self, text, urgent):
        self.made += 1
        self.queue.add(Prompt(pane=1, text=text, message=str(self.made), urgent=urgent, queued_at=self.now))

    @precondition(lambda self: self.screen in ("ready", "draft"))
    @rule(text=st.sampled_from(["go on", None]))
    def type_by_hand(self, text):
        self.enter(text) if text else self.show("draft")

    # The CLI

    @rule(screen=st.sampled_from(["asking", "working"]))
    def ask_or_go_on(self, screen):
        self.show(screen)

    @rule(stores_end=st.booleans())
    def finish(self, stores_end):
        if stores_end:
            self.unwritten.append(TurnEnded("completed", reply="done", at=self.now))
        self.show("ready")

    @rule(lost=st.sampled_from([False, False, False, True]))
    def write(self, lost):
        self.store += [] if lost else self.unwritten
        self.unwritten = []

    @rule(seconds=st.sampled_from([0.1, 2, 60, -60]))
    def move_the_clock(self, seconds):
        self.now += seconds

    # The daemon

    @rule(hears=st.booleans(), crash=st.sampled_from([None, None, "before the host", "after the host"]))
    def step(self, hears, crash):
        self.told = self.terminal() if hears else self.told
        batch = Batch(self.store[self.binding.cursor.get("at", 0) :], {"at": len(self.store)}, False, [])
        self.binding = self.conversation.apply(self.binding, batch)
        if (turn := self.conversation.open_turn()) and turns.ends_in(turn, self.told, VENDOR, self.now) == 0:
            self.conversation.end(turn, turns.ending(turn, self.told)[0])
        turn, in_flight = self.conversation.open_turn(), self.queue.in_flight()
        seen = PaneSnapshot(vendor=VENDOR, terminal=self.told, turn=turn, in_flight=in_flight, next=self.queue.next())
        match delivery.decide(seen, self.now):
            case delivery.Type(prompt):
                assert prompt == in_flight or not (turn or in_flight or "ask:0" in self.told.matches)
                prompt = self.queue.begin_typing(prompt)
                typed = crash != "before the host" and self.submit(prompt)
                if not crash:
                    self.queue.end_typing(prompt, typed, True, self.now, stored=True)
            case delivery.Settle(prompt, state, why):
                self.queue.move(prompt, state, why)

    @invariant()
    def no_prompt_is_typed_twice_or_into_a_question(self):
        assert set(Counter(prompt for prompt, _ in self.typed).values()) <= {1}
        assert {screen for _, screen in self.typed} <= {"ready"}

    @invariant()
    def each_turn_has_at_most_one_prompt(self):
        linked = [prompt.turn for prompt in self.db.select(Prompt, "turn IS NOT NULL")]
        assert len(linked) == len(set(linked))

    @invariant()
    def one_prompt_is_in_flight_and_each_delivered_one_has_a_turn(self):
        assert len(self.db.select(Prompt, "state = 'typing'")) <= 1
        delivered = self.db.select(Prompt, "state = 'delivered'")
        assert all(prompt.turn for prompt in delivered)


TestPane = Pane.TestCase
TestPane.settings = settings(max_examples=100, stateful_step_count=60)
