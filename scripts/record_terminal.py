"""Record what a program writes to its terminal, for fixtures/recordings.

    python scripts/record_terminal.py OUT.json.gz 'first step' 'Enter' ... -- COMMAND...

Each step is a key by its tmux name, or text, and is sent once the program has gone quiet. Queries are answered as a
host answers them. Run an agent CLI only with loopback for a network, a scratch home and a scripted model.
"""

import gzip
import json
import sys
import time
from contextlib import suppress
from pathlib import Path

import pexpect

from roost.terminal.emulator import Emulator
from roost.terminal.engines import engine
from roost.terminal.keys import encode_key, parse_key

COLS, ROWS = 100, 30
QUIET, LONGEST = 4, 25  # seconds


def record(command: list[str], steps: list[str]) -> list[str]:
    """The output, cut wherever the program paused."""
    emulator = Emulator(engine()(COLS, ROWS, 0))
    child = pexpect.spawn(command[0], command[1:], dimensions=(ROWS, COLS))
    bursts, read_at = [b""], time.monotonic()
    for step in ["", *steps]:
        key = parse_key(step)
        child.send(encode_key(key, emulator.modes()) if key else step)
        deadline = time.monotonic() + LONGEST
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            while time.monotonic() < deadline:
                data = child.read_nonblocking(1 << 16, QUIET if emulator.screen.text() else LONGEST)
                if time.monotonic() - read_at > 0.1:
                    bursts.append(b"")
                bursts[-1] += data
                read_at = time.monotonic()
                if answers := emulator.feed(data):
                    child.send(answers)
    child.close(force=True)
    return [burst.decode(errors="surrogateescape") for burst in bursts if burst]


if __name__ == "__main__":
    split = sys.argv.index("--")
    out, *steps = sys.argv[1:split]
    command = sys.argv[split + 1 :]
    recording = {"command": command, "steps": steps, "cols": COLS, "rows": ROWS, "output": record(command, steps)}
    Path(out).write_bytes(gzip.compress(json.dumps(recording).encode(), mtime=0))
