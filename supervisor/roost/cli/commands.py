"""The table of commands."""

import importlib
from typing import Any

import click

import roost
from roost.cli.failures import plain_failures

# Under each heading of `--help`: the module, and the commands that it has.
COMMANDS = {
    "Start here": {
        "demo": "demo",
        "attach": "attach",
        "panes": "new ls",
        "prompts": "send",
        "asks": "approve",
        "work": "diff",
        "landing": "land",
    },
    "Panes": {"panes": "show explain screen stop rm rename resume restore bind budget"},
    "Prompts": {"prompts": "queue wait turns interrupt keys", "run": "run", "limits": "limits"},
    "Questions": {"asks": "deny answer", "policy": "policy audit"},
    "Work": {"work": "undo redo check exec", "landing": "landings", "pulls": "pr", "teams": "race compare"},
    "Backlog": {"tasks": "tasks review"},
    "Projects": {"project": "trust up save", "worktrees": "worktrees"},
    "History": {
        "search": "search",
        "history": "sessions usage export",
        "handoff": "handoff fork",
        "report": "report",
        "gateway": "calls",
        "events": "events",
    },
    "Phone and browser": {"web": "web"},
    "Programs and agents": {"serve": "serve", "mcp": "mcp"},
    "Set-up": {
        "vendors": "vendors",
        "machines": "machines",
        "doctor": "doctor",
        "daemon": "daemon",
        "completion": "completion",
    },
}
MODULES = {name: module for group in COMMANDS.values() for module, names in group.items() for name in names.split()}
WITHOUT_DAEMON = ("search", "sessions", "usage", "export")  # the daemon refuses an agent the others


class Roost(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        command: click.Command = getattr(importlib.import_module(f"roost.cli.{MODULES[cmd_name]}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand:  # click's own suggestions come only from commands that are loaded
            raise click.NoSuchCommand(args[0], possibilities=MODULES, ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in COMMANDS.items():
            commands = {name: self.get_command(ctx, name) for name in " ".join(group.values()).split()}
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(10), each.get_short_help_str(64)) for name, each in commands.items() if each]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with plain_failures():
                return super().invoke(ctx)
        except click.UsageError as error:
            if advice := _advice(error):
                raise click.UsageError(f"{error.message.removesuffix('.')}. {advice}", error.ctx) from None
            raise


def _advice(error: click.UsageError) -> str:
    """For the two slips that the shell's rules invite."""
    command = error.ctx and error.ctx.info_name
    if isinstance(error, click.NoSuchOption) and not error.possibilities and command in ("new", "run"):
        return "Options for the agent's CLI, or for a command, go after --."
    if "unexpected extra argument" in error.message and command in ("send", "race", "deny", "land", "pr", "test"):
        return "Put quotes around a text of several words."
    return ""


@click.group(cls=Roost, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(roost.__version__, message="roost %(version)s")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Run coding agents side by side, and know which of them needs you. With no command, open the workspace."""
    if ctx.invoked_subcommand in WITHOUT_DAEMON:
        from roost.cli.caller import check_is_user

        check_is_user(ctx.invoked_subcommand)
    elif ctx.invoked_subcommand is None:
        from roost.cli.attach import attach

        ctx.invoke(attach)
