"""Commands that read what agents have stored, in roost or outside it."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from datetime import date, datetime
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import click

from roost.cli.arguments import complete_pane, complete_vendor
from roost.cli.machines import elsewhere, export_remote
from roost.cli.output import json_option, note, print_json, print_json_list, print_table, print_text, span
from roost.client import Client
from roost.errors import Invalid, NotFound
from roost.system.paths import Paths
from roost.text import count, excerpt, inert

if TYPE_CHECKING:
    from roost.shapes import Exchange, Grouping, StoredSession, UsageRow

GROUPINGS = ("pane", "vendor", "account", "model", "project", "day")
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
PAGE = 20  # sessions


def parse_since(ctx: click.Context, param: click.Parameter, value: str | None) -> float:
    if value is None:
        return 0
    if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([smhdw])", value):
        return max(0, time.time() - float(found[1]) * UNITS[found[2]])
    try:
        return datetime.fromisoformat(str(date.today()) if value == "today" else value).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter("give an age, as 12h or 7d, a date, as 2026-01-31, or today.") from None


since_option = click.option(
    "--since", callback=parse_since, metavar="WHEN", help="An age, as 7d, a date, as 2026-01-31, or today."
)


@click.command()
@click.argument("vendor", required=False, shell_complete=complete_vendor)
@click.option("--limit", type=click.IntRange(1), metavar="N", help=f"By default all, or {PAGE} on a terminal.")
@json_option
def sessions(vendor: str | None, limit: int | None, as_json: bool) -> None:
    """List the sessions that can be resumed, newest first."""
    found = _sessions(vendor)
    shown = found[: limit or (PAGE if sys.stdout.isatty() and not as_json else None)]
    if as_json:
        return print_json(shown)
    if not found:
        return note("No sessions are stored.")
    rows = [(each["vendor"], each["session"], each["pane"], *_described(each)) for each in shown]
    print_table(("VENDOR", "SESSION", "PANE", "AGE", "FOLDER", "FIRST PROMPT"), rows)
    return note(f"{len(found) - len(shown)} more; --limit shows them.") if len(found) > len(shown) else None


def pick_session() -> tuple[str, str | None]:
    """Ask which session to resume. Gives its vendor and id, or the stopped pane that has it, which keeps its flags."""
    everything = offered = [each for each in _sessions(None) if not each["open"]]
    if not everything:
        raise NotFound("There is no session to resume.", "`roost new VENDOR` starts one.")
    while True:
        page = offered[:PAGE]
        rows = [(number, each["vendor"], *_described(each)) for number, each in enumerate(page, 1)]
        with redirect_stdout(sys.stderr):
            print_table(("#", "VENDOR", "AGE", "FOLDER", "FIRST PROMPT" if offered is everything else "MATCH"), rows)
        click.echo("Resume which? A number, or words to search for: ", err=True, nl=False)
        answer = sys.stdin.readline().strip()
        if not answer:
            raise Invalid("No session was chosen.", "In a script, use `roost resume VENDOR SESSION`.")
        if chosen := {str(number): each for number, each in enumerate(page, 1)}.get(answer):
            return (chosen["pane"], None) if chosen["pane"] else (chosen["vendor"], chosen["session"])
        fitting = _fitting(everything, answer)
        note("" if fitting else "No session has that.")
        offered = fitting or offered


def resolved(target: str, session: str | None) -> tuple[str, str | None]:
    """A pane's name as it is, or else the vendor and whole id of the session that is meant."""
    from roost.history.places import identify

    try:
        if session is None:
            return Client().pane(target)["name"], None
    except NotFound:
        with suppress(NotFound):
            place, whole = identify(migrated_paths(), environment(), target)
            return place.vendor.name, whole
        raise
    with suppress(NotFound):  # whoever uses it says so in its own words
        return target, identify(migrated_paths(), environment(), session, target)[1]
    return target, session


@click.command()
@click.option("--by", type=click.Choice(GROUPINGS), default="day", show_default=True, help="What each row adds up.")
@since_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
def usage(by: Grouping, since: float, as_csv: bool, as_json: bool) -> None:
    """Add up tokens and their cost.

    In CSV, a name that begins with =, +, - or @ gets an apostrophe in front, so that a spreadsheet does not run it
    as a formula.
    """
    from roost.history.price_list import PriceList

    if as_csv and as_json:
        raise Invalid("Give --csv or --json, not both.")
    if by == "pane":
        Client().panes()  # a daemon that was down takes in what it missed
    with PriceList() as prices, telling() as callbacks:
        if not (Paths.current().state / "history.db").exists():
            prices.import_aside()  # on another core, while this one imports the plugins
        from roost.history import merging, reports, tables

        rows = reports.usage(migrated_paths(), environment(), by, since, prices=prices, **callbacks)
    rows = merging.usage(by, rows, elsewhere(lambda client: client.usage(by, since)))
    if as_json:
        print_json(rows)
    elif as_csv:
        click.echo(tables.as_csv(rows, by), nl=False)
    elif rows:
        largest = max(row["input"] + row["output"] for row in rows)
        cells = [(*_figures(row, by), tables.bar(row["input"] + row["output"], largest)) for row in rows]
        header = (by.upper(), "CALLS", "INPUT", "CACHED", "OUTPUT", "COST", "TOKENS")
        print_table(header, [*cells, (*_figures(tables.total(rows), by), "")])
    else:
        note("No tokens are stored for that time." if since else "No tokens are stored.")


@click.command()
@click.argument("target", metavar="PANE | [VENDOR] SESSION", shell_complete=complete_pane)
@click.argument("session", metavar="", required=False)
@click.option("--raw", is_flag=True, help="Print the session's own records, verbatim.")
@click.option("--tools", is_flag=True, help="Include tool calls and their results.")
@json_option
def export(target: str, session: str | None, raw: bool, tools: bool, as_json: bool) -> None:
    """Print a conversation as Markdown.

    Each turn is printed as its prompt and its final reply. If a pane resumed a session, that session's earlier turns
    come first. For a pane, --raw prints the records of its latest session; a database's rows are printed as JSON
    lines.
    """
    from roost.history.tools import with_tools
    from roost.history.transcript import markdown, reading, stored_turns

    if raw and as_json:
        raise Invalid("Give --raw or --json, not both.")
    target, session = resolved(target, session)
    pane = Client().pane(target) if session is None else None
    if pane and pane["machine"]:
        flags = {"--raw": raw, "--tools": tools, "--json": as_json}
        return export_remote(target, [flag for flag, given in flags.items() if given])
    vendor, session, name = (pane["vendor"], pane["session"], target) if pane else (target, session, None)
    if session is None:
        raise NotFound(f"{target} has no session.", f"`roost screen {target}` prints what it shows.")
    store = reading(migrated_paths(), environment(), vendor, session, name)
    if raw:
        with store as reader:
            return _print_verbatim(reader.records(session))
    with ExitStack() as stack:
        if pane:
            turns, cwd = _of_pane(target, vendor), cast("str | None", pane["cwd"])
            turns = with_tools(turns, stack.enter_context(store), vendor) if tools else turns
        else:
            reader = stack.enter_context(store)
            turns, cwd = stored_turns(reader, vendor, session, tools=tools), reader.cwd_of(session)
        if as_json:
            head = json.dumps({"pane": name, "vendor": vendor, "session": session, "cwd": cwd})
            return print_json_list(turns, before=f'{head[:-1]}, "turns": ', after="}")
        for part in markdown(name, vendor, session, cwd, turns):
            print_text(part.encode(errors="replace").decode())
    return None


def _of_pane(pane: str, vendor: str) -> Iterator[Exchange]:
    """A pane's own turns, after those that its session had before the pane resumed it."""
    from roost.history.transcript import reading, stored_turns

    own = Client().each_turn(pane)
    first = next(own, None)
    session = first["session"] if first else Client().pane(pane)["session"] or ""
    with suppress(NotFound), reading(migrated_paths(), environment(), vendor, session, pane) as reader:
        yield from stored_turns(reader, vendor, session, first)
    yield from cast("Iterator[Exchange]", chain([first] if first else [], own))


def _print_verbatim(records: Iterable[str]) -> None:
    terminal = sys.stdout.isatty()
    for record in records:
        sys.stdout.buffer.write((inert(record) if terminal else record).encode(errors="surrogateescape"))
    sys.stdout.flush()


def _sessions(vendor: str | None) -> list[StoredSession]:
    from roost.history import reports

    with telling() as callbacks:
        return reports.sessions(migrated_paths(), environment(), vendor, **callbacks)


def migrated_paths() -> Paths:
    """These commands read the database without a daemon, but only a daemon can migrate it."""
    from roost.records import pane_sessions

    if pane_sessions.is_outdated(paths := Paths.current()):
        Client().daemon()
    return paths


def environment() -> dict[str, str]:
    with suppress(FileNotFoundError):
        return {**os.environ, "PWD": os.getcwd()}
    return dict(os.environ)


@contextmanager
def telling() -> Iterator[dict[str, Any]]:
    """Callbacks that show a long scan's progress, and once it is over, its warnings."""
    terminal, due, warnings = sys.stderr.isatty(), time.monotonic() + 1, list[str]()

    def progress(vendor: str, done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + (0.1 if terminal else 5)
            line = f"Reading {vendor}'s sessions: {done + 1:,} of {total:,}"
            click.echo(f"\r{line}\x1b[K" if terminal else line, err=True, nl=not terminal)

    try:
        yield {"progress": progress, "warn": warnings.append}
    finally:
        click.echo("\r\x1b[K" if terminal else "", err=True, nl=False)
    for warning in warnings:
        note(f"roost: {warning}")


def _described(session: StoredSession) -> Sequence[object]:
    return span(time.time() - session["updated_at"]), folder(session["cwd"]), excerpt(session["prompt"], 200)


def _fitting(sessions: list[StoredSession], query: str) -> list[StoredSession]:
    """Those in which it was said, each with that place for its prompt; then those whose vendor, id or folder has it."""
    from roost.history.search import search

    with telling() as callbacks:
        hits = search(migrated_paths(), environment(), query, limit=10 * PAGE, **callbacks)
    others = {(each["vendor"], each["account"], each["session"]): each for each in sessions}
    found: list[StoredSession] = [
        {**each, "prompt": hit["snippet"]}
        for hit in hits
        if (each := others.pop((hit["vendor"], hit["account"], hit["session"]), None))
    ]
    return found + [each for each in others.values() if _mentions(each, query.casefold().split())]


def _mentions(session: StoredSession, words: list[str]) -> bool:
    text = f"{session['vendor']} {session['session']} {session['cwd']} {session['prompt']}".casefold()
    return all(word in text for word in words)


def folder(path: str | None) -> str | None:
    return path and re.sub(rf"^{re.escape(os.path.expanduser('~'))}(?=/|$)", "~", path)


def _figures(row: UsageRow, by: Grouping) -> Sequence[object]:
    from roost.history.tables import dollars

    name = folder(row["key"]) or ("(no pane)" if by == "pane" else "(unknown)")
    tokens = (("~" if row["estimated"] else "") + count(each) for each in (row["input"], row["cached"], row["output"]))
    return name, f"{row['calls']:,}", *tokens, dollars(row)
