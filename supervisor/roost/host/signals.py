"""Signals as something to select on."""

import signal
import socket


def signal_socket(*numbers: int) -> socket.socket:
    """A socket that yields each signal's number as a byte."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach(), warn_on_full_buffer=False)
    for number in numbers:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, numbers)
    return reader
