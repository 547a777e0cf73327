"""The program in a pane, and the PTY that it runs under."""

import os
import signal
import termios
from collections.abc import Callable
from contextlib import suppress

import pexpect

IUTF8 = 0x4000  # the same on Linux and macOS; termios names it only from Python 3.13
FULL_READ = 1024  # after a shorter read, another would almost always find nothing


class Program:
    def __init__(self, argv: list[str], cwd: str, env: dict[str, str], umask: int, cols: int, rows: int) -> None:
        if any("\0" in word for word in (*argv, cwd, *env, *env.values())) or any("=" in name for name in env):
            raise ValueError("an argument or a variable holds a character that no program can be given")

        def prepare() -> None:
            for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
                signal.signal(number, signal.SIG_DFL)
            os.umask(umask)
            os.chdir(cwd)  # here, because a failure of pexpect's own chdir is not reported
            settings = termios.tcgetattr(0)
            settings[0] |= IUTF8
            termios.tcsetattr(0, termios.TCSANOW, settings)

        # Given no arguments, pexpect splits the command unless it is escaped. It kills the child if it is collected.
        command = argv[0] if argv[1:] else "\\".join(argv[0])
        self._child = pexpect.spawn(command, argv[1:], env=env, dimensions=(rows, cols), preexec_fn=prepare)
        assert self._child.pid
        self.pid: int = self._child.pid
        self.fd: int = self._child.child_fd
        self.unwritten = bytearray()
        self.connected = True  # some process still has the terminal open
        os.set_blocking(self.fd, False)

    def read(self, most: int, take: Callable[[bytes], None]) -> int:
        """Hand over what is waiting, up to about `most` bytes, and return how much that was.

        A PTY holds only a few kilobytes. Taking each read at once lets the program write the next one meanwhile.
        """
        total = 0
        while total < most:
            try:
                chunk = os.read(self.fd, 1 << 14)
            except BlockingIOError:
                self.connected = True
                break
            except OSError:
                chunk = b""
            self.connected = bool(chunk)
            take(chunk)
            total += len(chunk)
            if len(chunk) < FULL_READ:
                break
        return total

    def write(self, data: bytes = b"") -> None:
        self.unwritten += data
        try:
            del self.unwritten[: os.write(self.fd, self.unwritten[: 1 << 16])]
        except BlockingIOError:
            pass
        except OSError:
            self.unwritten.clear()

    def resize(self, cols: int, rows: int) -> None:
        with suppress(OSError):
            self._child.setwinsize(rows, cols)

    def foreground(self) -> int:
        """The process group that has the terminal, or 0."""
        try:
            return max(0, os.tcgetpgrp(self.fd))
        except OSError:
            return 0

    def signal(self, *numbers: int) -> None:
        for group in {self.pid, self.foreground()} - {0}:
            for number in numbers:
                with suppress(OSError):
                    os.killpg(group, number)

    def wake(self) -> None:
        """Continue the program itself, and never a job of a shell's."""
        if self.foreground() == self.pid:
            self.signal(signal.SIGCONT)

    def reap(self) -> int | None:
        """Collect the children that have ended, adopted ones too. Returns the program's status if it is one of them."""
        code = None
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    code = os.waitstatus_to_exitcode(ended[1])
        return code if code is None or code >= 0 else 128 - code
