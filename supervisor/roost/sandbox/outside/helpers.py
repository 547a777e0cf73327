"""The narrow way from a sandbox to roost. The hook and the MCP server run out here, on the caller's input and output.

So the program sees none of roost's sockets or files, and can choose nothing but which helper runs.
"""

import _thread
import os
import signal
import socket

from roost.sandbox.outside import streams


def serve(server: streams.Server, path: str, commands: dict[str, list[str]]) -> None:
    listener, before = socket.socket(socket.AF_UNIX), os.getcwd()
    os.chdir(os.path.dirname(path))  # the whole path may be too long for an address
    listener.bind(os.path.basename(path))
    os.chdir(before)
    listener.listen(128)
    server.add(listener, lambda caller: _run(caller, commands))


def _run(caller: socket.socket, commands: dict[str, list[str]]) -> None:
    asked, given, _, _ = socket.recv_fds(caller, 64, 3)
    try:
        for descriptor in given:
            os.set_inheritable(descriptor, False)
        if len(given) != 3 or not (command := commands.get(asked.decode(errors="replace"))):
            return
        argv = ["/bin/sh", "-c", 'cd / && exec "$@"', "sh", *command]  # nothing is to be imported from the checkout
        actions = [(os.POSIX_SPAWN_DUP2, descriptor, number) for number, descriptor in enumerate(given)]
        usual = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM, signal.SIGPIPE)
        helper = os.posix_spawn(argv[0], argv, os.environ, file_actions=actions, setpgroup=0, setsigdef=usual)
    finally:
        for descriptor in given:
            os.close(descriptor)
    running = [helper]
    _thread.start_new_thread(_end_with, (caller.dup(), running))
    code = os.waitstatus_to_exitcode(os.waitpid(helper, 0)[1])
    running.clear()
    caller.sendall(bytes([code if code >= 0 else 128 - code]))


def _end_with(caller: socket.socket, running: list[int]) -> None:
    """A CLI ends a hook that it no longer waits for."""
    with caller:
        try:
            caller.recv(1)
            for helper in running:
                os.killpg(helper, signal.SIGTERM)
        except OSError:
            return
