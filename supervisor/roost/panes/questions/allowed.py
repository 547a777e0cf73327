"""What a person has allowed for good: calls in a pane, and hosts in its project's sandboxes. Either can be revoked."""

from roost import shapes
from roost.errors import NotFound
from roost.panes.pane import Pane
from roost.panes.questions.answered import allowed_id
from roost.panes.sandboxing.live import Commits
from roost.sandbox import grants
from roost.text import excerpt


def listed(pane: Pane) -> list[shapes.Allowed]:
    project = _sandboxed_project(pane)
    hosts = grants.remembered(pane.context.paths, project).hosts if project else ()
    return [
        *(shapes.Allowed(id=allowed_id("call", each), kind="call", text=each) for each in _calls(pane)),
        *(shapes.Allowed(id=allowed_id("host", each), kind="host", text=each) for each in dict.fromkeys(hosts)),
    ]


async def revoke(pane: Pane, allowed: str) -> None:
    async def work() -> None:
        found = next((each for each in listed(pane) if each["id"] == allowed), None)
        if found is None:
            fix = f"`roost policy allowed {pane.row.name}` lists what it has."
            raise NotFound(f"{pane.row.name} has no lasting approval '{excerpt(allowed, 80)}'.", fix)
        kept = [each for each in _calls(pane) if each != found["text"]]
        if found["kind"] == "host":
            grants.forget_host(pane.context.paths, _sandboxed_project(pane) or "", found["text"])
        elif pane.phase == "exited":
            pane.db.update(pane.row, policy={**pane.row.policy, "always": kept})
        else:
            (await pane.running()).questions.keep_approved(kept)
        pane.amend("approval.revoked", {"id": allowed})

    await pane.do(work)


def _calls(pane: Pane) -> list[str]:
    return list(dict.fromkeys(pane.row.policy.get("always", [])))


def _sandboxed_project(pane: Pane) -> str | None:
    return (Commits(pane, pane.launch).project or pane.launch.cwd) if pane.row.sandbox and pane.launch else None
