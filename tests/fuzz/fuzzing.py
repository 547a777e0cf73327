"""Damaging good input, by a seed. The tests try the first few seeds; `make fuzz` goes on for `FUZZ_SECONDS` each."""

import itertools
import os
import random
import time
from itertools import pairwise

QUICK = 300  # cases
SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
ODD = [b"\x1b", b"\0", b"\xff", b"\xc3", b"\n", b"\r", b"-1", b"0", b"9" * 12, b"1e999", b"null", b"true", b"[", b"{}"]
ODD += [b'"', b"\\", b";", b":", b"?", b"<", b"\\ud800", b"55296", *(each.encode() for each in "ß²世\u0301\x9b\u202e")]


def fuzz(check):
    """Call `check` with one seeded source of chance after another."""
    deadline = time.monotonic() + SECONDS
    for seed in itertools.count():
        if seed >= QUICK and time.monotonic() > deadline:
            print(f"{seed:,} cases")
            break
        try:
            check(random.Random(seed))
        except Exception as error:
            error.add_note(f"The seed was {seed}.")
            raise


def damaged(chance, samples, most=4):
    """A few samples in a row, with stretches dropped, repeated, or replaced by something odd or by another's."""
    data = bytearray(b"".join(chance.choices(samples, k=chance.randint(1, most))))
    for _ in range(chance.randint(0, 5)):
        start = chance.randint(0, len(data))
        end, other = start + chance.choice((0, 0, 1, 1, 2, 8)), chance.choice(samples)
        borrowed = other[(at := chance.randint(0, len(other))) : at + 12]
        repeated = data[start:end] * chance.choice((2, 70, 2000))
        data[start:end] = chance.choice((b"", chance.randbytes(1), chance.choice(ODD), borrowed, repeated))
    return bytes(data)


def pieces(chance, data):
    """`data` as a few reads might bring it."""
    cuts = sorted(chance.randint(0, len(data)) for _ in range(chance.randint(1, 12)))
    return [data[start:end] for start, end in pairwise([0, *cuts, len(data)]) if start < end]
