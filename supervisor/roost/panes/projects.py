"""Trusting a project's file."""

import shlex
from collections.abc import Iterator

from roost import shapes
from roost.catalog.registry import SHELL
from roost.errors import Forbidden, Invalid
from roost.panes.fleet import Fleet
from roost.records import checkpoints, launches
from roost.work import project as projects
from roost.work.project import Project, Settings


def check_is_person(fleet: Fleet, secret: str | None) -> None:
    """An agent that could trust a file that it wrote could run any command, with no approval."""
    hosted = fleet.launch_of(secret) if secret else None
    if hosted and (seated := launches.current(fleet.db, hosted.pane)) and seated.vendor != SHELL:
        raise Forbidden("An agent may not do this.", "Run it yourself, outside the agent's pane.")


def with_file(fleet: Fleet, folder: str) -> Project:
    project = projects.require(folder, fleet.context.paths)
    if project.content is None:
        raise Invalid(f"There is no {project.file}.", "Write one, or have `roost save` write it.")
    return project


def trust(fleet: Fleet, folder: str, *, revoke: bool) -> shapes.Trust:
    project = with_file(fleet, folder)
    projects.trust(project.file, None if revoke else project.content, fleet.context.paths)
    for place in checkpoints.workplaces(fleet.db):
        if revoke or place.caution:
            fleet.panes[place.pane].work.checker.warn_if_untrusted()
    return shapes.Trust(file=str(project.file), trusted=not revoke, commands=list(_commands(project.settings)))


def _commands(settings: Settings) -> Iterator[str]:
    yield from (f"{key}: {command}" for key in ("setup", "check") if (command := getattr(settings, key)))
    for pane in settings.panes:
        yield f"pane {pane.name}: {pane.command or shlex.join([pane.vendor or SHELL, *pane.args])}"
    yield from (f"allow: {pattern}" for pattern in settings.policy.get("allow", ()))
