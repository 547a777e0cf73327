"""Commands that make, show and end panes."""

from __future__ import annotations

import shlex
import sys
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from roost.cli import remedies
from roost.cli.arguments import (
    also_option,
    budget_option,
    complete_pane,
    complete_vendor,
    gateway_option,
    on_ask_option,
    pane_argument,
    panes_argument,
    panes_named,
    parse_budget,
    read_text,
    sandbox_option,
)
from roost.cli.asking import stuck_screen, weak_guard, whole_question
from roost.cli.limits import account_option, limit_notes, on_fail_option, on_limit_option
from roost.cli.output import json_option, note, note_unanswered, print_json, print_table, print_text, span, tokens
from roost.cli.steps import doing
from roost.cli.work_notes import note_warnings, work_cells, work_fields, work_notes
from roost.client import Client
from roost.errors import Invalid
from roost.text import excerpt, failure, inert, moment, retries

if TYPE_CHECKING:
    from roost import shapes

AS_THE_PANE = "\0"  # which no argument can be


@click.command()
@click.argument("vendor", shell_complete=complete_vendor)
@click.argument("args", nargs=-1)
@click.option("--name", metavar="N", help="The pane's name; by default, the vendor's.")
@click.option("--cwd", metavar="D", help="The folder to work in; by default, this one.")
@click.option("--machine", metavar="NAME", help="Start it there; --cwd is then from your home there.")
@click.option("--model", metavar="M", help="By default, the config's or the CLI's own.")
@click.option("--prompt", metavar="T", help="A first prompt; - reads it from stdin.")
@click.option("--restart", is_flag=True, help="Resume after an abnormal exit.")
@click.option(
    "--worktree",
    metavar="[BRANCH]",
    is_flag=False,
    flag_value=AS_THE_PANE,
    help="Work in a git worktree of its own; by default, on a branch named as the pane is.",
)
@click.option("--base", metavar="REF", help="What the worktree's new branch starts from.")
@also_option
@click.option("--team", metavar="T", help="A label, for `roost send @T`.")
@click.option("--mcp", is_flag=True, help="Let the agent drive roost.")
@account_option
@on_limit_option
@on_fail_option
@gateway_option
@sandbox_option
@on_ask_option
@budget_option
@json_option
def new(vendor: str, args: tuple[str, ...], prompt: str | None, as_json: bool, **options: Any) -> None:
    """Start an agent, or with `shell` any command, in a new pane.

    ARGS, after --, go to the agent's CLI, or are the command.
    """
    text = None if prompt is None else read_text(prompt)
    if options["worktree"] == AS_THE_PANE:
        options["worktree"] = True
    print_started(Client().create(vendor, args=list(args), prompt=text, **options), as_json)


@click.command()
@json_option
def ls(as_json: bool) -> None:
    """List the panes."""
    client = Client()
    panes = client.panes()
    if as_json:
        print_json(panes)
    elif panes:
        print_table(
            ("PANE", "VENDOR", "STATE", "FOR", "USAGE", "PROJECT", "BRANCH", "CHANGES", "NOTE"), map(_row, panes)
        )
    else:
        note("No panes. `roost new VENDOR` starts one, and `roost vendors` lists the vendors.")
    note_unanswered(client.unanswered)


@click.command()
@pane_argument
@json_option
def show(pane: str, as_json: bool) -> None:
    """Show one pane in full."""
    found = Client().pane(pane)
    if as_json:
        return print_json(found)
    used, ask, error = found["usage"], found["ask"], found["error"]
    parts = f"{used['input']:,} in ({used['cached']:,} cached), {used['output']:,} out"
    fields: dict[str, object] = {
        **{key: value for key, value in found.items() if key not in ("id", "launch", "phase", "since", "estimated")},
        "state": f"{_state(found)} for {span(time.time() - found['since'])}",
        "usage": f"{tokens(used, estimated=found['estimated'])}: {parts}",
        "doing": doing(found),
        "doing_since": None,
        "subagents": f"{found['subagents']} at work" if found["subagents"] else None,
        "budget": ", ".join(f"{limit} {unit}" for unit, limit in (found["budget"] or {}).items()) or None,
        "hold": (hold := found["hold"]) and hold["why"] != found["held"] and hold["why"],
        "limited_until": (until := found["limited_until"]) and moment(until),
        "retrying": (again := found["retrying"]) and retries(again),
        **work_fields(found),
        "notices": ", ".join(found["notices"]) or None,
        "warnings": " ".join(found["warnings"]) or None,
        "error": error and failure(error, found["vendor"]),
        "earlier_error": (earlier := found["earlier_error"]) and failure(earlier, found["vendor"]),
        "ask": ask and f"{ask['id']} ({ask['kind']})",
        "answered": found["answered"] and found["answered"]["text"],
        "failed_prompt": (lost := found["failed_prompt"]) and f"{lost['id']}: {lost['text']}",
        "actions": ", or ".join(f"`{each}`" for each in remedies.commands(found)) or None,
        "stamp": None,
    }
    print_table(None, [(key, value) for key, value in fields.items() if value is not None and value is not False])
    if hold and (screen := hold.get("screen")):
        click.echo(f"\n{inert(stuck_screen(pane, screen))}")
    return click.echo(f"\n{inert(whole_question(pane, ask))}") if ask else None


@click.command()
@pane_argument
@json_option
def explain(pane: str, as_json: bool) -> None:
    """Say why roost believes that a pane is in its state."""
    told = Client().explain(pane)
    if as_json:
        return print_json(told)
    click.echo(
        inert(
            f"{told['pane']} is {told['state']}, by the {told['decided_by']['source']}: {told['decided_by']['says']}.\n"
        )
    )
    facts = [(fact["source"], fact["says"]) for fact in told["facts"]]
    return print_table(None, [*facts, *(("problem", problem) for problem in told["problems"])])


@click.command()
@pane_argument
@click.option("--ansi", is_flag=True, help="Keep colours and styles.")
@click.option("--history", type=click.IntRange(0), default=0, metavar="N", help="Add N lines of scrollback.")
@json_option
def screen(pane: str, ansi: bool, history: int, as_json: bool) -> None:
    """Print a pane's screen."""
    shown = Client().screen(pane, ansi=ansi, history=history)
    if as_json:
        print_json(shown)
    else:  # the host makes the styles itself, from cells
        click.echo(shown["text"], color=True)


@click.command()
@panes_argument
@json_option
def stop(panes: tuple[str, ...], as_json: bool) -> None:
    """End panes. They stay listed, and can be resumed."""
    _each(Client.stop, panes, "Stopped", as_json)


@click.command()
@panes_argument
@click.option("--discard", is_flag=True, help="Drop their worktrees and branches too. A PANE may then be a branch.")
@json_option
def rm(panes: tuple[str, ...], discard: bool, as_json: bool) -> None:
    """End panes and forget them. Their sessions stay with their CLIs."""
    if discard:
        from roost.cli.work import discard_each

        return discard_each(panes, as_json)
    return _each(Client.remove, panes, "Removed", as_json)


@click.command()
@pane_argument
@click.argument("name")
@json_option
def rename(pane: str, name: str, as_json: bool) -> None:
    """Give a pane another name."""
    print_pane(Client().rename(pane, name), as_json)


@click.command()
@click.argument("target", metavar="[PANE | [VENDOR] SESSION]", required=False, shell_complete=complete_pane)
@click.argument("session", metavar="", required=False)
@click.option("--name", metavar="N", help="For the new pane of a session.")
@click.option("--cwd", metavar="D", help="For the new pane of a session; by default, the session's own folder.")
@click.option("--print", "only_print", is_flag=True, help="Print the vendor's own command instead.")
@json_option
def resume(
    target: str | None, session: str | None, name: str | None, cwd: str | None, only_print: bool, as_json: bool
) -> None:
    """Go on with a pane's conversation, or with any session.

    The start of a SESSION's id is enough. With no argument, pick from the latest sessions.
    """
    from roost.cli.history import pick_session, resolved

    if target is None:
        target, session = pick_session()
    elif not target.startswith("@"):
        target, session = resolved(target, session)
    if session is None and (name or cwd):
        raise Invalid("--name and --cwd go with VENDOR SESSION; a pane keeps its own.")
    client = Client()
    if target.startswith("@") and session is None and not only_print:
        from roost.cli.teams import resume_team

        return resume_team(client, target, as_json)
    if not only_print:
        pane = client.resume(target) if session is None else client.create(target, session=session, name=name, cwd=cwd)
        return print_started(pane, as_json)
    command = client.resume_command(target, session)
    words = [*(f"{key}={shlex.quote(value)}" for key, value in command["env"].items()), shlex.join(command["argv"])]
    return print_json(command) if as_json else print_text(f"cd {shlex.quote(command['cwd'])} && {' '.join(words)}")


@click.command()
@json_option
def restore(as_json: bool) -> None:
    """Resume every pane that a shutdown or a crash took away."""
    results = Client().restore()
    if as_json:
        print_json(results)
    elif results:
        print_table(None, [(each["pane"], each["error"] or "restored") for each in results])
    else:
        note("No pane needs restoring.")
    sys.exit(any(each["error"] for each in results))


@click.command()
@pane_argument
@click.argument("session")
@json_option
def bind(pane: str, session: str, as_json: bool) -> None:
    """Tell roost which session a pane has, if it cannot find out."""
    print_pane(Client().bind(pane, session), as_json)


@click.command()
@pane_argument
@click.argument("limit", callback=parse_budget)
@json_option
def budget(pane: str, limit: shapes.Budget | None, as_json: bool) -> None:
    """Change the budget of a pane or a @TEAM.

    LIMIT is tokens, as 50k, dollars, as 2usd, or none. The panes that share that budget all get the new one.
    """
    team = pane.startswith("@")
    panes = Client().set_team_budget(pane[1:], limit) if team else [Client().set_budget(pane, limit)]
    note_warnings(panes)
    if as_json:
        print_json(panes if team else panes[0])
    else:
        print_table(None, map(_row, panes))


def print_pane(pane: shapes.Pane, as_json: bool) -> None:
    if as_json:
        print_json(pane)
    else:
        print_table(None, [_row(pane)])


def print_started(pane: shapes.Pane, as_json: bool) -> None:
    if pane["drift"]:
        note(pane["drift"])
    if warning := weak_guard(pane):
        note(warning)
    note_warnings([pane])
    if as_json:
        print_json(pane)
    else:
        click.echo(pane["name"])


def _each(act: Callable[[Client, str], shapes.Pane], names: Sequence[str], done: str, as_json: bool) -> None:
    from concurrent.futures import ThreadPoolExecutor

    client = Client()
    known = [pane["name"] for pane in panes_named(client, names)]  # a misspelt name ends none of them
    with ThreadPoolExecutor(16) as pool:
        panes = list(pool.map(lambda name: act(client, name), known))
    if as_json:
        print_json(panes)
    else:
        note(f"{done} {', '.join(known)}.")


def _row(pane: shapes.Pane) -> Sequence[object]:
    used = tokens(pane["usage"], estimated=pane["estimated"]) if pane["session"] else None
    age = span(time.time() - pane["since"])
    return pane["name"], pane["vendor"], _state(pane), age, used, *work_cells(pane), _note(pane)


def _state(pane: shapes.Pane) -> str:
    return "unreachable" if pane["phase"] == "unreachable" else pane["state"]


def _note(pane: shapes.Pane) -> str:
    code, failed = pane["exit_code"], failure(pane["error"], pane["vendor"]) if pane["error"] else ""
    notes = (
        pane["ask"] and (pane["ask"]["command"] or pane["ask"]["text"]),
        pane["queued"] and f"{pane['queued']} queued.",
        *limit_notes(pane),
        *work_notes(pane),
        code and f"with status {code}." not in failed and f"Exit {code}.",
        failed,
        (earlier := pane["earlier_error"]) and f"An earlier turn failed. {failure(earlier, pane['vendor'])}",
        pane["drift"] and f"Untested version {pane['version']}.",
        doing(pane),
    )
    said = " ".join(str(each) for each in notes if each)
    if pane["hold"] and "`roost " not in said and (commands := remedies.commands(pane)):
        said += f" You can run `{commands[0]}`."
    return excerpt(said, 200)
