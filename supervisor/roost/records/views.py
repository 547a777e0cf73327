"""Rows as the JSON that clients get."""

from roost import shapes
from roost.records import (
    gateway,
    launches,
    pulls,
    remedies,
    stamps,
    subagents,
    tool_steps,
    turn_answers,
    turns,
    workplaces,
)
from roost.records.database import Database
from roost.records.rows import PaneRow, Prompt, Turn
from roost.text import cut

LONGEST_FAILED = 300  # characters of a failed prompt, in a pane's view


def usage(db: Database, column: str, owner: int) -> shapes.Usage:
    sums = db.run(f"SELECT total(input), total(cached), total(output) FROM calls WHERE {column} = ?", owner).fetchone()
    return shapes.Usage(input=int(sums[0]), cached=int(sums[1]), output=int(sums[2]))


def pane(db: Database, row: PaneRow, phase: shapes.Phase) -> shapes.Pane:
    launch = launches.current(db, row.id)
    binding = launch and launches.last_binding(db, launch)
    place, work = workplaces.of(db, row.id), workplaces.pane_work(db, row.id)
    failed = turns.unseen_failure(db, row.id)
    doing = _running_step(db, row) if row.state == "working" else None
    last, passed = turns.last(db, row.id), work.check and work.check["passed"]
    lost = remedies.failed_prompt(db, row, failure_shown=bool(row.error or failed))
    actions = remedies.of_pane(row, phase, lost, check_failed=passed is False and not work.checking)
    # Whatever may be news to a person changes the stamp. That somebody has looked does not.
    news = (launch and (launch.id, launch.ended_at), last and (last.id, last.outcome), passed is False, row.hold)
    return shapes.Pane(
        id=row.id,
        name=row.name,
        machine=None,
        vendor=launch.vendor if launch else row.vendor,
        state=row.state,
        phase=phase,
        since=row.since,
        cwd=row.cwd,
        pid=launch.pid if launch and launch.ended_at is None else None,
        launch=launch.token if launch and launch.pid else None,
        session=binding.session if binding else None,
        version=launch.version if launch else None,
        drift=launch.drift if launch else None,
        ask=row.ask,
        answered=row.answered[-1] if row.answered else None,
        guard=launch.guard if launch and launch.ended_at is None else None,
        doing=f"{doing.tool}: {doing.summary}".removesuffix(": ") if doing else None,
        doing_since=max(doing.started_at, row.since) if doing else None,  # a wait for approval does not count
        subagents=sum(map(subagents.at_work, turns.still_open(db, row.id))),
        queued=db.value("SELECT count(*) FROM prompts WHERE pane = ? AND state = 'queued'", row.id),
        held=row.why_waiting,
        usage=usage(db, "pane", row.id),
        estimated=bool(launch and launch.estimates),
        exit_code=launch.exit_code if launch else None,
        error={**row.error, "actions": actions} if row.error else None,
        earlier_error=failed.error if failed and not row.error else None,
        unseen="failed" if failed else row.unseen,
        task=row.task,
        team=row.team,
        parent=_name_of(db, row.parent),
        branch=row.branch,
        project=place.project if place else row.cwd,
        port=row.port,
        changes=work.changes,
        check=work.check,
        checking=work.checking,
        landing=work.landing,
        conflicts=work.conflicts,
        pr=pulls.of_pane(db, row.id),
        budget=row.budget,
        budget_of=_name_of(db, row.budget_of) if row.budget_of != row.id else None,
        account=row.account,
        on_limit=row.on_limit or "pause",
        on_fail=row.on_fail,
        hold=row.hold if row.state != "exited" or row.restart_at else None,
        actions=actions,
        failed_prompt={**prompt(row, lost), "text": cut(lost.text, LONGEST_FAILED)} if lost else None,
        stamp=stamps.of(row.id, *news),
        limited_until=row.limited_until if row.state != "exited" else None,
        retrying=row.retrying if row.state != "exited" else None,
        moved_to=_name_of(db, row.moved_to),
        warnings=[each for each in (*work.warnings, row.warning) if each],
        restart=row.restart,
        gateway=row.gateway,
        sandbox=row.sandbox,
        notices=gateway.notices(db, row),
    )


def _running_step(db: Database, row: PaneRow) -> tool_steps.ToolStepRow | None:
    found = (step for turn in reversed(turns.still_open(db, row.id)) for step in tool_steps.running(db, turn.id, 1))
    return next(found, None)


def _name_of(db: Database, pane: int | None) -> str | None:
    return db.value("SELECT name FROM panes WHERE id = ?", pane) if pane else None


def turn(db: Database, owner: PaneRow, row: Turn, steps: int | None = None) -> shapes.Turn:
    """With only so many of its latest `steps`, if that is given."""
    left_out = 0 if steps is None else max(0, tool_steps.count(db, row.id) - steps)
    work = workplaces.turn_work(db, row.id)
    return shapes.Turn(
        id=row.id,
        pane=owner.name,
        session=row.session,
        prompt=row.prompt,
        outcome=row.outcome,
        reply=row.reply if row.outcome else None,
        steps=tool_steps.listed(db, row.id, left_out),
        answers=turn_answers.listed(db, row.id, left_out + 1 if left_out else 0),
        error=row.error,
        usage=usage(db, "turn", row.id),
        changes=work.changes,
        check=work.check,
        doubt=work.doubt,
        undone=work.undone,
        notices=gateway.notices(db, owner, row),
        started_at=row.started_at,
        ended_at=row.ended_at if row.outcome else None,
    )


def prompt(owner: PaneRow, row: Prompt) -> shapes.Prompt:
    return shapes.Prompt(
        id=row.id,
        pane=owner.name,
        text=row.text,
        state=row.state,
        why=owner.why_waiting if row.state == "queued" else row.why,
        turn=row.turn,
        message=row.message,
        sender=row.sender,
        queued_at=row.queued_at,
    )
