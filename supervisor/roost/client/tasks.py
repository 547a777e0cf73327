"""The backlog, and reviews by a second agent. With a `machine`, a `folder` is from the home there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack, cast

from roost.client.base import Base, segment
from roost.client.work import at_work, whole

if TYPE_CHECKING:
    from roost import shapes


class Tasks(Base):
    def tasks(self, folder: str | None = None, *, since: float = 0, machine: str | None = None) -> list[shapes.Task]:
        """Those of one project, or of all, less those that were done or dropped before `since`."""
        return cast(
            "list[shapes.Task]",
            self._call("GET", "/v1/tasks", folder=_place(folder, machine), since=since, machine=machine),
        )

    def task(self, name: str, *, shown: bool = False, machine: str | None = None) -> shapes.TaskDetail:
        """`shown` says that you put its text before the user. Until then, an outsider's issue cannot be accepted."""
        found = self._call("GET", f"/v1/tasks/{segment(name)}", shown=shown or None, machine=machine)
        return cast("shapes.TaskDetail", found)

    def add_tasks(
        self,
        tasks: Sequence[shapes.NewTask],
        folder: str = ".",
        *,
        machine: str | None = None,
        **options: Unpack[shapes.TaskOptions],
    ) -> shapes.Added:
        """All of them, or none. One whose `source` the project has had before is not added again."""
        body = {**options, "tasks": list(tasks), "folder": _place(folder, machine), **self._caller()}
        body["also"] = [path and _place(path, machine) for path in options.get("also") or ()]
        return cast("shapes.Added", self._call("POST", "/v1/tasks", body, machine=machine))

    def import_issues(
        self, label: str, folder: str = ".", *, machine: str | None = None, **options: Unpack[shapes.TaskOptions]
    ) -> shapes.Imported:
        """Add the forge's open issues with this label, less those that the project has had before."""
        body = {**options, "label": label, "folder": _place(folder, machine), **self._caller()}
        return cast("shapes.Imported", self._call("POST", "/v1/backlog/issues", body, machine=machine))

    def propose_task(self, text: str) -> shapes.Task:
        """For an agent. The task waits until the user accepts it."""
        return cast("shapes.Task", self._call("POST", "/v1/backlog/proposals", {"text": text}))

    def retry_task(self, name: str, note: str | None = None, *, machine: str | None = None) -> shapes.Task:
        return cast(
            "shapes.Task", self._call("POST", f"/v1/tasks/{segment(name)}/retry", {"note": note}, machine=machine)
        )

    def drop_task(self, name: str, *, machine: str | None = None) -> shapes.Task:
        return cast("shapes.Task", self._call("POST", f"/v1/tasks/{segment(name)}/drop", repeat=True, machine=machine))

    def start_backlog(
        self,
        folder: str = ".",
        *,
        jobs: int | None = None,
        budget: shapes.Budget | None = None,
        machine: str | None = None,
    ) -> shapes.Backlog:
        """Its agents get this client's environment."""
        body = {"folder": _place(folder, machine), "jobs": jobs, "budget": budget, **self._caller()}
        return cast("shapes.Backlog", self._call("POST", "/v1/backlog/start", body, machine=machine))

    def pause_backlog(self, folder: str = ".", *, machine: str | None = None) -> shapes.Backlog:
        """No more tasks start. Those under way go on."""
        return cast(
            "shapes.Backlog",
            self._call("POST", "/v1/backlog/pause", {"folder": _place(folder, machine)}, machine=machine),
        )

    def wait_for_backlog(
        self, folder: str | None = None, *, timeout: float | None = None, machine: str | None = None
    ) -> list[shapes.Task]:
        """Return once no task can move without a person."""
        return cast(
            "list[shapes.Task]",
            self._wait("/v1/backlog/wait", timeout, folder=_place(folder, machine), machine=machine),
        )

    def review(self, pane: str, by: str, *, sandbox: bool = True, timeout: float | None = None) -> shapes.Review:
        """Have another agent judge the work of a pane or a branch, and wait for its verdict."""
        begun = self._call("POST", at_work(pane, "reviews"), {"by": by, "sandbox": sandbox, **self._caller()})
        return cast("shapes.Review", self._wait(f"/v1/reviews/{begun['id']}", timeout, pane=pane))


def _place(folder: str | None, machine: str | None) -> str | None:
    return folder if folder is None or machine else whole(folder)
