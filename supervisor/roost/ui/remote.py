"""The screen of a pane on another machine. The daemon has ssh forward its host's socket, and is then out of the way."""

from contextlib import suppress
from pathlib import Path

from roost.host import protocol
from roost.host.client import HostClient
from roost.system import ipc
from roost.terminal import rows
from roost.ui.canvas import Strips, block
from roost.ui.spans import line
from roost.ui.theme import REVERSE
from roost.ui.view import View

FAINT = "\x1b[0;2m"


class RemoteView(View):
    """It has a `folder` only for the moment in which it connects, as the way there may change with each connection."""

    def __init__(self, launch: str | None) -> None:
        super().__init__(launch, None)
        self.absence = ""  # why its machine cannot be reached
        self.opening = False
        self.tried_at = 0.0  # when it last set out to connect, unless that went well

    @property
    def wanting(self) -> bool:
        """Whether there is something to show that it has not got."""
        return bool(self.launch) and not (self.host or self.absence or self.opening or self._last_words is not None)

    def open(self, folder: Path) -> None:
        from roost.host.untrusted import UntrustedWire

        self.folder = folder
        self._read_exit()
        if self._last_words is None:
            with suppress(OSError):
                self.host = HostClient(UntrustedWire(ipc.connect(folder / protocol.SOCKET)))
        self.folder = None
        self.claim()

    def hide(self) -> None:
        if self.host and not self.host.wire.ended:
            self.tried_at = 0
            self.host.wire.backlog.clear()  # a slow link must not hold up the workspace
        super().hide()

    def strips(self, found: str) -> Strips:
        strips = super().strips(found)
        if not self.absence or self.scrollback:
            return strips
        faint = [rows.join((cell.text, FAINT, "") for cell in rows.split(row)) for _, row in strips.values()]
        return block(self.area, [*faint[:-1], line(self.area.cols, [(f" {self.absence}", "")], under=REVERSE)])
