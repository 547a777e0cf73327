from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from roost.terminal.scanner import LONGEST, Scanner

FRAGMENTS = [
    b"\x1b",
    b"\x1b]",
    b"\x1b]7501;",
    b"52;",
    b"state=idle",
    b"\x07",
    b"\x1b\\",
    b"\x18",
    b"\x1b[>4;2m",
    b"\x1b[2 q",
    b"c",
]
OUTPUT = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=3), max_size=30).map(b"".join)


@settings(max_examples=500)
@given(OUTPUT, st.lists(st.integers(0, 120), max_size=20))
def test_the_same_sequences_are_found_wherever_output_is_split(output, cuts):
    scanner, edges = Scanner(), [0, *sorted(cuts), 1000]
    found = [(a + end, each) for a, b in pairwise(edges) for end, each in scanner.scan(output[a:b])]
    assert found == Scanner().scan(output)


def test_a_sequence_is_found_with_its_end():
    assert Scanner().scan(b"a\x1b]7501;state=idle\x1b\\b\x1b[31m") == [(20, b"\x1b]7501;state=idle\x1b\\")]


def test_an_endless_sequence_is_given_up_on():
    scanner = Scanner()
    scanner.scan(b"\x1b]52;c;AAAA")
    for _ in range(LONGEST // 4096 + 1):
        scanner.scan(b"A" * 4096)
    assert scanner.scan(b"\x07\x1bc") == [(3, b"\x1bc")]
