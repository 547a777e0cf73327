"""A peer that does not read, or a host that does not start, holds up nothing else."""

import asyncio
import os
import select
import socket

import psutil
import pytest

from host.hosts import spec_of
from roost.errors import RoostError
from roost.host import protocol, wire
from roost.panes.starting import fork_server
from roost.system import ipc, processes
from support import eventually


def test_a_wire_that_overflows_wants_no_more_writing_and_wakes_its_reader(monkeypatch):
    """A host drops a wire when it reads its end. Before that, it selects for writing any that has a backlog."""
    monkeypatch.setattr(wire, "LONGEST_BACKLOG", 1 << 20)
    near, deaf = socket.socketpair()
    with near, deaf:
        overflowing = wire.Wire(near)
        while not overflowing.ended:
            overflowing.send({"op": "facts", "facts": "x" * 10_000})
        assert not overflowing.backlog
        assert select.select([near], [], [], 0)[0] == [near]
        assert overflowing.receive() == []


@pytest.mark.parametrize("given_up_by", ["the deadline", "its caller"])
def test_a_host_that_hangs_as_it_starts_fails_alone_and_leaves_no_program(tmp_path, monkeypatch, given_up_by):
    os.mkfifo(dead_drive := tmp_path / "colors.json")
    tag = {processes.TAG: f"late-{os.urandom(4).hex()}"}
    late = spec_of(tmp_path / "late", ["/bin/sleep", "600"], colors_file=str(dead_drive), env=tag)
    lock = tmp_path / "late" / protocol.LOCK

    async def start_both():
        server = fork_server.ForkServer()
        await server.spawn(spec_of(tmp_path / "first", ["/bin/echo"]))
        with monkeypatch.context() as patch:
            if given_up_by == "the deadline":
                patch.setattr(fork_server, "ANSWER_LIMIT", 1)
            hanging = asyncio.create_task(server.spawn(late))
            await asyncio.to_thread(eventually, (lock.parent / protocol.SOCKET).exists)
        if given_up_by == "its caller":
            hanging.cancel()
        pid = await server.spawn(spec_of(tmp_path / "next", ["/bin/sleep", "601"]))
        with pytest.raises(RoostError if given_up_by == "the deadline" else asyncio.CancelledError):
            await hanging
        server._process.stdin.close()
        await server._process.wait()
        return psutil.Process(pid)

    program = asyncio.run(start_both())
    command = program.cmdline()
    program.kill()
    assert command == ["/bin/sleep", "601"]
    dead_drive.write_text("")
    eventually(lambda: not ipc.is_locked(lock) and not processes.tagged(tag[processes.TAG]), "the late host to end")
