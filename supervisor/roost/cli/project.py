"""Commands for a project's `.roost.toml`."""

import sys

import click

from roost.cli.output import json_option, note, print_json, print_table, print_text
from roost.client import Client


@click.command()
@click.option("--revoke", is_flag=True, help="No longer trust it.")
@click.option("--no-sandbox", is_flag=True, help="Run its check, setup and git hooks unconfined, as you.")
@json_option
def trust(revoke: bool, no_sandbox: bool, as_json: bool) -> None:
    """Let this project's .roost.toml run its commands. Any change to the file ends the trust."""
    done = Client().trust(revoke=revoke, sandbox=not no_sandbox)
    if as_json:
        return print_json(done)
    note(f"{done['file']} is no longer trusted." if revoke else f"Trusted {done['file']}, until it changes.")
    if not done["sandbox"]:
        note("Its check, setup and git hooks will run an agent's code as you, with no sandbox.")
    return print_text("\n".join(done["commands"])) if done["commands"] and not revoke else None


@click.command()
@click.option("--dry-run", is_flag=True, help="Only say what would start.")
@json_option
def up(dry_run: bool, as_json: bool) -> None:
    """Start the panes of .roost.toml that are not running."""
    results = Client().up(dry_run=dry_run)
    words = {"start": "would start", "resume": "would resume"} if dry_run else {"start": "started", "resume": "resumed"}
    if as_json:
        print_json(results)
    else:
        print_table(None, [(each["pane"], each["error"] or words.get(each["action"], "running")) for each in results])
    sys.exit(any(each["error"] for each in results))


@click.command()
@json_option
def save(as_json: bool) -> None:
    """Write this project's panes and their layout to .roost.toml."""
    done = Client().save()
    if as_json:
        return print_json(done)
    trusting = "" if done["trusted"] else " It was not trusted before; read it, then run `roost trust`."
    return note(f"Saved {', '.join(done['panes'])} to {done['file']}.{trusting}")
