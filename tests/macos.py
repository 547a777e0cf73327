"""The tests on macOS, which has no namespaces. conftest.py loads this there.

The seal is a Seatbelt profile on the whole run. A process can have only one, so neither roost's sandbox nor sshd starts
under it. Their tests are a second run, `--unsealed`, which has no real CLI. A test that needs both is left to Linux.
"""

import ctypes
import os
import socket
import subprocess
import sys
import tempfile

import pytest

# Names are looked up through a socket. Without it, `localhost` is still in /etc/hosts.
CLOSED = """(version 1)
(allow default)
(deny network-outbound (remote ip))
(deny network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))"""
SEAL = f"""{CLOSED}
(allow network-outbound (remote ip "localhost:*"))"""
CONNECT = """import socket, sys
try:
    socket.create_connection(("127.0.0.1", int(sys.argv[1])), 5)
    print("reached")
except PermissionError:
    print("refused")"""
UNSEALED = {"sandbox", "make_pair", "strangers", "pair"}  # the fixtures that start a sandbox or sshd


def seal():
    """Whether this process and its later children now have loopback alone. It is tried on a listener of its own."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe = [sys.executable, "-I", "-c", CONNECT, str(listener.getsockname()[1])]
        said = [
            subprocess.run(["/usr/bin/sandbox-exec", "-p", profile, *probe], stdout=subprocess.PIPE, text=True).stdout
            for profile in (CLOSED, SEAL)
        ]
    if said != ["refused\n", "reached\n"]:
        return False
    system, error = ctypes.CDLL("/usr/lib/libSystem.B.dylib"), ctypes.c_char_p()
    return system.sandbox_init(SEAL.encode(), ctypes.c_uint64(0), ctypes.byref(error)) == 0


def pytest_configure():
    # A socket's path has 104 bytes, half of which the usual folder takes.
    tempfile.tempdir = os.environ["TMPDIR"] = "/private/tmp"
    socket.getfqdn = lambda name="": "localhost"  # http.server asks, and the answer can take 35 s


def pytest_collection_modifyitems(config, items):
    unsealed = []
    for item in items:
        if mark := item.get_closest_marker("linux"):
            item.add_marker(pytest.mark.skip(f"only on Linux: {mark.args[0]}"))
        if UNSEALED.isdisjoint(item.fixturenames):
            continue
        if "real" in item.fixturenames:
            item.add_marker(pytest.mark.skip("only on Linux: it needs a real CLI, and also a sandbox or sshd"))
        elif config.getoption("unsealed"):
            unsealed.append(item)
        else:
            item.add_marker(pytest.mark.skip("it runs with --unsealed"))
    if config.getoption("unsealed"):
        items[:] = unsealed
