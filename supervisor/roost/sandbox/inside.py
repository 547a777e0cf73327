"""What roost runs inside a sandbox, as a script. It can see none of roost's other modules.

start PROGRAM...        become the program
call SOCKET WORD...     have the process outside run a helper on this one's input and output
"""

import _signal  # type: ignore[import-not-found]  # `signal` and `socket` would double the time that this takes
import _socket
import os
import sys

UNANSWERED = 2  # as a hook's status, it blocks the call


def start(argv: list[str]) -> int:
    """The engine ignores the terminal's signals, so that only the program gets them."""
    for number in _signal.valid_signals() - {_signal.SIGKILL, _signal.SIGSTOP}:
        _signal.signal(number, _signal.SIG_DFL)
    try:
        os.execvp(argv[0], argv)
    except OSError as error:
        print(f"{argv[0]} cannot be run in the sandbox: {error.strerror}.", file=sys.stderr)
    return 127


def call(path: str, words: list[str]) -> int:
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    try:
        os.chdir(os.path.dirname(path))  # the whole path may be too long for an address
        line = _socket.socket(_socket.AF_UNIX)
        line.connect(os.path.basename(path))
        line.sendmsg([" ".join(words).encode()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
        status = line.recv(1)
    except OSError as error:
        print(f"roost cannot be reached from the sandbox: {error.strerror}.", file=sys.stderr)
        return UNANSWERED
    return status[0] if status else UNANSWERED


if __name__ == "__main__":
    sys.exit(start(sys.argv[2:]) if sys.argv[1] == "start" else call(sys.argv[2], sys.argv[3:]))
