"""`roost tasks` and `roost review`."""

from __future__ import annotations

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from roost.cli.arguments import also_option, budget_option, complete_vendor, name_argument, read_text, timeout_option
from roost.cli.output import json_option, note, pass_down, print_json, print_table, print_text
from roost.client import Client
from roost.errors import Invalid, TimedOut
from roost.text import cents, excerpt, inert, landing_outcome, plural, pull_state, verdict

if TYPE_CHECKING:
    from roost import shapes

SETTLED = ("done", "ready", "dropped")
machine_option = click.option("--machine", metavar="NAME", help="That machine's backlog.")
cwd_option = click.option(
    "--cwd", metavar="D", help="The project; by default this one. On a machine, from your home there."
)
sandbox_option = click.option("--no-sandbox", is_flag=True, help="Unconfined, and so with approvals as usual.")


def task_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option(
            "--vendor", metavar="V[,V...]", help="The next takes over at a limit, or when the attempts are spent."
        ),
        click.option(
            "--review", metavar="V", shell_complete=complete_vendor, help="A vendor that must approve the work."
        ),
        click.option(
            "--then", type=click.Choice(("wait", "land", "pr")), help="Once it is right; by default, wait for you."
        ),
        click.option("--attempts", type=int, metavar="N", help="For each vendor; by default, 3."),
        *(also_option, budget_option, sandbox_option, machine_option, cwd_option, json_option),
    )
    for option in reversed(options):
        command = option(command)
    return command


@click.group(invoke_without_command=True)
@machine_option
@cwd_option
@json_option
@click.pass_context
def tasks(ctx: click.Context, machine: str | None, cwd: str | None, as_json: bool) -> None:
    """List the backlog, add to it, and set it going.

    Each task gets a worktree and an agent in a sandbox, and goes back to that agent until it passes the check.
    """
    if ctx.invoked_subcommand is None:
        _print(Client().tasks(_scope(cwd, machine), machine=machine), as_json)
    else:
        pass_down(ctx, machine=machine, cwd=cwd, as_json=as_json)


@tasks.command()
@click.argument("text")
@click.option("--name", metavar="N", help="Also that of its pane and its branch; by default, from its first words.")
@click.option("--after", metavar="NAME", multiple=True, help="Start once this task is done. May be repeated.")
@task_options
def add(text: str, name: str | None, after: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Add a task. TEXT may be -, and its first line is its title."""
    (task,) = _add([{"text": read_text(text), "name": name, "after": list(after)}], **options)
    if as_json:
        return print_json(task)
    return print_text(task["name"])


@tasks.command("import")
@click.argument("path", type=click.Path(path_type=Path), required=False)
@click.option("--issues", "label", metavar="LABEL", help="The forge's open issues with this label, in place of PATH.")
@task_options
def import_(path: Path | None, label: str | None, as_json: bool, **options: Any) -> None:
    """Add what is new in a checklist, Backlog.md or issues."""
    if path is not None and label is None:
        from roost.backlog import sources

        found = sources.read(path)
        added, of = _add(found, **options), f"{plural(len(found), 'open task')} in {path}"
    elif label is not None and path is None:
        imported = Client().import_issues(label, **_options(**options))
        added = _new_tasks(imported)
        of = f"{plural(imported['found'], 'open issue')} with the label {label} in {imported['repository']}"
    else:
        raise Invalid("Give either PATH or --issues LABEL.")
    if added or as_json:
        _print(added, as_json)
    note(f"Added {len(added)} of the {of}.")


@tasks.command()
@click.option("--jobs", type=int, metavar="N", help="How many run at once; by default, 3.")
@budget_option
@machine_option
@cwd_option
@json_option
def start(jobs: int | None, budget: shapes.Budget | None, machine: str | None, cwd: str | None, as_json: bool) -> None:
    """Set the backlog going. Its agents get this environment."""
    backlog = Client().start_backlog(cwd or ".", jobs=jobs, budget=budget, machine=machine)
    if as_json:
        return print_json(backlog)
    return note(f"Started, {backlog['jobs']} at a time. {backlog['note'] or '`roost tasks wait` follows it.'}")


@tasks.command()
@machine_option
@cwd_option
@json_option
def pause(machine: str | None, cwd: str | None, as_json: bool) -> None:
    """Start no more tasks. Those under way go on."""
    backlog = Client().pause_backlog(cwd or ".", machine=machine)
    if as_json:
        return print_json(backlog)
    return note("Paused. `roost tasks start` goes on.")


@tasks.command()
@timeout_option
@machine_option
@cwd_option
@json_option
def wait(timeout: float | None, machine: str | None, cwd: str | None, as_json: bool) -> None:
    """Wait until no task can move without you. Exits 1 unless all are done, ready or dropped."""
    client, folder = Client(), _scope(cwd, machine)
    if sys.stderr.isatty():
        timeout = _show_progress(client, folder, machine, timeout)
    found = client.wait_for_backlog(folder, timeout=timeout, machine=machine)
    _print(found, as_json)
    sys.exit(any(task["state"] not in SETTLED for task in found))


@tasks.command()
@click.argument("name")
@machine_option
@json_option
def show(name: str, machine: str | None, as_json: bool) -> None:
    """Show a task, with its conversation, checks, reviews and cost."""
    task = Client().task(name, shown=True, machine=machine)
    if as_json:
        return print_json(task)
    facts = {
        "after": ", ".join(task["after"]),
        "cost": _cost(task),
        "landing": task["landing"] and landing_outcome(task["landing"]),
        "pr": (pull := task["pr"]) and f"{pull_state(pull)}: {pull['url']}",
    }
    shown = {**task, **facts}
    keys = ("name", "state", "why", "issue", "after", "vendor", "attempts", "pane", "branch", "cost", "landing", "pr")
    print_table(None, [(key, shown[key]) for key in keys if shown[key]])
    print_text(f"\n{task['text']}")
    for turn in task["turns"]:
        outcome = ", ".join(filter(None, (turn["outcome"] or "running", verdict(turn["check"]))))
        said = turn["error"]["said"] if turn["error"] else turn["reply"] or ""
        print_text(f"\n› {excerpt(turn['prompt'], 300)}\n{said}\n({outcome})")
        if (check := turn["check"]) and not check["passed"] and check["output"].strip():
            print_text(check["output"].strip()[-1000:])
    for each in task["reviews"]:
        print_text(f"\nReview of {each['revision'][:10]} by {each['by']}:\n{each['reply'] or 'It goes on.'}")
    return None


@tasks.command()
@click.argument("name")
@click.option("--note", "text", metavar="TEXT", help="Words for its agent.")
@machine_option
@json_option
def retry(name: str, text: str | None, machine: str | None, as_json: bool) -> None:
    """Set a task going again, with its work so far.

    This also accepts one that an agent proposed, or an outsider's issue that you have read.
    """
    _print_one(Client().retry_task(name, text and read_text(text), machine=machine), as_json)


@tasks.command()
@click.argument("name")
@machine_option
@json_option
def drop(name: str, machine: str | None, as_json: bool) -> None:
    """Give a task up. `roost tasks show` then says how to get its work back."""
    _print_one(task := Client().drop_task(name, machine=machine), as_json)
    if not as_json and (pull := task["pr"]) and pull["state"] == "open":
        note(f"{pull['url']} stays open, as roost closes no pull request.")


@click.command()
@name_argument
@click.option("--by", required=True, metavar="VENDOR", shell_complete=complete_vendor, help="The reviewer.")
@click.option("--no-sandbox", is_flag=True, help="Unconfined, with each tool call that needs approval denied.")
@timeout_option
@json_option
def review(pane: str, by: str, no_sandbox: bool, timeout: float | None, as_json: bool) -> None:
    """Have another agent judge the work. Exits 1 unless it approves."""
    done = Client().review(pane, by, sandbox=not no_sandbox, timeout=timeout)
    if as_json:
        print_json(done)
    else:
        print_text(done["reply"] or "")
        said = {"approve": "approves", "changes": "asks for changes to", None: "gave no verdict on"}[done["verdict"]]
        note(f"{by} {said} revision {done['revision'][:10]}.")
    sys.exit(done["verdict"] != "approve")


def print_tasks(found: Sequence[shapes.Task]) -> None:
    rows = [
        (task["name"], task["state"], task["attempts"] or None, _cost(task), excerpt(task["title"], 50), _note(task))
        for task in found
    ]
    print_table(("TASK", "STATE", "ATTEMPTS", "COST", "TITLE", "NOTE"), rows)


def _add(wanted: Sequence[shapes.NewTask], **options: Any) -> list[shapes.Task]:
    return _new_tasks(Client().add_tasks(wanted, **_options(**options)))


def _options(vendor: str | None, no_sandbox: bool, cwd: str | None, **options: Any) -> dict[str, Any]:
    vendors = [each.strip() for each in vendor.split(",")] if vendor else None
    return {"folder": cwd or ".", "vendor": vendors, "sandbox": False if no_sandbox else None, **options}


def _new_tasks(added: shapes.Added) -> list[shapes.Task]:
    if added["changed"]:
        note(f"Gave these options to {plural(len(added['changed']), 'task')} that had not begun.")
    if words := added["backlog"]["note"]:
        note(words)
    if added["tasks"] and not added["backlog"]["running"]:
        note("`roost tasks start` sets it going.")
    return added["tasks"]


def _scope(cwd: str | None, machine: str | None) -> str | None:
    """Outside a repository, every project's."""
    from roost.checkouts.location import locate

    with suppress(FileNotFoundError):
        return cwd or (None if machine or not locate(os.getcwd()) else ".")
    raise Invalid("The current folder no longer exists.", "Change to one that does.")


def _show_progress(client: Client, folder: str | None, machine: str | None, timeout: float | None) -> float | None:
    """A line for each change of state, until all are at rest or the time is up. Returns the time that is left."""
    deadline, states = None if timeout is None else time.monotonic() + timeout, dict[str, str]()
    since = time.time() - 86400  # tasks that were over before then are not counted
    while deadline is None or time.monotonic() < deadline:
        with suppress(TimedOut):
            client.wait_for_backlog(folder, timeout=1, machine=machine)
            break
        found = client.tasks(folder, since=since, machine=machine)
        for task in found:
            if states.setdefault(task["name"], task["state"]) != task["state"]:
                click.echo(f"\r\x1b[K{time.strftime('%H:%M')} {inert(task['name'])} is {task['state']}.", err=True)
            states[task["name"]] = task["state"]
        counts = ", ".join(f"{number} {state}" for state, number in Counter(states.values()).most_common())
        click.echo(f"\r\x1b[K{counts}", err=True, nl=False)
    click.echo("\r\x1b[K", err=True, nl=False)
    return None if deadline is None else max(0, deadline - time.monotonic())


def _print(found: Sequence[shapes.Task], as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif found:
        print_tasks(found)
    else:
        note("No tasks. `roost tasks add TEXT` adds one.")


def _print_one(task: shapes.Task, as_json: bool) -> None:
    if as_json:
        print_json(task)
    else:
        note(f"{task['name']} is {task['state']}. {task['why'] or ''}".strip())


def _cost(task: shapes.Task) -> str | None:
    return None if task["cost"] is None else cents(task["cost"])


def _note(task: shapes.Task) -> str | None:
    return excerpt(task["why"], 1000) if task["why"] else task["commit"] and task["commit"][:10]
