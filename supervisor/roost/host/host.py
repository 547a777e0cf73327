"""The host's loop: it moves bytes between a PTY and its peers, and decides when to paint and when to judge."""

import json
import os
import select
import signal
import time
from contextlib import suppress
from time import monotonic

from roost.host import protocol, requests
from roost.host.admission import admits
from roost.host.judge import Judge
from roost.host.pace import LONGEST_FRAME, SETTLE, Pace
from roost.host.program import Program
from roost.host.protocol import Message
from roost.host.signals import signal_pipe
from roost.host.timers import Timers
from roost.host.typist import Typist
from roost.host.viewers import Viewers
from roost.host.wire import Wire
from roost.system import ipc, memory, peers
from roost.terminal.emulator import Emulator
from roost.terminal.screen import Colors

GULP = 1 << 16  # bytes of output between looks at the sockets
COMPACT_AFTER = 2.0
HANGUP_GRACE = 3.0
LONGEST_ANSWERS = 4 << 20  # a program that asks without reading gets no more


class Host:
    def __init__(self, spec: Message, emulator: Emulator) -> None:
        self.spec, self.emulator = spec, emulator
        if ipc.take_lock(self._file(protocol.LOCK)) is None:
            raise ValueError("this launch already has a host")
        self._server = ipc.listen(self._file(protocol.SOCKET))
        self._server.setblocking(False)
        self._signals = signal_pipe(signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM)

        with suppress(KeyError, OSError, TypeError, ValueError), open(spec["colors_file"], "rb") as file:
            self.emulator.set_colors(Colors(*json.load(file)))
        peers.adopt_orphans()
        self.program = Program(spec["argv"], spec["cwd"], spec["env"], spec["umask"], spec["cols"], spec["rows"])
        self.timers = Timers()
        self.judge = Judge(self.emulator, spec.get("rules") or {})
        self.typist = Typist(self.program, self.emulator, self.judge, self.timers, self.look, self._touched)
        self.viewers = Viewers(self.program, self.emulator)
        self.watchers: set[Wire] = set()
        self.lingers = bool(spec.get("linger"))

        self._wires: dict[int, Wire] = {}
        self._facts: Message = {}
        self._exit: Message | None = None
        self._hangup = self._resting = False
        self._pace = Pace()

    def run(self) -> None:
        program, server, signals = self.program, self._server.fileno(), self._signals
        while True:
            wait = self.timers.run()
            if self._exit and (self._hangup or not self.lingers):
                return self._say_goodbye()
            reading = [*self._wires, server, signals]
            writing = [fd for fd, wire in self._wires.items() if wire.backlog]
            if program.connected and not self._resting:
                reading.append(program.fd)
            if program.connected and program.unwritten:
                writing.append(program.fd)
            readable, writable, _ = select.select(reading, writing, (), wait)  # macOS cannot poll() a terminal
            for fd in writable:
                self._write(fd)
            for fd in readable:
                if fd == program.fd:
                    self._read()
                elif fd == server:
                    self._accept()
                elif fd == signals:
                    self._signalled()
                else:
                    self._serve(self._wires[fd])

    def look(self) -> Message:
        """The facts, after taking in all that the program has written."""
        self.drain()
        return self._judge_now()

    def drain(self) -> None:
        for _ in range(16):  # a flood never ends, and this is more than a PTY holds
            if not self._take():
                break
        deadline = monotonic() + LONGEST_FRAME
        while (
            wait := min(self._pace.until_frame_ends(monotonic()), deadline - monotonic())
        ) > 0 and self.program.connected:
            select.select([self.program.fd], (), (), wait)
            self._take()

    def viewers_changed(self) -> None:
        """One came, went or took over, and may have resized the screen."""
        self.judge.reflowed = True
        self.paint_soon()

    def paint_soon(self) -> None:
        self._resting = False
        self.timers.within(SETTLE, self._judge)
        if self.viewers.all:
            self.timers.within(0, self._paint)

    def compact_soon(self) -> None:
        self.timers.within(COMPACT_AFTER, self._compact)

    def _compact(self) -> None:
        self.emulator.screen.compact()
        memory.give_back()

    def _read(self) -> None:
        if self._pace.interactive:
            self._judge()  # the read before this one; judging it at the time would have delayed its echo
        self._take()
        if not self.program.connected and not self._exit:
            self.timers.within(1, self._read)  # a program may close its terminal and open it again

    def _feed(self, data: bytes) -> None:
        if (answers := self.emulator.feed(data)) and len(self.program.unwritten) < LONGEST_ANSWERS:
            self.program.write(answers)
            self._pace.hurry()  # it may ask again

    def _take(self) -> bool:
        """Take in some output and plan what follows from it. Returns whether there was any."""
        if not (size := self.program.read(GULP, self._feed)):
            return False
        emulator, pace, now = self.emulator, self._pace, monotonic()
        pace.saw_output(now, size, emulator.in_frame())
        if self.viewers.all:
            if wait := pace.until_painting(now):
                self.timers.within(wait, self._paint)
            else:
                self._paint()
        if emulator.copied:
            self.viewers.copy(emulator.copied)
            emulator.copied = None
        if self.judge.has_new_report():
            self.judge.note_reporter(self.program.foreground())
            pace.hurry()
        self.typist.saw_output()
        self._resting = not self.viewers.all and pace.may_rest(size)
        self.timers.within(pace.until_judging(), self._judge)
        self.timers.within(COMPACT_AFTER * (10 if pace.steady else 1), self._compact)
        return True

    def _touched(self) -> None:
        self._pace.saw_input(monotonic())
        self._resting = False
        self.timers.within(SETTLE, self._judge)

    def _paint(self) -> None:
        now = monotonic()
        if not self._exit and (wait := self._pace.until_frame_ends(now)):
            self.timers.within(wait, self._paint)
        else:
            self.viewers.paint()
            self.timers.cancel(self._paint)
            self._pace.painted(now)

    def _judge(self) -> None:
        if self._resting:
            self._resting = False
            self._take()
        if wait := self._pace.until_frame_ends(monotonic()):
            self.timers.within(wait, self._judge)
        else:
            self._judge_now()

    def _judge_now(self) -> Message:
        if not self._resting:
            self.timers.cancel(self._judge)
        self._pace.judged(monotonic())
        facts = self.judge.facts(time.time(), self.program.foreground())
        facts |= self.typist.facts(facts["foreground"])
        if facts != self._facts:
            self._facts = facts
            for wire in self.watchers:
                wire.send({"op": "facts", "facts": facts})
        return facts

    def _write(self, fd: int) -> None:
        if fd == self.program.fd:
            return self.program.write()
        wire = self._wires[fd]
        wire.write()
        if not wire.backlog and self.viewers.is_behind(wire):
            self._paint()
        return None

    def _accept(self) -> None:
        with suppress(OSError):
            connection = self._server.accept()[0]
            if not admits(connection, self.spec["folder"]):
                return connection.close()
            wire = Wire(connection)
            self._wires[wire.fd] = wire
            ids = {"launch": self.spec["launch"], "pid": self.program.pid, "host_pid": os.getpid()}
            wire.send({"op": "hello", "protocol": protocol.VERSION, "capabilities": protocol.CAPABILITIES, **ids})
            if self._exit:
                wire.send({"op": "exit", **self._exit})
        return None

    def _serve(self, wire: Wire) -> None:
        for request in wire.receive():
            requests.handle(self, wire, request)
        if wire.ended:
            del self._wires[wire.fd]
            wire.socket.close()
            self.watchers.discard(wire)
            if self.viewers.leave(wire):
                self.viewers_changed()

    def _signalled(self) -> None:
        if set(os.read(self._signals, 256)) & {signal.SIGHUP, signal.SIGTERM} and not self._hangup:
            self._hangup = True
            if not self._exit:
                self.program.signal(signal.SIGHUP, signal.SIGCONT)
                self.timers.within(HANGUP_GRACE, lambda: self.program.signal(signal.SIGKILL))
        if (code := self.program.reap()) is not None and not self._exit:
            self._finish(code)

    def _finish(self, code: int) -> None:
        facts = self.look()
        self._exit = {
            "code": code,
            "at": time.time(),
            "hangup": self._hangup,
            "input_at": self.typist.input_at,
            "facts": facts,
            "text": self.emulator.screen.text(200),
            "ansi": requests.styled(self.emulator.screen, 0),
        }
        if self.viewers.all:
            self._paint()
        with suppress(OSError):  # on a full disk, the peers still hear of it
            with open(self._file(f"{protocol.EXIT}.new"), "wb") as file:
                file.write(protocol.encode(self._exit))
            os.replace(file.name, self._file(protocol.EXIT))
        for wire in self._wires.values():
            wire.send({"op": "exit", **self._exit})

    def _say_goodbye(self) -> None:
        with suppress(OSError):
            os.unlink(self._file(protocol.SOCKET))
        for wire in self._wires.values():
            wire.close()

    def _file(self, name: str) -> str:
        return f"{self.spec['folder']}/{name}"  # no pathlib: see roost.system.ipc
