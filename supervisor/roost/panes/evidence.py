"""`roost explain`: every fact about a pane, and the one that decided its state."""

from collections.abc import Iterator

from roost import shapes
from roost.panes.pane import Pane
from roost.panes.run import Run
from roost.records import views
from roost.stores.reader import StoreProblem


def explain(pane: Pane) -> shapes.Explanation:
    row, launch, run = pane.row, pane.launch, pane.run
    facts = []
    if run:
        decision = run.decide()
        decided = shapes.Fact(source=decision.source, says=decision.says)
        facts += [shapes.Fact(source=source, says=says) for source, says in _facts(run)]
    else:
        code = launch and launch.exit_code
        ended = "its host is gone" if code is None else f"it exited with status {code}"
        decided = shapes.Fact(source="process", says=ended + (", as it was stopped" if row.stopped else ""))
    if binding := launch and views.last_binding(pane.db, launch):
        facts.append(shapes.Fact(source="binding", says=f"session {binding.session}: {binding.how}"))
    elif launch and launch.store:
        facts.append(shapes.Fact(source="binding", says=f"none yet; `roost bind {row.name} SESSION` sets one"))
    if row.held:
        facts.append(shapes.Fact(source="queue", says=row.held))
    return shapes.Explanation(pane=row.name, state=row.state, decided_by=decided, facts=facts, problems=problems(pane))


def problems(pane: Pane) -> list[str]:
    found = [
        f"Prompt {each.id} is uncertain. {each.why}" for each in pane.queue.unconfirmed() if each.state == "uncertain"
    ]
    if pane.run is None:
        return found
    agent = pane.run.agent
    if agent.reader:
        try:
            found += agent.reader.notes()
            if binding := agent.binding:
                agent.reader.read(binding.session, binding.cursor)
                if binding.turn and agent.reader.find(binding.session) is None:
                    found.append(f"The session {binding.session} is missing from {agent.reader.location}.")
        except StoreProblem as problem:
            found.append(problem.message)
    skipped = agent.skipped and f"Skipped {agent.skipped}"
    others = (
        agent.problem,
        skipped,
        agent.search.doubt if agent.search else None,
        pane.run.trouble,
        pane.context.watcher.problem,
    )
    return list(dict.fromkeys([*found, *filter(None, others)]))


def _facts(run: Run) -> Iterator[tuple[str, str]]:
    agent, facts = run.agent, run.link.facts
    yield "process", f"pid {agent.launch.pid} runs {agent.vendor.name}"
    if facts.status:
        yield "report", f"OSC 7501 says {facts.status['state']}"
    if agent.reader:
        turn = agent.conversation.open_turn()
        yield "store", f"{agent.reader.location}: {f'turn {turn.id} is open' if turn else 'no turn is open'}"
    held = sorted(name for name in facts.matches if name != "active")
    yield "screen", f"these rules hold: {', '.join(held)}" if held else "no rule holds"
