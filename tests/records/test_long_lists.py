"""Lists that are read a page at a time come whole and in order, and what is old can be left out."""

from contextlib import closing

from roost.backlog import queries
from roost.backlog.rows import TaskRow
from roost.records import audit
from roost.records.database import Database


def decide(db, pane, at, decision="allow"):
    told = {"at": at, "pane": f"p{pane}", "command": f"echo {at}", "decision": decision, "by": "policy", "rule": None}
    audit.add(db, pane, f"{pane}-{at}", told)


def test_decisions_and_tasks_of_several_pages(roost):
    decisions, tasks = range(2 * audit.PAGE + 1), range(2 * queries.PAGE + 1)
    roost.paths.make_state()
    with closing(Database(roost.paths.database)) as db, db.transaction():
        for at in reversed(decisions):  # a hook's decision may be taken in late
            decide(db, at % 2, at)
        for at in tasks:
            state = {"state": "done", "cleaned": True} if at else {"after": [f"t{tasks[-1]}"]}
            row = TaskRow(
                project="/shop", name=f"t{at}", title="T", vendors=["x"], most_tries=1, changed_at=at, **state
            )
            queries.add(db, row, "Text")
    assert [each["at"] for each in roost.client.audit()] == list(decisions)
    assert [each["at"] for each in roost.client.audit("p1", since=2)] == list(decisions[3::2])
    assert roost.client.audit(since=len(decisions)) == []
    assert [task["name"] for task in roost.client.tasks()] == [f"t{at}" for at in tasks]
    assert [task["name"] for task in roost.client.tasks(since=tasks[-1])] == ["t0", f"t{tasks[-1]}"]


def test_a_panes_denials_are_found_without_reading_other_decisions(tmp_path):
    with closing(Database(tmp_path / "roost.db")) as db:
        with db.transaction():
            for at in range(1000):
                decide(db, at % 2, at, "deny" if at in (1, 4, 5) else "allow")
        instructions = []
        db._connection.set_progress_handler(lambda: instructions.append(1), 1)
        assert [each["at"] for each in audit.denials(db, 1, since=2)] == [5]
        assert len(instructions) < 1000
