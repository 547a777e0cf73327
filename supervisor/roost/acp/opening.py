"""Opening a session with an agent: a new one, or by `session/load` the one that the journal names."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from acp.client.connection import ClientSideConnection

import acp
import roost
from acp import schema
from roost.acp.chat import Chat, model_option, words_of
from roost.acp.console import DIM
from roost.errors import RoostError


@dataclass(frozen=True)
class Opening:
    command: Sequence[str]
    resumed: str | None  # the agent's own id
    model: str | None
    servers: list[Any]  # for MCP, as the protocol describes them

    async def open(self, connection: ClientSideConnection, chat: Chat) -> str:
        """Returns the agent's id for the session."""
        name, cwd = self.command[0], os.getcwd()
        hello = await connection.initialize(
            protocol_version=acp.PROTOCOL_VERSION,
            client_info=schema.Implementation(name="roost", version=roost.__version__),
        )
        if hello.protocol_version != acp.PROTOCOL_VERSION:
            raise RoostError(f"{name} speaks ACP {hello.protocol_version}, and roost {acp.PROTOCOL_VERSION}.")
        title = f"{hello.agent_info.name} {hello.agent_info.version}" if hello.agent_info else name
        if (session := self.resumed) is None:
            new = await connection.new_session(cwd=cwd, mcp_servers=self.servers)
            session, options = new.session_id, new.config_options
            chat.journal.add("session", session=session, cwd=cwd, command=self.command, agent=title)
        elif not (hello.agent_capabilities and hello.agent_capabilities.load_session):
            raise RoostError(f"{name} cannot load a session, so {session} cannot be resumed.")
        else:
            try:
                loaded = await connection.load_session(cwd=cwd, session_id=session, mcp_servers=self.servers)
            except acp.RequestError as error:
                raise RoostError(f"{name} could not load the session {session}: {words_of(error)}") from None
            options = loaded.config_options
        chat.note_options(options)
        if self.model:
            if (option := model_option(options)) is None:
                raise RoostError(f"{name} offers no choice of model over ACP.", "Use its own flags or settings.")
            await connection.set_config_option(config_id=option.id, session_id=session, value=self.model)
            chat.model = self.model
        chat.console.say(f"{title}, over ACP. Ctrl+C interrupts, Alt+Enter adds a line, and /exit quits.", DIM)
        return session
