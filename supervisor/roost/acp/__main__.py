"""The program in an `acp` pane. Whatever stops it is its last line, which roost shows as the pane's error."""

import asyncio
import logging
import sys
from pathlib import Path

import click
from pydantic import ValidationError

import acp
from acp import schema
from roost.acp import calls
from roost.acp.agent import spawned
from roost.acp.chat import Chat, words_of
from roost.acp.console import Console
from roost.acp.journal import Journal
from roost.acp.opening import Opening
from roost.errors import Invalid, RoostError
from roost.text import inert


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--journal", "path", type=Path, required=True)
@click.option("--resume", is_flag=True)
@click.option("--model")
@click.option("--mcp", multiple=True, help="A stdio server, as JSON.")
@click.option("--hook", help="roost's hook, which is told of each request for permission.")
@click.argument("command", nargs=-1)
def main(
    path: Path, resume: bool, model: str | None, mcp: tuple[str, ...], hook: str | None, command: tuple[str, ...]
) -> None:
    logging.disable()  # the library would write over the conversation
    journal = Journal(path)
    try:
        resumed, before = journal.header() if resume else (None, [])
        if not (command or before):
            raise Invalid("No agent was named.", "Give its command: `roost new acp -- AGENT ARGS...`.")
        servers = [schema.McpServerStdio.model_validate_json(server) for server in mcp]
        asyncio.run(serve(Opening(command or before, resumed, model, servers), journal, hook))
    except (RoostError, OSError) as error:
        click.echo(inert(str(error)), err=True)
        sys.exit(1)


async def serve(opening: Opening, journal: Journal, hook: str | None) -> None:
    console = Console()
    chat = Chat(console, journal, hook)
    with console.raw():
        async with spawned(opening.command) as agent:
            connection = acp.connect_to_agent(chat, agent.process.stdin, agent.process.stdout)  # type: ignore[arg-type]

            async def talk() -> None:
                if hook:
                    await calls.greet(hook)
                await chat.converse(connection, await opening.open(connection, chat))

            talking, exiting = asyncio.create_task(talk()), asyncio.create_task(agent.exited())
            try:
                await asyncio.wait([talking, exiting], return_when=asyncio.FIRST_COMPLETED)
                if not talking.done() or isinstance(talking.exception(), ConnectionError):
                    raise RoostError(await agent.last_words())
                talking.result()
            except (acp.RequestError, ValidationError) as error:
                raise RoostError(f"{agent.name} opened no session: {words_of(error)}") from None
            finally:
                talking.cancel()
                await asyncio.wait([talking])


if __name__ == "__main__":
    main()
