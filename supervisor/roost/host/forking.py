"""The fork server. Hosts forked from one parent share its memory and start in milliseconds.

It reads one launch a line on stdin, and answers each with a line on stdout.

The answer is `{pid, host_pid}` once the program runs, or `{error}`. At the end of stdin it exits, and its hosts
carry on. The daemon kills one that has not answered in 20 s, and starts another. A launch has these fields:

launch, folder                   its id, and an existing folder for its files
argv, cwd, env, umask            the program; `env` is its whole environment, and is never written to disk
cols, rows, scrollback, engine   the screen; `engine` is "pyte" or null
rules                            the first named rules, as for `watch`
linger                           stay after the program exits, until `release`
colors_file                      where the workspace last wrote the outer terminal's colours
"""

import json
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

from roost.host import sharing
from roost.host.host import Host
from roost.host.protocol import Message, encode
from roost.terminal.emulator import Emulator

MOST_FAULTS = 1000


def serve_launches() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for line in sys.stdin.buffer:
        try:
            answer = fork_host(json.loads(line))
        except (OSError, ValueError) as error:
            answer = encode({"error": f"A host could not be started: {error}"})
        with suppress(BrokenPipeError):  # the daemon has died, and the next one adopts the host
            os.write(sys.stdout.fileno(), answer)


def fork_host(spec: Message) -> bytes:
    sharing.rehearse_starting()
    sharing.rehearse_drawing(spec.get("engine"), json.dumps(spec.get("rules") or {}))
    emulator = sharing.blank_terminal(spec.get("engine"), spec["cols"], spec["rows"], spec["scrollback"])
    reader, writer = os.pipe()
    with open(reader, "rb") as answer:
        try:
            if not (middle := os.fork()):
                detach(spec, emulator, writer)
        finally:
            os.close(writer)
        os.waitpid(middle, 0)
        return answer.readline() or encode({"error": "The host died as it started."})


def detach(spec: Message, emulator: Emulator, answer: int) -> NoReturn:
    """Run the host in a grandchild, which init will reap."""
    try:
        os.setsid()
        if not os.fork():
            serve(spec, emulator, answer)
    except Exception:
        log_fault(spec)
    finally:
        os._exit(0)


def serve(spec: Message, emulator: Emulator, answer: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):
        os.dup2(nothing, standard)
    os.closerange(3, answer)
    os.closerange(answer + 1, 256)
    os.chdir("/")
    with open(answer, "wb") as pipe:
        try:
            host = Host(spec, emulator)
        except Exception as error:
            pipe.write(encode({"error": f"{spec['argv'][0]} could not be started: {error}"}))
            return
        pipe.write(encode({"pid": host.program.pid, "host_pid": os.getpid()}))
    for _ in range(MOST_FAULTS):  # a fault in drawing or judging should not cost the agent its terminal
        try:
            host.run()
            break
        except Exception:
            log_fault(spec)
    os._exit(0)  # before the host is collected, as pexpect would then sleep and signal a pid that is no longer ours


def log_fault(spec: Message) -> None:
    with suppress(OSError), open(f"{spec['folder']}/host.log", "a") as log:
        traceback.print_exc(file=log)
