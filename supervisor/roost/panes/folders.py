"""Telling a CLI of the further repositories that its pane has: by its own flags, or else in words."""

from collections.abc import Sequence

from roost.catalog import registry
from roost.checkouts import wording
from roost.checkouts.worktrees.further import folders_beside
from roost.records import launches, turns
from roost.records.database import Database
from roost.records.rows import Launch, PaneRow
from roost.vendor import Folders, Start


def arguments(folders: Folders, beside: Sequence[str], start: Start) -> list[str]:
    """This may read files, so it is for a thread."""
    flag = _instructions_flag(folders, start.args)
    return [*(folders.add(beside, start) if folders.add else ()), *([flag, wording.further(beside)] if flag else ())]


def notes(db: Database, pane: PaneRow, launch: Launch) -> list[str]:
    """For the next prompt, if the model of the launch's session has yet to hear of them."""
    if not (beside := folders_beside(db, launch.cwd)):
        return []
    folders, note = registry.vendor(launch.vendor).folders, wording.further(beside)
    if not launch.guest and (folders.named or _instructions_flag(folders, pane.args)):
        return []
    binding = launches.open_binding(db, launch.id)
    told = binding and turns.any_said(db, pane.id, binding.session, wording.FURTHER)
    return [] if told else [note]


def _instructions_flag(folders: Folders, users: Sequence[str]) -> str | None:
    """Such a flag counts only once, so the user's own arguments come first."""
    return None if any(arg.partition("=")[0] == folders.instructions for arg in users) else folders.instructions
