"""Signals as something to select on."""

import os
import signal


def signal_pipe(*numbers: int) -> int:
    """A descriptor from which each signal's number can be read as a byte."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    return reader
