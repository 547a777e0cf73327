"""Budgets in a project's file. A pane that `roost up` makes again goes on from what it had spent."""

from collections.abc import Iterator, Mapping, Sequence

from roost.checkouts.project import SavedPane
from roost.errors import Invalid
from roost.limits import budget_queries, budgets
from roost.records import panes
from roost.records.database import Database
from roost.records.rows import PaneRow
from roost.text import excerpt, read_budget, write_budget


def added_to(entries: Sequence[SavedPane], rows: Mapping[str, PaneRow]) -> Iterator[SavedPane]:
    """Of those that share a budget, the first has it, and the others name that one."""
    first: dict[int | None, str] = {}
    for entry in entries:
        row = rows[entry.name]
        if row.budget is None:
            yield entry
        elif first.setdefault(row.budget_of, entry.name) == entry.name:
            yield entry._replace(budget=write_budget(row.budget))
        else:
            yield entry._replace(budget_of=first[row.budget_of])


def note(db: Database, file: str, entries: Sequence[SavedPane], rows: Mapping[str, PaneRow]) -> None:
    """They have been written to the file."""
    for entry in entries:
        if entry.budget:
            budget_queries.note_saved(db, file, entry.name, rows[entry.name].id)


def take_up(db: Database, file: str, entry: SavedPane, new: PaneRow) -> None:
    """Put a new pane under its entry's budget, or refuse to, in which case it must not start."""
    if entry.budget and entry.budget_of:
        raise Invalid("It has both `budget` and `budget_of`.", "Keep one of them.")
    if entry.budget_of:
        source = panes.id_of(db, entry.budget_of)
        if source is None or budget_queries.nearest(db, source) is None:
            raise Invalid(
                f"`budget_of` names '{excerpt(entry.budget_of, 80)}', which is no earlier pane with a budget."
            )
        budgets.derive(db, new.id, source)
    elif entry.budget:
        if (budget := read_budget(entry.budget)) is None:
            raise Invalid(f"The budget cannot be '{excerpt(entry.budget, 80)}'.", 'Give "50k" tokens, or "2usd".')
        earlier = budget_queries.saved_pane(db, file, entry.name)
        if earlier and budget_queries.nearest(db, earlier):
            budgets.derive(db, new.id, earlier)
        budgets.set_for_pane(db, new.id, budgets.checked(budget))
        budget_queries.note_saved(db, file, entry.name, new.id)
