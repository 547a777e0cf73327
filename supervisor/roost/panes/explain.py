"""`roost explain`: all that is known about a pane, and what decided its state."""

import time
from collections.abc import Iterator

from roost import shapes
from roost.panes import state
from roost.panes.live import LiveLaunch
from roost.panes.pane import Pane
from roost.records import launches
from roost.records.rows import Binding
from roost.stores.reader import Reader, StoreProblem


async def explain(pane: Pane) -> shapes.Explanation:
    await pane.catch_up()
    row, launch, found = pane.row, pane.launch, await problems(pane)
    facts = []
    if pane.phase == "unreachable":
        decided = shapes.Fact(source="process", says="its host holds its lock, but cannot be used")
    elif pane.phase == "exited" or pane.live is None:
        code = launch and launch.exit_code
        ended = "its host is gone" if code is None else f"it exited with status {code}"
        decided = shapes.Fact(source="process", says="it was stopped" if row.stopped and not code else ended)
    else:
        decision = state.decide(pane.live.snapshot(), time.time())
        decided = shapes.Fact(source=decision.source, says=decision.says)
        facts += [shapes.Fact(source=source, says=says) for source, says in _known(pane.live)]
    if binding := launch and launches.last_binding(pane.db, launch):
        facts.append(shapes.Fact(source="binding", says=f"session {binding.session}: {binding.how}"))
    elif launch and launch.store:
        facts.append(shapes.Fact(source="binding", says=f"none yet; `roost bind {row.name} SESSION` sets one"))
    if row.why_waiting:
        facts.append(shapes.Fact(source="queue", says=row.why_waiting))
    return shapes.Explanation(pane=row.name, state=row.state, decided_by=decided, facts=facts, problems=found)


async def problems(pane: Pane) -> list[str]:
    untaken = (each for each in pane.queue.unconfirmed() if each.state in ("uncertain", "refused"))
    found: list[str | None] = [f"Prompt {each.id} is {each.state}. {each.why}" for each in untaken]
    if pane.live and pane.row.state == "unknown" and (vendor := pane.live.vendor) and vendor.composer.settings:
        where = vendor.composer.settings
        found.append(f"If `roost screen` shows that it is at its prompt, try its stock look and keys, in {where}.")
    if session := pane.live and pane.live.session:
        found += await pane.context.off_loop(_store_problems, session.reader, session.binding)
        found += [session.problem, session.skipped and f"Skipped {session.skipped}"]
        found += [session.search.doubt, pane.context.watcher.problem]
    found += [pane.trouble, str(pane.why_unreachable()) if pane.phase == "unreachable" else None]
    return list(dict.fromkeys(filter(None, found)))


def _store_problems(reader: Reader, binding: Binding | None) -> list[str]:
    try:
        found = reader.notes()
        if binding:
            reader.read(binding.session, binding.cursor)
            if binding.turn and reader.find(binding.session) is None:
                found.append(f"The session {binding.session} is missing from {reader.location}.")
    except StoreProblem as problem:
        return [problem.message]
    return found


def _known(live: LiveLaunch) -> Iterator[tuple[str, str]]:
    terminal = live.host.terminal
    yield "process", f"pid {live.launch.pid} runs {live.launch.vendor}"
    if terminal.status:
        yield "report", f"OSC 7501 says {terminal.status['state']}"
    if live.session:
        turn = live.session.conversation.open_turn()
        yield "store", f"{live.session.reader.location}: {f'turn {turn.id} is open' if turn else 'no turn is open'}"
    held = sorted(name for name in terminal.matches if name != "active")
    yield "screen", f"these rules hold: {', '.join(held)}" if held else "no rule holds"
