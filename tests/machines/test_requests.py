"""Requests to a daemon that stalls or hangs up, at a socket whose path is too long for an address."""

import asyncio

import pytest

from roost.machines.replies import Lost
from roost.machines.requests import Requests
from roost.system import ipc
from support import PATIENCE

BEGUN = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"


@pytest.mark.parametrize("said", [b"", BEGUN], ids=["no head", "half a body"])
@pytest.mark.parametrize("ender", ["here", "there"])
def test_a_request_that_is_cut_off_is_lost_and_is_not_sent_again(tmp_path, said, ender):
    async def run():
        (folder := tmp_path / ("long" * 30)).mkdir()
        callers = asyncio.Queue()
        listening = ipc.listen(folder / "daemon.sock")
        server = await asyncio.start_unix_server(lambda *ends: callers.put_nowait(ends), sock=listening)
        requests, waiting = Requests(folder / "daemon.sock"), asyncio.Event()

        async def ask():
            async for _ in (await requests.send("DELETE", "/v1/panes/a%2Fb")).chunks:
                waiting.set()

        asking = asyncio.create_task(ask())
        reader, writer = await callers.get()
        assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"DELETE /v1/panes/a%2Fb ")
        if said:
            writer.write(said)
            await waiting.wait()
        (requests if ender == "here" else writer).close()
        with pytest.raises(Lost):
            await asking
        assert callers.empty()
        (writer if ender == "here" else requests).close()
        with pytest.raises(Lost):
            await requests.send("GET", "/health")
        server.close()

    asyncio.run(asyncio.wait_for(run(), PATIENCE))
