"""`decide`, in a world that does anything, with each step cut off anywhere."""

import random
from dataclasses import replace

import pytest

from roost.backlog import wording
from roost.backlog.decisions import TaskAgent, TaskFacts, decide
from roost.backlog.rows import ReviewRow, TaskRow
from roost.checkouts.rows import Landing

PLACE = dict.fromkeys(("repository", "path", "branch", "onto", "name", "tree", "head", "message", "old"), "")
LANDING = {**PLACE, "author": None, "files": [], "squash": True, "checked": True, "remove": False, "asked_at": 0}
REVIEW = {"changeset": 1, "author": None, "vendor": "c", "sandbox": True, "branch": ""}


class World:
    """Each effect is its transactions, in order, and a crash may come before any of them."""

    def __init__(self, chance):
        self.chance, self.agent, self.landing, self.judged = chance, None, None, None
        self.revision, self.told, self.landed, self.passed, self.approved = 0, 0, [], set(), set()
        options = {"reviewer": chance.choice((None, "c")), "most_tries": chance.randint(1, 3)}
        self.task = TaskRow(project="", name="t", title="", vendors=["a", "b"], ending="land", changed_at=0, **options)

    def step(self):
        """Returns whether anything is left to happen."""
        review = self.judged if self.judged and self.judged.revision == str(self.revision) else None
        match decide(self.task, TaskFacts(may_start=True, agent=self.agent, landing=self.landing, review=review)):
            case None:
                return self.time_passes()
            case dict(changes):
                self.change(**changes)
            case effect:
                for _ in getattr(self, effect.replace(" ", "_"))():
                    if self.chance.random() < 0.3:
                        break
        return True

    def change(self, **changes):
        self.task = replace(self.task, **changes)

    def time_passes(self):
        pick, agent = self.chance.choice, self.agent
        if self.landing and self.landing.ended_at is None:
            result = pick(({"phase": "landed"}, {"phase": "failed"}, {"phase": "failed", "conflicts": ["a"]}))
            self.landing = replace(self.landing, ended_at=1, **result)
            self.landed += [self.landing.revision] * (result["phase"] == "landed")
        elif self.judged and self.judged.ended_at is None:
            self.judged = replace(self.judged, ended_at=1, verdict=pick(("approve", "approve", "changes", None)))
            self.approved |= {self.judged.revision} if self.judged.verdict == "approve" else set()
        elif agent and not (agent.idle or agent.exited):
            self.revision += self.chance.random() < 0.9
            ended = replace(agent, turns=[self.told] * 2, idle=True, outcome=pick(("completed",) * 5 + ("failed",)))
            self.agent = pick([ended] * 6 + [replace(ended, exited=True, idle=False)])
        else:
            return False
        return True

    def start(self):
        yield
        self.change(state="working", tries=1, attempts=1, pending=wording.for_new_agent(None))

    def open(self):
        yield
        self.agent = None
        yield
        self.agent = TaskAgent(vendor=self.task.vendors[self.task.vendor], turns=[0, 0], idle=True)

    def resume(self):
        yield
        self.change(resumes=self.task.resumes + 1, pending=self.task.pending or wording.pending("task"))
        yield
        self.agent = replace(self.agent, exited=False, idle=True)

    def tell(self):
        yield
        assert self.agent.idle
        self.told += 1
        self.change(pending=None)
        self.agent = replace(self.agent, idle=False, turns=[self.told, self.agent.turns[1]])

    def judge(self):
        yield
        fault = self.chance.choice((None, None, wording.pending("check")))
        guard = self.chance.choice([None] * 9 + ["guarded"])
        self.passed |= set() if fault or guard else {str(self.revision)}
        found = {"revision": str(self.revision), "empty": not self.revision, "checked": True}
        self.change(finding={**found, "fault": fault, "guard": guard})

    def review(self):
        yield
        self.judged = ReviewRow(revision=str(self.revision), **REVIEW)

    def land(self):
        yield
        number = self.landing.id + 1 if self.landing else 1
        self.landing = Landing(id=number, revision=self.task.finding["revision"], **LANDING)

    def clean_up(self):
        yield
        self.agent = None
        yield
        self.change(cleaned=True)


def test_a_task_ends_landed_once_or_stuck_with_a_next_step():
    ends = set()
    for seed in range(2000):
        world = World(random.Random(seed))
        assert any(not world.step() for _ in range(1000)), f"seed {seed} never comes to rest"
        task = world.task
        assert task.attempts <= 2 * task.most_tries and world.told <= task.attempts + 2 * 3
        if task.state == "done":
            (landed,) = world.landed
            assert task.cleaned and landed in world.passed and (landed in world.approved or not task.reviewer)
        else:
            assert (task.state, world.landed, "`roost " in task.why) == ("stuck", [], True)
        ends.add((task.state, task.vendor))
    assert len(ends) == 4


@pytest.mark.parametrize("of_backlog", [False, True])
def test_a_turn_that_a_new_budget_lets_begin_is_followed_by_the_tasks_own_work(of_backlog):
    task = TaskRow(project="", name="t", title="", vendors=["a"], most_tries=1, changed_at=0, state="working")
    held = TaskAgent(vendor="a", turns=[1, 0], idle=False, hold={"kind": "budget", "why": "It is spent."})
    task = replace(task, **decide(task, TaskFacts(agent=held, overspent=of_backlog)))
    assert (task.state, task.stuck_on) == ("stuck", "backlog_budget" if of_backlog else "budget")
    assert "pending" not in decide(
        task, TaskFacts(agent=replace(held, turns=[1, 1]))
    )  # the interrupt has only ended it
    going = TaskFacts(agent=replace(held, turns=[2, 1], hold=None))
    assert decide(replace(task, **decide(task, going)), going) == "tell"
